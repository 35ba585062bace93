// Sends with SendMessageBatch, in SQS's JSON protocol.
import type { EgressResponse } from "../../egress/index.ts";
import { BLOCKED, DELIVERED, UNREACHABLE } from "../../model/outcome.ts";
import { awsFailure, codeOf } from "../aws/errors.ts";
import type { AwsAuth } from "../aws/scope.ts";
import { awsSigner } from "../aws/sign.ts";
import { Deadline } from "../deadline.ts";
import { jsonOf, unanswered } from "../results.ts";
import type { OpenSink, SendResult } from "../sink.ts";
import { type Entry, entryOf, MAX_BYTES } from "./entry.ts";
import type { SqsSettings } from "./settings.ts";

const HEADERS = ["content-type", "application/x-amz-json-1.0", "x-amz-target", "AmazonSQS.SendMessageBatch"];
const MAX_RESPONSE_BYTES = 64 * 1024;
const NO_QUEUE = "the queue does not exist, or these credentials may not see it";
const CAUSES = {
  QueueDoesNotExist: NO_QUEUE,
  NonExistentQueue: NO_QUEUE,
  InvalidAddress: "the URL is not a queue's URL",
  AccessDenied: "these credentials lack the permission sqs:SendMessage on the queue",
  InvalidSecurity: "it takes only signed requests over HTTPS",
};
/** With these codes, SQS may refuse a whole batch because of one entry, or because the queue has a lower size limit. */
const CAUSED_BY_AN_ENTRY = new Set(["BatchRequestTooLong", "InvalidMessageContents", "InvalidParameterValue"]);

type Fields = Record<string, unknown>;

export const open: OpenSink<SqsSettings> = (settings, { egress, clock }) => {
  const { origin, href: QueueUrl, pathname } = new URL(settings.url);
  const isFifo = pathname.endsWith(".fifo");
  const sign = awsSigner(settings.url, settings.auth as AwsAuth, "sqs");
  const tls = settings.tls ?? undefined;

  async function sendEntries(entries: Entry[], deadline: Deadline, signal: AbortSignal): Promise<SendResult[]> {
    const Entries = entries.map(({ fields }, at) => ({ Id: String(at), ...fields }));
    const body = Buffer.from(JSON.stringify({ QueueUrl, Entries }));
    const request = { method: "POST", path: "/", headers: HEADERS, body } as const;
    const limits = { timeoutMs: deadline.leftMs, keepResponseBytes: MAX_RESPONSE_BYTES };
    const sent = await egress.request({ ...request, ...sign(request, clock.now()), ...limits, origin, tls, signal });
    if (sent.kind !== "response") return entries.map(() => unanswered(sent, tls));
    const answer = jsonOf(sent);
    if (sent.statusCode === 200) return Entries.map(({ Id }) => resultOfEntry(answer, Id));

    const code = errorCodeOf(sent, answer);
    if (entries.length === 1 || !CAUSED_BY_AN_ENTRY.has(code ?? ""))
      return entries.map(() => refusal(sent.statusCode, code, answer.message ?? answer.Message));
    const results: SendResult[] = [];
    for (const entry of entries) results.push(...(await sendEntries([entry], deadline, signal)));
    return results;
  }

  return {
    async send(batch, signal) {
      const deadline = new Deadline(settings.timeoutMs);
      const entries = batch.map((message) => entryOf(message, isFifo));
      const sent: SendResult[] = [];
      for (const part of withinSizeLimit(entries.filter((entry) => typeof entry !== "string")))
        sent.push(...(await sendEntries(part, deadline, signal)));
      return entries.map((entry) =>
        typeof entry === "string" ? { outcome: BLOCKED, error: entry } : (sent.shift() as SendResult),
      );
    },
  };
};

function withinSizeLimit(entries: Entry[]): Entry[][] {
  const parts: Entry[][] = [];
  let bytes = Number.POSITIVE_INFINITY;
  for (const entry of entries) {
    if (bytes + entry.bytes > MAX_BYTES) {
      parts.push([]);
      bytes = 0;
    }
    parts.at(-1)?.push(entry);
    bytes += entry.bytes;
  }
  return parts;
}

function errorCodeOf({ headers }: EgressResponse, answer: Fields): string | undefined {
  return codeOf(headers["x-amzn-query-error"]) ?? codeOf(answer.__type);
}

/** A 200 says nothing about any one entry. Only an entry that the answer lists as successful is delivered. */
function resultOfEntry({ Successful, Failed }: Fields, id: string): SendResult {
  const findIn = (list: unknown): Fields | undefined =>
    Array.isArray(list) ? list.find((entry) => entry?.Id === id) : undefined;
  const failure = findIn(Failed);
  if (!failure) {
    if (findIn(Successful)) return { outcome: DELIVERED, statusCode: 200 };
    return { outcome: UNREACHABLE, error: "the answer does not say that SQS took the message. Check the queue's URL" };
  }
  const code = codeOf(failure.Code);
  const { outcome, error } = refusal(200, code, failure.Message);
  const isOwnFault = outcome.status === "retry" && outcome.cause === "rejected" && failure.SenderFault === true;
  return {
    outcome: isOwnFault ? { status: "retry", cause: "rejected" } : outcome,
    error: error?.replace("answered 200", "refused the message with"),
  };
}

function refusal(statusCode: number, code: string | undefined, message: unknown): SendResult {
  if (code === "InvalidMessageContents")
    return { outcome: BLOCKED, error: "the message has a character that SQS does not take" };
  const limit = /(?:shorter|longer) than (\d{1,10}) bytes/.exec(String(message))?.[1];
  if (limit === undefined && code !== "BatchRequestTooLong") return awsFailure("SQS", statusCode, code, CAUSES);
  return { outcome: BLOCKED, error: `the message is larger than the queue takes${limit ? ` (${limit} bytes)` : ""}` };
}
