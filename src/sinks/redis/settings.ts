import { z } from "zod";
import { authSetting, basicAuth } from "../auth.ts";
import { tlsSetting } from "../tls.ts";

export const SCHEMES = { rediss: 6379, redis: 6379 };
export const TLS_SCHEME = "rediss";

export const redisSettings = z.object({
  stream: z
    .string()
    .min(1)
    .max(255)
    .regex(/^\P{Cc}*$/u, "expected text on one line")
    .describe("The key of the Redis stream. Redis creates the stream if it is missing."),
  maxLength: z
    .int()
    .min(1)
    .nullable()
    .describe("Trims the Redis stream to about this many entries, whether or not they have been read.")
    .default(null),
  auth: authSetting(basicAuth),
  tls: tlsSetting,
});

export type RedisSettings = z.output<typeof redisSettings>;
