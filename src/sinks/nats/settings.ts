import { z } from "zod";
import { authSetting, basicAuth, natsAuth, tokenAuth } from "../auth.ts";
import { tlsSetting } from "../tls.ts";

export const SCHEMES = { tls: 4222, nats: 4222 };
export const TLS_SCHEME = "tls";

/** The subject is written into a line of the protocol, and the server's own API listens on subjects too. */
const subject = z
  .string()
  .trim()
  .min(1)
  .max(255)
  .refine((text) => !/[\s\p{Cc}]/u.test(text), "cannot hold spaces or line breaks")
  .refine((text) => text === "" || !text.split(".").includes(""), "expected words between dots, as in webhooks.github")
  .refine((text) => !/[*>]/.test(text), "cannot hold the wildcards * or >")
  .refine((text) => !/^(\$|_INBOX\.)/.test(text), "cannot start with $ or _INBOX, which NATS keeps for itself");

export const natsSettings = z.object({
  subject: subject.describe("The NATS subject. A JetStream stream must take it."),
  auth: authSetting(basicAuth, tokenAuth, natsAuth),
  tls: tlsSetting,
});

export type NatsSettings = z.output<typeof natsSettings>;
