import { z } from "zod";
import { fieldPathSchema } from "../../filters/filter.ts";
import { type TimingSettings, waitSecondsOf } from "../../model/timing/rule.ts";
import { invalid } from "../problem.ts";

const DAY_SECONDS = 86_400;
const MAX_WAIT_SECONDS = 30 * DAY_SECONDS;
const MAX_AGE_SECONDS = 365 * DAY_SECONDS;

const wait = z.number().positive().max(MAX_WAIT_SECONDS);

const debounceSchema = z
  .strictObject({
    key: fieldPathSchema.describe("The field path whose value groups events, such as body.id."),
    seconds: wait.describe("The last event is sent once none with its key has come for this long."),
    maxSeconds: wait.optional().describe("It is sent at the latest this long after the first. By default no limit."),
  })
  .describe("Sends only the last of each burst of events that share a key. Give all its parts together.");

const skipStaleSchema = z
  .strictObject({
    key: fieldPathSchema.describe("The field path that names the object, such as body.id."),
    version: fieldPathSchema.describe("The field path of its version: a number or an RFC 3339 time."),
  })
  .describe("Skips an event if one with the same key and a higher version was routed. Give both parts together.");

export const timingSettings = {
  delaySeconds: z
    .number()
    .min(0)
    .max(MAX_WAIT_SECONDS)
    .nullable()
    .optional()
    .describe("How long after an event is received its first attempt starts."),
  debounce: debounceSchema.nullable().optional(),
  skipStale: skipStaleSchema.nullable().optional(),
  maxAgeSeconds: z
    .number()
    .positive()
    .max(MAX_AGE_SECONDS)
    .nullable()
    .optional()
    .describe("Once an event is older than this, no attempt starts, and its delivery is skipped as expired."),
};

export const timingOutput = {
  delaySeconds: z.number().nullable(),
  debounce: z.object({ key: z.string(), seconds: z.number(), maxSeconds: z.number().optional() }).nullable(),
  skipStale: z.object({ key: z.string(), version: z.string() }).nullable(),
  maxAgeSeconds: z.number().nullable(),
};

/** Refuses settings that are valid one by one, but contradict each other. */
export function checkTiming(settings: TimingSettings): void {
  const { debounce, skipStale, maxAgeSeconds } = settings;
  const refuse = (field: string, message: string): never => {
    throw invalid([{ field, message }]);
  };
  if (debounce?.maxSeconds !== undefined && debounce.maxSeconds < debounce.seconds)
    refuse("debounce.maxSeconds", `must be at least debounce.seconds, which is ${debounce.seconds}`);
  if (skipStale?.version.includes("[*]")) refuse("skipStale.version", "must name one value, so it cannot have [*]");
  if (skipStale && skipStale.key === skipStale.version)
    refuse("skipStale.version", "must differ from skipStale.key, or all events with one key would have one version");
  const waitSeconds = waitSecondsOf(settings);
  if (maxAgeSeconds !== null && maxAgeSeconds <= waitSeconds)
    refuse(
      "maxAgeSeconds",
      `must be more than the route's wait of ${waitSeconds} seconds, or every event would expire`,
    );
}
