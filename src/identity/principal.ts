// Who is making a request. Only this folder looks at a principal's kind, so a new kind needs no change elsewhere:
// authenticator.ts establishes a principal, permissions.ts says what it may do, and names.ts says how it is recorded.
import type { ApiKey, Person, Role, Scope } from "../model/access.ts";
import type { SourceId } from "../model/ids.ts";
import type { Workspace } from "../model/settings.ts";

/** Whoever holds the admin key, an API key of one workspace, or a person with a sign-in or a personal key. */
export type Principal =
  { kind: "admin"; keyHash: string } | { kind: "key"; key: ApiKey } | { kind: "person"; person: Person; key?: ApiKey };

/** The scopes that an API key can have, and `admin`, which covers the whole install. */
export type Permission = Scope | "admin";

/** A principal in the workspace that one request works in. */
export interface Caller {
  principal: Principal;
  workspace: Workspace;
  /** What this request may do. Over MCP that is less than the principal could do over REST. */
  permissions: readonly Permission[];
  /** The only sources that it may see. Null means all of the workspace's. */
  sources: readonly SourceId[] | null;
  /** Only a person has one. */
  role?: Role;
}

/** The API key in use, whether it is the workspace's or a personal one. */
export function keyOf(principal: Principal): ApiKey | undefined {
  return principal.kind === "admin" ? undefined : principal.key;
}

export function personOf(principal: Principal): Person | undefined {
  return principal.kind === "person" ? principal.person : undefined;
}
