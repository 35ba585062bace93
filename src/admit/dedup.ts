import { createHash } from "node:crypto";
import { digest } from "../model/digest.ts";
import type { DedupStrategy } from "../model/event.ts";
import { readField } from "../model/field-path.ts";
import type { SourceId } from "../model/ids.ts";
import type { Json } from "../model/json.ts";
import type { RequestView } from "../model/request.ts";
import type { Source } from "../model/settings.ts";
import { eventIdOf } from "../providers/index.ts";

export interface DedupKey {
  strategy: Exclude<DedupStrategy, "unique">;
  key: string;
}

/** The part of an id that tells the time: of a version 1 UUID, as GitHub sends, a version 7, or Stripe's or Svix's. */
const LEADING_TIME = /^(?:[\da-f]{8}(?=-[\da-f]{4}-1)|[\da-f]{8}-[\da-f]{4}(?=-7)|(?:evt|msg)_\w{6}(?=[^\W_]{18}))/;

/** The key that a sender's retries of this request share. Undefined when the request is its own event. */
export function dedupKeyOf({ dedup, verifier }: Source, request: RequestView): DedupKey | undefined {
  switch (dedup.mode) {
    case "identifier":
      return eventIdOf(verifier, request);
    case "content": {
      // None of the first three can hold a line break, so the parts cannot run into each other.
      const head = `${request.method}\n${request.path}\n${request.query}\n`;
      return { strategy: "content_hash", key: createHash("sha256").update(head).update(request.body).digest("hex") };
    }
    case "fields": {
      const fields = (dedup.fields ?? []).map((path) => readField(request, path));
      if (fields.length === 0 || !fields.every(({ complete, values }) => complete && values.every(identifies)))
        return undefined;
      return { strategy: "fields", key: digest(JSON.stringify([dedup.fields, fields.map(({ values }) => values)])) };
    }
    case "off":
      return undefined;
  }
}

/**
 * What a key is stored under. The source and the time lead, so that new keys share a page of the store, where a hash
 * alone would have each event rewrite a page of its own. The rest is hashed, because it outlives an erasure.
 */
export function claimIdOf(sourceId: SourceId, { strategy, key }: DedupKey): string {
  const time = LEADING_TIME.exec(key)?.[0] ?? "";
  // As JSON, a lone surrogate stays distinct from the replacement character that encoding would turn it into.
  return sourceId.slice(-6) + time + digest(`${sourceId} ${strategy} ${JSON.stringify(key)}`);
}

/** A null or empty id says nothing about which event this is, and nor does one whose bytes were lost in decoding. */
function identifies(value: Json): boolean {
  return typeof value === "string" ? value !== "" && !value.includes("\ufffd") : value !== null;
}
