import type { FastifyInstance, FastifyReply, FastifyRequest } from "fastify";
import { isJsonObject, type Json, parseJson } from "../formats/json.ts";
import type { Caller } from "../identity/principal.ts";
import { asBuffer } from "../model/stored-request.ts";
import { type NamedOperation, operationList } from "../operations/index.ts";
import { authorize } from "../operations/invoke/authorize.ts";
import { invoke } from "../operations/invoke/invoke.ts";
import { JsonLines } from "../operations/json-lines.ts";
import { invalid, Problem } from "../operations/problem.ts";
import type { Services } from "../operations/services.ts";
import { fromText, hasBody, type JsonSchema, jsonSchemaOf } from "../operations/wire-format.ts";
import { getOrCreate } from "../runtime/collections.ts";
import { sendLines } from "./send-lines.ts";

export interface RestOptions {
  services: Services;
  authenticate(request: FastifyRequest): Promise<Caller>;
  /** Aborted when the gateway begins to stop. */
  stopping: AbortSignal;
}

const utf8 = new TextDecoder();

/** One route under /v1 for each operation. */
export function registerRest(app: FastifyInstance, { services, authenticate, stopping }: RestOptions): void {
  const callers = new WeakMap<FastifyRequest, Caller>();
  for (const operation of operationList) {
    app.route({
      method: operation.method,
      url: `/v1${operation.path.replace(/\{(\w+)\}/g, ":$1")}`,
      // This hook runs before the body is read, so an unauthenticated client cannot make the server buffer one.
      async onRequest(request) {
        const caller = await authenticate(request);
        authorize(caller, operation);
        callers.set(request, caller);
      },
      async handler(request, reply) {
        const context = { ...services, caller: callers.get(request) as Caller, signal: signalFor(reply, stopping) };
        const input = inputOf(operation, request);
        const output = await invoke(operation, { ...context, idempotencyKey: idempotencyKeyOf(request) }, input);
        if (output instanceof JsonLines) return sendLines(reply, output, context.signal, services.log);
        const created = operation.creates && !(output as { existing?: true }).existing;
        if (!(output instanceof Uint8Array)) return reply.code(created ? 201 : 200).send(output);
        return reply
          .type("application/octet-stream")
          .header("content-disposition", "attachment")
          .send(asBuffer(output));
      },
    });
  }
}

/** Aborted when the caller goes away, or the gateway begins to stop. */
export function signalFor(reply: FastifyReply, stopping: AbortSignal): AbortSignal {
  const controller = new AbortController();
  const abort = (): void => controller.abort();
  if (stopping.aborted || reply.raw.destroyed) abort();
  stopping.addEventListener("abort", abort);
  reply.raw.once("close", () => {
    stopping.removeEventListener("abort", abort);
    abort();
  });
  return controller.signal;
}

/** Undefined unless the request is a POST with an Idempotency-Key. The key may be bare, or in double quotes. */
function idempotencyKeyOf({ method, headers }: FastifyRequest): string | undefined {
  const header = headers["idempotency-key"];
  if (method !== "POST" || header === undefined) return undefined;
  const key = String(header).replace(/^"(.*)"$/, "$1");
  if (/^[ -~]{1,255}$/.test(key)) return key;
  const detail = "Idempotency-Key must be 1 to 255 printable ASCII characters, such as a UUID.";
  throw new Problem(400, "invalid_idempotency_key", detail);
}

/** Filled on first use, because converting every operation's schema would slow down the gateway's start. */
const inputSchemas = new Map<NamedOperation, JsonSchema>();

function fieldSchemaOf(operation: NamedOperation, field: string): JsonSchema | boolean | undefined {
  return getOrCreate(inputSchemas, operation, () => jsonSchemaOf(operation.input, "input")).properties?.[field];
}

function inputOf(operation: NamedOperation, request: FastifyRequest): object {
  const query = Object.entries(request.query as Record<string, string | string[]>);
  const params = request.params as Record<string, string>;
  // Query parameters are refused here, because ignoring one such as dryRun would carry out the real change.
  if (hasBody(operation) && query.length > 0) {
    throw invalid(query.map(([field]) => ({ field, message: "belongs in the JSON body, not in the query" })));
  }
  const given = hasBody(operation)
    ? jsonBodyOf(request)
    : Object.fromEntries(
        query.map(([name, text]) => [
          name,
          typeof text === "string" ? fromText(text, fieldSchemaOf(operation, name)) : text,
        ]),
      );
  const repeated = Object.keys(params).filter((field) => Object.hasOwn(given, field));
  if (repeated.length > 0) throw invalid(repeated.map((field) => ({ field, message: "is given by the path" })));
  return { ...given, ...params };
}

/** Parses the body as JSON whatever its content type, because `curl -d` labels everything as a form. */
export function jsonBodyOf(request: FastifyRequest): Record<string, Json> {
  const text = utf8.decode(request.body as Buffer | undefined);
  if (text.trim() === "") return {};
  let body: Json;
  try {
    body = parseJson(text);
  } catch (error) {
    // Only the position is taken from V8's message, since the rest may quote a secret from the body.
    const where = /at position \d+|end of JSON input|nested deeper than.*/.exec((error as Error).message)?.[0];
    throw invalid([{ field: "", message: `The body is not valid JSON${where ? ` (${where})` : ""}.` }], "invalid_json");
  }
  if (!isJsonObject(body)) throw invalid([{ field: "", message: "The body must be a JSON object." }], "invalid_json");
  return body;
}
