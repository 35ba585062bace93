// How a caller is named in stored rows and derived secrets. Existing stores hold these names, so the names of an
// existing kind of principal must never change: listeners would lose their positions and their signing secrets.
import { hash } from "node:crypto";
import type { Person } from "../model/access.ts";
import type { AuditActor } from "../model/audit.ts";
import type { Caller, Principal } from "./principal.ts";

interface Names {
  /** For the audit log and `whoami`. */
  actor: AuditActor;
  /** Separates this caller's Idempotency-Keys from those of other callers in the workspace. */
  idempotencyScope: string | null;
  /** Marks this caller's triggers and listener positions as its own. A person's is the same with each of their keys. */
  ownerId: string;
  /** Goes into the seed of a listener's signing secrets. It must differ between workspaces, also for the admin key. */
  listenerSecretSeed: string;
}

export function namesOf({ principal, workspace }: Caller): Names {
  switch (principal.kind) {
    case "admin":
      return {
        actor: { kind: "admin", keyId: null, name: "admin" },
        idempotencyScope: null,
        ownerId: "admin",
        listenerSecretSeed: workspace.id,
      };
    case "key": {
      const { id, name } = principal.key;
      return {
        actor: { kind: "key", keyId: id, name },
        idempotencyScope: id,
        ownerId: id,
        listenerSecretSeed: id,
      };
    }
    case "person": {
      const { issuer, subject, name } = principal.person;
      const id = hash("sha256", JSON.stringify([issuer, subject]), "hex").slice(0, 32);
      return {
        actor: { kind: "member", keyId: principal.key?.id ?? null, name },
        idempotencyScope: id,
        ownerId: id,
        listenerSecretSeed: `${workspace.id} ${id}`,
      };
    }
  }
}

/** What a sign-in stores. For a key it is the key's hash, so that revoking or replacing the key ends the sign-in. */
export type SignInSubject = string | Person;

export function signInSubjectOf(principal: Principal): SignInSubject {
  if (principal.kind === "admin") return principal.keyHash;
  return principal.kind === "key" ? principal.key.hash : (principal.key?.hash ?? principal.person);
}
