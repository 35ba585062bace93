import { namesOf } from "../../identity/names.ts";
import { hasPermission } from "../../identity/permissions.ts";
import type { AuditContent } from "../../model/audit.ts";
import type { Trigger } from "../../model/settings.ts";
import { forbidden } from "../invoke/authorize.ts";
import type { Context } from "../operation.ts";

const MAX_ENTRIES_READ = 10;

export function madeBy({ caller }: Context): Pick<Trigger, "createdBy" | "ownerId"> {
  const { actor, ownerId } = namesOf(caller);
  return { createdBy: actor, ownerId };
}

/** Deleting a trigger loses its consumer's position, so without the write scope only its maker may do that. */
export async function requireMayDelete(context: Context, trigger: Trigger): Promise<void> {
  const { caller } = context;
  if (hasPermission(caller, "write") || (await ownerIdOf(context, trigger)) === namesOf(caller).ownerId) return;
  throw forbidden(caller, ["write"], "Otherwise, and over MCP, you can delete only the triggers that you made.");
}

/** Version 0.1.0 recorded a trigger's maker only in the audit log. */
async function ownerIdOf({ store }: Context, { id, workspaceId, ownerId }: Trigger): Promise<string | undefined> {
  if (ownerId !== null) return ownerId;
  const entries = await store.audit.list(workspaceId, { targetIds: [id] }, MAX_ENTRIES_READ);
  const creation = entries
    .map(({ content }): AuditContent => JSON.parse(content))
    .find(({ action }) => action === "triggers.create");
  return creation && (creation.actor.keyId ?? creation.actor.kind);
}
