import cookies from "@fastify/cookie";
import type { FastifyInstance, FastifyRequest } from "fastify";
import { z } from "zod";
import type { Principal } from "../../identity/principal.ts";
import type { SignOn } from "../../identity/sign-on/sign-on.ts";
import { authorize } from "../../operations/invoke/authorize.ts";
import { conflict, invalid } from "../../operations/problem.ts";
import { rfc3339 } from "../../runtime/time.ts";
import { jsonBodyOf } from "../rest.ts";
import type { Gate } from "./gate.ts";

/** Entra ID's authorization codes are about 2 KiB long. */
export const MAX_BODY_BYTES = 16 * 1024;
export const credentialSchema = z.union([
  z.strictObject({ key: z.string().trim() }),
  z.strictObject({ token: z.string() }),
  z.strictObject({ flow: z.string(), callback: z.string() }),
]);

export const methodsSchema = z.object({
  signOn: z.object({ issuer: z.string(), dashboardUrl: z.string() }).nullable().describe("Null without an issuer."),
});

function requireSignOn(signOn: SignOn | undefined): SignOn {
  if (signOn) return signOn;
  throw conflict("no_issuer", "Single sign-on is off. The operator turns it on with HOOKHOLD_OIDC_ISSUER.");
}

export function registerSignIn(app: FastifyInstance, gate: Gate, signOn: SignOn | undefined): void {
  app.register(cookies, { hook: false });

  // Making a link needs a bearer key. If a cookie were enough, a sign-in could renew itself for ever.
  app.post("/v1/sign-in/links", { bodyLimit: MAX_BODY_BYTES }, async (request, reply) => {
    const caller = await gate.callerWithBearer(request.raw);
    authorize(caller, { scopes: ["read"], bySource: true });
    const { token, expiresAt } = await gate.tokens.issue("link", caller.principal);
    return reply.code(201).send({ token, expiresAt: rfc3339(expiresAt) });
  });

  app.get("/v1/sign-in", async (): Promise<z.output<typeof methodsSchema>> => {
    if (!signOn) return { signOn: null };
    const { issuer, dashboardUrl } = signOn.settings;
    return { signOn: { issuer, dashboardUrl } };
  });

  app.post("/v1/sign-in/flows", { bodyLimit: MAX_BODY_BYTES }, async (_request, reply) =>
    reply.code(201).send(await requireSignOn(signOn).begin()),
  );

  app.post("/v1/sign-in", { bodyLimit: MAX_BODY_BYTES }, async (request, reply) => {
    const previous = gate.cookie.read(request);
    const principal = await principalFromBody(gate, signOn, request);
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

async function principalFromBody(gate: Gate, signOn: SignOn | undefined, request: FastifyRequest): Promise<Principal> {
  const { data } = credentialSchema.safeParse(jsonBodyOf(request));
  if (!data) throw invalid([{ field: "", message: "Send either an API key as `key`, or a link's `token`." }]);
  if ("token" in data) return (await gate.callerWithLink(data.token)).principal;
  if ("flow" in data) {
    const person = await requireSignOn(signOn).finish(data.flow, data.callback, gate.clientOf(request.raw));
    return { kind: "person", person };
  }
  const caller = await gate.callerWithKey(request.raw, data.key);
  authorize(caller, { scopes: ["read"], bySource: true });
  return caller.principal;
}
