import { z } from "zod";
import { authSetting, awsAuth } from "../auth.ts";
import { tlsSetting } from "../tls.ts";

export const MAX_ENTRIES = 10;

export const sqsSettings = z.object({ auth: authSetting(awsAuth), tls: tlsSetting });

export type SqsSettings = z.output<typeof sqsSettings>;
