import { callerNow } from "../../identity/authenticator.ts";
import { hasAnyPermission, hasPermission, maySeeSource } from "../../identity/permissions.ts";
import type { Caller, Permission } from "../../identity/principal.ts";
import { includesScope, ROLES, SCOPES_OF_ROLE } from "../../model/access.ts";
import type { SourceId } from "../../model/ids.ts";
import type { Context, Operation } from "../operation.ts";
import { Problem } from "../problem.ts";

type Access = Pick<Operation, "scopes" | "alsoWith" | "bySource">;

/** The checks that need no input, so that they can run before the request's body is read. */
export function authorize(caller: Caller, { scopes, alsoWith, bySource }: Access): void {
  if (!hasAnyPermission(caller, alsoWith ? [...scopes, alsoWith.scope] : scopes)) throw forbidden(caller, scopes);
  if (caller.sources !== null && !bySource) {
    throw new Problem(403, "forbidden", "This covers the whole workspace, and your access is limited to some sources.");
  }
}

export function authorizeInput(context: Context, access: Access, input: unknown): void {
  const { caller } = context;
  const { scopes, alsoWith } = access;
  authorize(caller, access);
  if (!alsoWith || hasAnyPermission(caller, scopes) || alsoWith.when({ ...(input as object) }, context)) return;
  throw forbidden(caller, scopes, `Otherwise you can only ${alsoWith.to}.`);
}

export function forbidden({ role }: Caller, scopes: Permission[], remark?: string): Problem {
  const lowest = ROLES.find((one) => scopes.some((scope) => includesScope(SCOPES_OF_ROLE[one], scope)));
  const forKey = `a key with the ${scopes.join(" or ")} scope`;
  const needed = lowest ? (role ? `the ${lowest} role, and yours is ${role}` : forKey) : "the admin key";
  return new Problem(403, "forbidden", [`This needs ${needed}.`, remark].filter(Boolean).join(" "));
}

/**
 * For a long poll or a stream: throws if the caller has lost the permission, or one of the sources, since its request
 * began. Null stands for the whole workspace. Returns the caller as it is now.
 */
export function requireAccessStill(
  { catalog, clock, caller }: Context,
  permission: Permission,
  sourceIds: readonly SourceId[] | null,
): Caller {
  const now = callerNow(catalog, caller, clock.now());
  if (!now) {
    const detail = caller.role
      ? "The member has been removed, or their personal key has ended."
      : "The API key has been revoked, or has expired.";
    throw new Problem(401, "unauthorized", detail);
  }
  if (!hasPermission(now, permission)) throw forbidden(now, [permission]);
  if (!(sourceIds ?? [null]).every((id) => maySeeSource(now, id))) {
    throw new Problem(403, "forbidden", "Your access no longer covers this source.");
  }
  return now;
}
