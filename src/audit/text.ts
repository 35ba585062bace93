// How the CLI and the dashboard word an audit entry.
import type { ChangedValues } from "../model/audit.ts";

/** An API key or a member always gets a prefix, so that its name cannot impersonate another kind of actor. */
export function actorText({ kind, name }: { kind: string; name: string }): string {
  if (kind === "key") return `key ${name}`;
  if (kind === "member") return `member ${name}`;
  return kind === "handshake" ? `${name} handshake` : name;
}

export interface FieldChange {
  field: string;
  /** Undefined where the setting was created. */
  before?: string;
  /** Undefined where the setting was removed. */
  after?: string;
}

/** Users see the members of these fields as separate settings, so each member gets its own line. */
const GROUPS = new Set(["limits", "verifier"]);

/** One item for each field that changed. A changed secret is masked on both sides, so `before` equals `after`. */
export function fieldChanges({ before, after }: ChangedValues): FieldChange[] {
  const pair = (field: string, old: unknown, now: unknown): FieldChange => ({
    field,
    ...(before && { before: valueText(old) }),
    ...(after && { after: valueText(now) }),
  });
  return Object.keys({ ...before, ...after }).flatMap((field) => {
    const [old, now] = [before?.[field], after?.[field]];
    if (!GROUPS.has(field)) return pair(field, old, now);
    const [olds, nows] = [{ ...(old as Record<string, unknown>) }, { ...(now as Record<string, unknown>) }];
    const members = Object.keys({ ...olds, ...nows }).filter((name) => valueText(olds[name]) !== valueText(nows[name]));
    if (members.length === 0) return pair(field, old, now);
    return members.map((name) => pair(`${field}.${name}`, olds[name], nows[name]));
  });
}

/** As in `timeoutMs: 10000 → 2000`. */
export function fieldChangeText({ field, before, after }: FieldChange): string {
  return before === after
    ? `${field}: changed (secret)`
    : `${field}: ${[before, after].filter((text) => text !== undefined).join(" → ")}`;
}

/** Sums up an entry in one line. For an entry without stored values, that is the names of its fields. */
export function changesText({
  fields,
  changes,
}: {
  fields: string[];
  changes: (ChangedValues & { change: string })[];
}): string {
  const [only] = changes;
  if (only && changes.length === 1 && only.before && only.after)
    return fieldChanges(only).map(fieldChangeText).join(", ");
  if (fields.length > 0) return fields.join(", ");
  const counts = new Map<string, number>();
  for (const { change } of changes) counts.set(change, (counts.get(change) ?? 0) + 1);
  return [...counts].map(([change, count]) => (changes.length > 1 ? `${count} ${change}` : change)).join(", ");
}

function valueText(value: unknown): string {
  if (value === null || value === undefined) return "none";
  return typeof value === "string" ? value : JSON.stringify(value);
}
