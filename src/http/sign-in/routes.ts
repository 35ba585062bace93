import cookies from "@fastify/cookie";
import type { FastifyInstance, FastifyRequest } from "fastify";
import { z } from "zod";
import type { Caller } from "../../identity/principal.ts";
import { authorize } from "../../operations/invoke/authorize.ts";
import { invalid } from "../../operations/problem.ts";
import { rfc3339 } from "../../runtime/time.ts";
import { jsonBodyOf } from "../rest.ts";
import type { Gate } from "./gate.ts";

const MAX_BODY_BYTES = 4096;
export const credentialSchema = z.union([
  z.strictObject({ key: z.string().trim() }),
  z.strictObject({ token: z.string() }),
]);

export function registerSignIn(app: FastifyInstance, gate: Gate): void {
  app.register(cookies, { hook: false });

  // Making a link needs a bearer key. If a cookie were enough, a sign-in could renew itself for ever.
  app.post("/v1/sign-in/links", { bodyLimit: MAX_BODY_BYTES }, async (request, reply) => {
    const caller = await gate.callerWithBearer(request.raw);
    authorize(caller, { scopes: ["read"], bySource: true });
    const { token, expiresAt } = await gate.tokens.issue("link", caller.principal);
    return reply.code(201).send({ token, expiresAt: rfc3339(expiresAt) });
  });

  app.post("/v1/sign-in", { bodyLimit: MAX_BODY_BYTES }, async (request, reply) => {
    const previous = gate.cookie.read(request);
    const { principal } = await callerFromBody(gate, request);
    const { token } = await gate.tokens.issue("cookie", principal);
    if (previous) await gate.tokens.take("cookie", previous);
    return reply.code(201).send({ proof: gate.cookie.set(reply, token) });
  });

  app.delete("/v1/sign-in", async (request, reply) => {
    const token = gate.cookie.read(request);
    if (token) await gate.tokens.take("cookie", token);
    gate.cookie.clear(reply);
    return {};
  });
}

async function callerFromBody(gate: Gate, request: FastifyRequest): Promise<Caller> {
  const { data } = credentialSchema.safeParse(jsonBodyOf(request));
  if (!data) throw invalid([{ field: "", message: "Send either an API key as `key`, or a link's `token`." }]);
  if ("token" in data) return gate.callerWithLink(data.token);
  const caller = await gate.callerWithKey(request.raw, data.key);
  authorize(caller, { scopes: ["read"], bySource: true });
  return caller;
}
