import { z } from "zod";
import { authSetting, basicAuth } from "../auth.ts";
import { tlsSetting } from "../tls.ts";

export const SCHEMES = { amqps: 5671, amqp: 5672 };
export const TLS_SCHEME = "amqps";
/** The size of the protocol's "short string", which holds names and properties. */
export const MAX_NAME_BYTES = 255;

const name = z
  .string()
  .regex(/^\P{Cc}*$/u, "expected text on one line")
  .refine((text) => Buffer.byteLength(text) <= MAX_NAME_BYTES, `expected at most ${MAX_NAME_BYTES} bytes`);

export const amqpSettings = z.object({
  exchange: name.describe("The AMQP exchange. Without one, the routing key is the name of a queue.").default(""),
  routingKey: name.describe("The AMQP routing key.").default(""),
  auth: authSetting(basicAuth),
  tls: tlsSetting,
});

export type AmqpSettings = z.output<typeof amqpSettings>;
