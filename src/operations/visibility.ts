// What a caller who is limited to some sources may see of the rest of the workspace.
import { maySeeSource } from "../identity/permissions.ts";
import { type Caller, keyOf, personOf } from "../identity/principal.ts";
import { type ApiKey, isSameAccount } from "../model/access.ts";
import type { DestinationId } from "../model/ids.ts";
import type { Job, JobSelection } from "../model/job.ts";
import type { Route, SettingKind, Settings, Workspace } from "../model/settings.ts";
import type { RemovedRoute } from "../store/queries/access/audit.ts";
import type { Context } from "./operation.ts";

/** A new kind of setting has to be listed here, so none is visible by oversight. */
const IS_VISIBLE: { [K in SettingKind]: (context: Context, setting: Settings[K]) => boolean } = {
  workspace: () => true,
  source: ({ caller }, { id }) => maySeeSource(caller, id),
  destination: (context, { id }) => visibleRoutesTo(context, id).length > 0,
  route: ({ caller }, { sourceId }) => maySeeSource(caller, sourceId),
  trigger: ({ caller }, { sourceId }) => maySeeSource(caller, sourceId),
  key: ({ caller }, key) => key.id === keyOf(caller.principal)?.id || isPersonalKeyOf(caller, key),
  member: () => false,
  channel: () => false,
};

export function isVisible<K extends SettingKind>(context: Context, kind: K, setting: Settings[K]): boolean {
  const { workspace, sources } = context.caller;
  return setting.workspaceId === workspace.id && (sources === null || IS_VISIBLE[kind](context, setting));
}

export function visibleRoutesTo({ catalog, caller }: Context, id: DestinationId): Route[] {
  return catalog.routesTo(id).filter(({ sourceId }) => maySeeSource(caller, sourceId));
}

export function isPersonalKeyOf({ principal }: Caller, key: ApiKey): boolean {
  const person = personOf(principal);
  return person !== undefined && isSameAccount(key.person, person);
}

/** A job that names no source may have counted or changed the events of any. */
export function isJobVisible(caller: Caller, { workspaceId, selection }: Job): boolean {
  const { sourceId }: JobSelection = JSON.parse(selection);
  return workspaceId === caller.workspace.id && maySeeSource(caller, sourceId ?? null);
}

/**
 * Of these destinations, those whose counters, last error and alerts may tell of sources that the caller cannot see.
 * That includes any that has lost a route, because the route's deliveries are still counted.
 */
export async function sharedDestinations(context: Context, ids: DestinationId[]): Promise<Set<DestinationId>> {
  const { catalog, caller } = context;
  if (caller.sources === null || ids.length === 0) return new Set();
  const removed = await removedRoutesOf(context);
  const hidden = removed.filter(({ sourceId }) => !maySeeSource(caller, sourceId));
  const formerlyShared = new Set(hidden.map(({ destinationId }) => destinationId));
  return new Set(
    ids.filter((id) => formerlyShared.has(id) || visibleRoutesTo(context, id).length < catalog.routesTo(id).length),
  );
}

/** Dashboards poll, and finding these reads the audit log, so they are kept until any setting changes. */
const removedRoutes = new WeakMap<Workspace, { settingsVersion: number; routes: RemovedRoute[] }>();

async function removedRoutesOf({ store, catalog, caller: { workspace } }: Context): Promise<RemovedRoute[]> {
  const settingsVersion = catalog.version;
  const kept = removedRoutes.get(workspace);
  if (kept?.settingsVersion === settingsVersion) return kept.routes;
  const routes = await store.audit.removedRoutes(workspace.id);
  removedRoutes.set(workspace, { settingsVersion, routes });
  return routes;
}
