// Stores each batch as one object of gzipped NDJSON, with PutObject.
import { createHash, hash } from "node:crypto";
import { promisify } from "node:util";
import { gzip } from "node:zlib";
import type { EgressResponse } from "../../egress/index.ts";
import { timeOfId } from "../../model/ids.ts";
import { DELIVERED } from "../../model/outcome.ts";
import { awsFailure, codeOf } from "../aws/errors.ts";
import type { AwsAuth } from "../aws/scope.ts";
import { awsSigner } from "../aws/sign.ts";
import { Deadline } from "../deadline.ts";
import { replayOf } from "../replay.ts";
import { MISCONFIGURED, unanswered } from "../results.ts";
import type { Message, OpenSink, SendResult } from "../sink.ts";
import type { S3Settings } from "./settings.ts";

const LINE_BREAK = Buffer.from("\n");
const MAX_RESPONSE_BYTES = 16 * 1024;
const WRONG_REGION = "the bucket is in another region";
const CAUSES = {
  NoSuchBucket: "the bucket does not exist",
  InvalidBucketName: "the bucket's name is not valid",
  AccessDenied:
    "these credentials lack the permission s3:PutObject on the prefix, or the bucket's policy or KMS key refuses them",
  AllAccessDisabled: "all access to the bucket is disabled",
  PermanentRedirect: WRONG_REGION,
  TemporaryRedirect: "the bucket is too new for this host. Use the URL that names its region",
  AuthorizationHeaderMalformed: WRONG_REGION,
  IllegalLocationConstraint: WRONG_REGION,
};

export const open: OpenSink<S3Settings> = (settings, { egress, clock }) => {
  const { origin, pathname } = new URL(settings.url);
  const prefix = canonicalPath(pathname.endsWith("/") ? pathname : `${pathname}/`);
  const sign = awsSigner(settings.url, settings.auth as AwsAuth, "s3");
  const tls = settings.tls ?? undefined;

  return {
    async send(batch, signal) {
      const deadline = new Deadline(settings.timeoutMs);
      const body = await promisify(gzip)(Buffer.concat(batch.flatMap((message) => [message.body, LINE_BREAK])));
      // A bucket with Object Lock refuses an upload that has no checksum.
      const headers = ["content-type", "application/gzip", "content-md5", hash("md5", body, "base64")];
      const request = {
        method: "PUT",
        path: prefix + nameOf(batch, body),
        headers,
        body,
      } as const;
      const limits = { timeoutMs: deadline.leftMs, keepResponseBytes: MAX_RESPONSE_BYTES };
      const sent = await egress.request({ ...request, ...sign(request, clock.now()), ...limits, origin, tls, signal });
      const result = sent.kind === "response" ? resultOf(sent) : unanswered(sent, tls);
      return batch.map(() => result);
    },
  };
};

/**
 * The hour in which the first event came, that event's id, and a digest of the object. So a retry of the same batch
 * replaces its earlier copy, a replay makes a new object, and no object replaces one that holds anything else.
 */
function nameOf(batch: Message[], object: Buffer): string {
  const firstEventId = (batch[0] as Message).eventId;
  const replays = batch.map(replayOf);
  const digest = createHash("sha256").update(object).update(replays.join()).digest("hex").slice(0, 16);
  const hour = new Date(timeOfId(firstEventId)).toISOString().slice(0, 13).replace(/[-T]/g, "/");
  return `${hour}/${firstEventId}-${digest}.ndjson.gz`;
}

/** S3 reads a bare `+` as a space, and signs every character but the unreserved ones in escaped form. */
function canonicalPath(path: string): string {
  const escaped = encodeURIComponent(decodeURIComponent(path)).replaceAll("%2F", "/");
  return escaped.replace(/[!'()*]/g, (mark) => `%${mark.charCodeAt(0).toString(16).toUpperCase()}`);
}

function resultOf({ statusCode, headers, body }: EgressResponse): SendResult {
  if (statusCode === 200) {
    // A web server at a mistyped URL may answer 200 too, but S3 always gives the ETag of what it has stored.
    if (headers.etag !== undefined) return { outcome: DELIVERED, statusCode };
    return { outcome: MISCONFIGURED, statusCode, error: "the answer has no ETag, so the URL is not a bucket's" };
  }
  const element = (name: string): string | undefined => new RegExp(`<${name}>([^<]*)<`).exec(body.toString())?.[1];
  const failure = awsFailure("S3", statusCode, codeOf(element("Code")), CAUSES);
  const region = String(headers["x-amz-bucket-region"] ?? element("Region"));
  const isKnown = failure.error?.endsWith(WRONG_REGION) && /^[a-z-]{1,30}-\d$/.test(region);
  return isKnown ? { ...failure, error: `${failure.error} (${region})` } : failure;
}
