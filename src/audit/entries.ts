// Builds audit entries. The unsealed part of an entry holds only values that cannot be secret.
import type { AuditActor, AuditContent, NewAuditEntry } from "../model/audit.ts";
import { newId, type WorkspaceId } from "../model/ids.ts";
import type { Sealer } from "../secrets/sealer.ts";

/** The part of an entry that is known before the action runs: who did what, where and when. */
export interface AuditAction extends Pick<AuditContent, "actor" | "action"> {
  workspaceId: WorkspaceId;
  at: number;
}

/** The actor for commands that work on the store directly, such as restore and rekey, and so use no API key. */
export const OPERATOR: AuditActor = { kind: "operator", keyId: null, name: "operator" };

/** Text fields whose values `describeFields` may quote in the unsealed part of an entry. */
export const QUOTED_FIELDS = new Set([
  "action",
  "status",
  "scopes",
  "role",
  "ordering",
  "type",
  "sourceId",
  "destinationId",
]);
const IMPLIED_FIELDS = new Set(["id", "workspaceId"]);

export function auditKey(sealer: Sealer, keyIndex: number): Buffer {
  return sealer.derive("audit", "", keyIndex);
}

export function newEntry(
  sealer: Sealer,
  { workspaceId, at, actor, action }: AuditAction,
  { target = null, fields = [], changes = [], sealedValues }: Partial<Omit<AuditContent, "actor" | "action">> = {},
): NewAuditEntry {
  const content: AuditContent = { actor, action, target, fields, changes, sealedValues };
  const keyIndex = sealer.newestIndex;
  return { id: newId(at), workspaceId, content: JSON.stringify(content), keyIndex, key: auditKey(sealer, keyIndex) };
}

/** Names the fields, with a value only where it cannot be a secret, as in `["url", "paused=true"]`. */
export function describeFields(fields: [name: string, value: unknown][]): string[] {
  return fields
    .filter(([name, value]) => value !== undefined && !IMPLIED_FIELDS.has(name))
    .map(([name, value]) => {
      const open = value === null || typeof value === "boolean" || typeof value === "number" || QUOTED_FIELDS.has(name);
      return open ? `${name}=${value}` : name;
    });
}
