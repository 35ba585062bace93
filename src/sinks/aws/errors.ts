// Explains AWS's errors by their codes alone. Their messages may quote the signed request, with its session token.
import type { Outcome } from "../../model/outcome.ts";
import { MISCONFIGURED } from "../results.ts";
import type { SendResult } from "../sink.ts";

const UNKNOWN_KEY = "the access key id is not known, or the session token is wrong";
const WRONG_SECRET = "the signature does not match: the secret access key or the region is wrong";
const EXPIRED = "the session token has expired";
const SKEWED = "this machine's clock is too far from AWS's";

const CAUSES: Record<string, string> = {
  InvalidClientTokenId: UNKNOWN_KEY,
  InvalidAccessKeyId: UNKNOWN_KEY,
  UnrecognizedClient: UNKNOWN_KEY,
  InvalidToken: UNKNOWN_KEY,
  SignatureDoesNotMatch: WRONG_SECRET,
  InvalidSignature: `${WRONG_SECRET}, or ${SKEWED}`,
  ExpiredToken: EXPIRED,
  TokenRefreshRequired: EXPIRED,
  RequestTimeTooSkewed: SKEWED,
  RequestExpired: SKEWED,
};
const THROTTLED = /Throttl|^SlowDown$|^RequestLimitExceeded$/;
const OVERLOAD_STATUSES = new Set([429, 502, 503, 504]);
const OVERLOADED: Outcome = { status: "retry", cause: "overloaded" };

/** Reads a code such as `com.amazonaws.sqs#QueueDoesNotExist`, `KMS.DisabledException` or `AccessDenied;Sender`. */
export function codeOf(text: unknown): string | undefined {
  const code = typeof text === "string" ? /^(?:[\w.]+#)?([\w.]{1,80})(?:[;:]|$)/.exec(text)?.[1] : undefined;
  return code?.replace(/^AWS\.SimpleQueueService\.|Exception$/g, "");
}

export function causeOf(code: string | undefined): string | undefined {
  return code !== undefined && Object.hasOwn(CAUSES, code) ? CAUSES[code] : undefined;
}

/** `causes` explains the service's own codes. No error is final, since each can be put right before a retry. */
export function awsFailure(
  service: string,
  statusCode: number,
  code: string | undefined,
  causes: Record<string, string>,
): SendResult {
  const isThrottled = THROTTLED.test(code ?? "");
  const known = code !== undefined && Object.hasOwn(causes, code) ? causes[code] : causeOf(code);
  const general = /^kms/i.test(code ?? "") ? "the KMS key cannot be used" : undefined;
  const cause = isThrottled ? "it wants fewer requests" : (known ?? general);
  const answer = `${service} answered ${[statusCode, code].filter(Boolean).join(" ")}`;
  const isOverloaded = isThrottled || OVERLOAD_STATUSES.has(statusCode);
  return {
    outcome: isOverloaded
      ? { ...OVERLOADED, ...(!isThrottled && { receiverFault: statusCode >= 500 }) }
      : MISCONFIGURED,
    error: cause ? `${answer}: ${cause}` : answer,
    statusCode,
  };
}
