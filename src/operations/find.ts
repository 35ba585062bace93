// Look-ups for operations. Each is confined to the caller's workspace, which is what keeps tenants apart, and to
// the caller's sources.
import { maySeeSource } from "../identity/permissions.ts";
import type { Delivery } from "../model/delivery.ts";
import type { StoredEvent } from "../model/event.ts";
import {
  type DeliveryId,
  type EventId,
  ID_PATTERN,
  type JobId,
  type SourceId,
  type WorkspaceId,
} from "../model/ids.ts";
import type { Job } from "../model/job.ts";
import type { SettingKind, Settings } from "../model/settings.ts";
import type { Context } from "./operation.ts";
import { conflict, notFound } from "./problem.ts";
import { isJobVisible, isVisible } from "./visibility.ts";

export function allOf<K extends SettingKind>(context: Context, kind: K): Settings[K][] {
  return context.catalog.all(kind).filter((setting) => isVisible(context, kind, setting));
}

/** Finds a setting by id, or else by name. An active setting takes precedence over an archived one of the same name. */
export function find<K extends SettingKind>(context: Context, kind: K, idOrName: string): Settings[K] {
  const byId = context.catalog.get(kind, idOrName);
  if (byId && isVisible(context, kind, byId)) return byId;
  const named = allOf(context, kind).filter((setting) => "name" in setting && setting.name === idOrName);
  const active = named.filter((setting) => !("archivedAt" in setting) || setting.archivedAt === null);
  const [found, ...others] = active.length > 0 ? active : named;
  if (!found) throw notFound(kind);
  if (others.length === 0) return found;
  throw conflict(
    "ambiguous_name",
    `Several ${kind}s have that name. Use an id: ${[found, ...others].map(({ id }) => id).join(", ")}.`,
  );
}

export function findId<K extends SettingKind>(
  context: Context,
  kind: K,
  idOrName: string | undefined,
): Settings[K]["id"] | undefined {
  return idOrName === undefined ? undefined : find(context, kind, idOrName).id;
}

export function findEvent(context: Context, id: string): Promise<StoredEvent> {
  return findRow(context, "event", id, async () => (await context.store.events.get([id as EventId])).get(id));
}

export function findDelivery(context: Context, id: string): Promise<Delivery> {
  return findRow(context, "delivery", id, () => context.store.deliveries.get(id as DeliveryId));
}

export async function findJob({ store, caller }: Context, id: string): Promise<Job> {
  const job = ID_PATTERN.test(id) ? await store.jobs.get(id as JobId) : undefined;
  if (!job || !isJobVisible(caller, job)) throw notFound("job");
  return job;
}

async function findRow<Row extends { workspaceId: WorkspaceId; sourceId: SourceId }>(
  { caller }: Context,
  noun: string,
  id: string,
  read: () => Promise<Row | undefined>,
): Promise<Row> {
  const row = ID_PATTERN.test(id) ? await read() : undefined;
  if (row?.workspaceId !== caller.workspace.id || !maySeeSource(caller, row.sourceId)) throw notFound(noun);
  return row;
}

/** Replaces one setting with what `change` makes of it. */
export function update<K extends SettingKind>(
  context: Context,
  kind: K,
  idOrName: string,
  change: (setting: Settings[K]) => Settings[K],
): Promise<Settings[K]> {
  return context.catalog.change((draft) => draft.put(kind, change(find(context, kind, idOrName))));
}

export function remove(context: Context, kind: SettingKind, idOrName: string): Promise<{ id: string; deleted: true }> {
  return context.catalog.change((draft) => {
    const setting = find(context, kind, idOrName);
    draft.remove(kind, setting);
    return { id: setting.id, deleted: true };
  });
}
