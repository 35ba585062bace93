import { callerIn } from "../../src/identity/permissions.ts";
import { createPersonalKey } from "../../src/identity/personal-keys.ts";
import { letIn } from "../../src/identity/sign-on/let-in.ts";
import type { TestGateway } from "./gateway.ts";

/** Settings that turn single sign-on on, for tests that never visit the issuer. Nothing listens on this port. */
export const SIGN_ON = { oidcIssuer: "http://127.0.0.1:1/", oidcClientId: "hookhold", oidcClientSecret: "unused" };

interface Visitor {
  email?: string;
  subject?: string;
  groups?: string[];
}

/** What `hookhold login` would save, had the issuer vouched for this visitor. test/browser has the real flow. */
export async function personalKeyFor(
  { services }: TestGateway,
  { email, subject = `id of ${email}`, groups }: Visitor,
) {
  const profile = { subject, email: email ?? null, label: undefined, groups, hasTooManyGroups: false };
  const person = await letIn(services, SIGN_ON.oidcIssuer, profile);
  const caller = callerIn(services.catalog, { kind: "person", person }, undefined);
  return (await createPersonalKey(services, caller as never, person, "a laptop")).key;
}

/** Adds a member, and returns them with a personal key. */
export async function addMember(gateway: TestGateway, role: string, sources?: string[]) {
  const email = `${crypto.randomUUID()}@example.com`;
  const { id } = await gateway.api.post("/members", { email, role, sources });
  const key = await personalKeyFor(gateway, { email });
  return { id, email, key, api: gateway.as(key) };
}
