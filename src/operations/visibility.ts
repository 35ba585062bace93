// What a caller who is limited to some sources may see of the rest of the workspace.
import { maySeeSource } from "../identity/permissions.ts";
import { type Caller, keyOf, personOf } from "../identity/principal.ts";
import { type ApiKey, isSameAccount } from "../model/access.ts";
import type { DestinationId } from "../model/ids.ts";
import type { Job, JobSelection } from "../model/job.ts";
import type { Route, SettingKind, Settings } from "../model/settings.ts";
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
  const { store, catalog, caller } = context;
  if (caller.sources === null || ids.length === 0) return new Set();
  const removed = await store.audit.removedRoutes(caller.workspace.id);
  const hidden = removed.filter(({ sourceId }) => !maySeeSource(caller, sourceId));
  const formerlyShared = new Set(hidden.map(({ destinationId }) => destinationId));
  return new Set(
    ids.filter((id) => formerlyShared.has(id) || visibleRoutesTo(context, id).length < catalog.routesTo(id).length),
  );
}
