import { z } from "zod";
import { authSetting, awsAuth } from "../auth.ts";
import { tlsSetting } from "../tls.ts";

const MIB = 1024 * 1024;
const DEFAULT_BATCH = { seconds: 60, maxBytes: 5 * MIB };

export const s3Settings = z.object({
  auth: authSetting(awsAuth),
  batch: z
    .strictObject({
      // A longer wait would come close to the age at which a backlog opens an alert.
      seconds: z
        .int()
        .min(0)
        .max(300)
        .meta({ title: "Batch wait in seconds", description: "The longest that an event waits for others." })
        .default(DEFAULT_BATCH.seconds),
      maxBytes: z
        .int()
        .min(1)
        .max(128 * MIB)
        .meta({
          title: "Batch size in bytes",
          description: "An object is stored sooner once its bodies reach this size.",
        })
        .default(DEFAULT_BATCH.maxBytes),
    })
    .describe("When to store an object.")
    .default(DEFAULT_BATCH),
  tls: tlsSetting,
});

export type S3Settings = z.output<typeof s3Settings>;
