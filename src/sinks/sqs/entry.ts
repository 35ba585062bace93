// Turns a message into an entry of SendMessageBatch, within SQS's limits.
import { isUtf8 } from "node:buffer";
import { BACKLOG_LINE } from "../../model/delivery.ts";
import { deduplicationIdOf } from "../replay.ts";
import type { Message } from "../sink.ts";

/** For one message with its attributes, and also for a whole batch. */
export const MAX_BYTES = 1024 * 1024;
const MAX_ATTRIBUTES = 10;
/** Holds, as a JSON object, the headers that cannot be attributes of their own. */
const OVERFLOW_ATTRIBUTE = "x-relay-headers";
const ATTRIBUTE_NAME = /^(?!aws\.|amazon\.)[\w-]+(\.[\w-]+)*$/;
const MAX_NAME_LENGTH = 256;
/** The characters that XML forbids. Valid UTF-8 has no lone surrogates. */
const FORBIDDEN = /[^\t\n\r -\ufffd]/;
/** The group of the events that have no ordering key. */
const DEFAULT_GROUP = "hookhold";

export interface Entry {
  bytes: number;
  fields: object;
}

/** Returns the reason if SQS cannot take the message. */
export function entryOf(message: Message, isFifo: boolean): Entry | string {
  const { body, headers } = message;
  const attributes = attributesOf(headers);
  const bytes = attributes.reduce(
    (sum, [name, value]) => sum + Buffer.byteLength(`${name}String${value}`),
    body.length,
  );
  if (bytes > MAX_BYTES)
    return `the message has ${bytes} bytes with its attributes, and SQS takes at most ${MAX_BYTES}`;
  if (body.length === 0) return "the body is empty, and SQS takes no empty message";
  if (!isUtf8(body)) return "the body is compressed, binary or in another charset, and SQS takes only UTF-8 text";
  const text = body.toString();
  if (FORBIDDEN.test(text)) return "the body has a control character that SQS does not take";
  const typed = attributes.map(([name, StringValue]) => [name, { DataType: "String", StringValue }]);
  const fifo = isFifo && { MessageDeduplicationId: deduplicationIdOf(message), MessageGroupId: groupOf(message) };
  return { bytes, fields: { MessageBody: text, MessageAttributes: Object.fromEntries(typed), ...fifo } };
}

/** Under best-effort ordering each message is a group of its own, so that no consumer waits for another. */
function groupOf({ orderKey, webhookId }: Message): string {
  if (orderKey === null) return webhookId;
  return orderKey === "" || orderKey === BACKLOG_LINE ? DEFAULT_GROUP : orderKey;
}

function attributesOf(headers: string[]): [name: string, value: string][] {
  const values = new Map<string, string>();
  for (let at = 0; at < headers.length; at += 2) {
    const name = (headers[at] as string).toLowerCase();
    values.set(name, values.has(name) ? `${values.get(name)}, ${headers[at + 1]}` : (headers[at + 1] as string));
  }
  const all = [...values].sort(([a], [b]) => rankOf(a) - rankOf(b));
  const valid = all.filter(
    ([name, value]) => name.length <= MAX_NAME_LENGTH && ATTRIBUTE_NAME.test(name) && value !== "",
  );
  if (valid.length === all.length && all.length <= MAX_ATTRIBUTES) return all;
  const own = valid.slice(0, MAX_ATTRIBUTES - 1);
  const rest = all.filter((header) => !own.includes(header));
  return [...own, [OVERFLOW_ATTRIBUTE, JSON.stringify(Object.fromEntries(rest))]];
}

/** What a consumer needs to verify the body, read it and continue the trace is always in attributes of their own. */
function rankOf(name: string): number {
  if (name.startsWith("webhook-") || name === "content-type" || name === "traceparent") return 0;
  return name.startsWith("x-relay-") ? 1 : 2;
}
