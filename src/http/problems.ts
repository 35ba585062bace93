import { STATUS_CODES } from "node:http";
import type { FastifyError, FastifyReply } from "fastify";
import { SignOnError } from "../identity/sign-on/error.ts";
import { Problem } from "../operations/problem.ts";
import { type Log, messageOf } from "../runtime/log.ts";
import { DamagedPackError, StoreUnavailableError } from "../store/errors.ts";

const SIGN_ON_STATUSES = { invalid_callback: 401, not_a_member: 403, issuer_unavailable: 503 };

export function sendProblem(reply: FastifyReply, { status, code, message, errors, extensions }: Problem): FastifyReply {
  if (status === 401) reply.header("www-authenticate", "Bearer");
  if (status === 503) reply.header("retry-after", "5");
  if (status === 429) reply.header("retry-after", "60");
  const problem = { type: "about:blank", title: STATUS_CODES[status], status, code, detail: message, errors };
  return reply
    .code(status)
    .type("application/problem+json")
    .send({ ...problem, ...extensions });
}

/** Turns an error into a response. The cause of an unexpected error goes to the log, and not to the caller. */
export function toProblem(error: unknown, log: Log): Problem {
  if (error instanceof Problem) return error;
  if (error instanceof SignOnError) {
    if (error.code === "issuer_unavailable") log.warn({ cause: error.message }, "A single sign-on failed");
    return new Problem(SIGN_ON_STATUSES[error.code], error.code, error.message);
  }
  if (error instanceof StoreUnavailableError)
    return new Problem(503, "store_unavailable", `The store is unavailable. ${error.message}`);
  if (error instanceof DamagedPackError) return new Problem(500, "pack_damaged", error.message);
  const { statusCode = 500, code } = error as FastifyError;
  // Fastify's message for a bad URL quotes it, and it may hold a secret.
  if (code === "FST_ERR_BAD_URL") return new Problem(400, "bad_request", "The URL is not valid.");
  if (statusCode < 500)
    return new Problem(statusCode, statusCode === 413 ? "body_too_large" : "bad_request", messageOf(error));
  log.error({ cause: error instanceof Error ? error.stack : String(error) }, "A request failed unexpectedly");
  return new Problem(500, "internal_error", "Something went wrong. The server's log has the cause.");
}
