import { expect, test } from "vitest";
import { namesOf, signInSubjectOf } from "./names.ts";

const workspace = { id: "workspace-id" };

// Listeners' positions, their signing secrets and sign-ins in existing stores depend on these exact values.
test("the admin key keeps the names that are stored for it", () => {
  const principal = { kind: "admin", keyHash: "admin-hash" };
  expect(namesOf({ principal, workspace })).toEqual({
    actor: { kind: "admin", keyId: null, name: "admin" },
    idempotencyScope: null,
    ownerId: "admin",
    listenerSecretSeed: "workspace-id",
  });
  expect(signInSubjectOf(principal)).toBe("admin-hash");
});

test("an API key keeps the names that are stored for it", () => {
  const principal = { kind: "key", key: { id: "key-id", name: "deploy", hash: "key-hash" } };
  expect(namesOf({ principal, workspace })).toEqual({
    actor: { kind: "key", keyId: "key-id", name: "deploy" },
    idempotencyScope: "key-id",
    ownerId: "key-id",
    listenerSecretSeed: "key-id",
  });
  expect(signInSubjectOf(principal)).toBe("key-hash");
});
