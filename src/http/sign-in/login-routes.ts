// The server's side of `hookhold login`. The dashboard gets a code for the signed-in member, and hands it to the CLI's
// loopback port. The CLI redeems the code for a personal key.
import type { FastifyInstance, FastifyRequest } from "fastify";
import { z } from "zod";
import { createPersonalKey } from "../../identity/personal-keys.ts";
import { type Caller, keyOf, personOf } from "../../identity/principal.ts";
import type { Person } from "../../model/access.ts";
import { validationMessage } from "../../operations/invoke/validation-messages.ts";
import { fieldErrorsOf, invalid, Problem } from "../../operations/problem.ts";
import { plainText, timeOutput } from "../../operations/schemas.ts";
import type { Services } from "../../operations/services.ts";
import { rfc3339 } from "../../runtime/time.ts";
import { jsonBodyOf } from "../rest.ts";
import type { Gate } from "./gate.ts";
import { MAX_BODY_BYTES } from "./routes.ts";

export const challengeSchema = z.strictObject({
  challenge: z.string().regex(/^[\w-]{43}$/, "expected the SHA-256 of a verifier, in base64url"),
});
export const redemptionSchema = z.strictObject({ code: z.string(), verifier: z.string(), device: plainText(64) });
export const personalKeySchema = z.object({
  id: z.string(),
  key: z.string().describe("Shown only this once."),
  expiresAt: timeOutput,
});

export function registerLogin(app: FastifyInstance, services: Services, gate: Gate): void {
  app.post("/v1/sign-in/codes", { bodyLimit: MAX_BODY_BYTES }, async (request, reply) => {
    const caller = await gate.callerWithCookie(request);
    const { challenge } = inputOf(challengeSchema, request);
    return reply.code(201).send({ code: await gate.codeFor(caller.workspace, signedOnPerson(caller), challenge) });
  });

  app.post("/v1/sign-in/keys", { bodyLimit: MAX_BODY_BYTES }, async (request, reply) => {
    const { code, verifier, device } = inputOf(redemptionSchema, request);
    const caller = await gate.callerWithCode(code, verifier);
    const { stored, key } = await createPersonalKey(services, caller, signedOnPerson(caller), device);
    return reply.code(201).send({ id: stored.id, key, expiresAt: rfc3339(stored.expiresAt) });
  });
}

/** A sign-in that was made with a personal key is not enough, or that key could renew itself for ever. */
function signedOnPerson({ principal }: Caller): Person {
  const person = personOf(principal);
  if (person && !keyOf(principal)) return person;
  throw new Problem(403, "forbidden", "A personal key needs a sign-in through single sign-on, and not with a key.");
}

function inputOf<Schema extends z.ZodObject>(schema: Schema, request: FastifyRequest): z.output<Schema> {
  const parsed = schema.safeParse(jsonBodyOf(request), { error: validationMessage });
  if (!parsed.success) throw invalid(fieldErrorsOf(parsed.error));
  return parsed.data;
}
