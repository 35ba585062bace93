import { settingsEntry } from "../audit/settings-entry.ts";
import { type GapChange, gapChanges } from "../model/gap.ts";
import type { DestinationId, SourceId } from "../model/ids.ts";
import type { SettingEdit } from "../model/setting-edit.ts";
import { type Route, type RouteTombstone, type SettingKind, type Settings, shapes } from "../model/settings.ts";
import { mapInSlices } from "../runtime/time-slices.ts";
import type { Sealer } from "../secrets/sealer.ts";
import type { SettingsChange } from "../store/settings-change.ts";
import type { Draft } from "./draft.ts";
import { sealSetting } from "./sealed-setting.ts";

/** The settings as they are before the draft's edits. */
interface CurrentSettings {
  get<K extends SettingKind>(kind: K, id: string): Settings[K] | undefined;
  routesTo(destinationId: DestinationId): readonly Route[];
}

/**
 * Turns a draft into everything that the store must commit together: the sealed rows, the audit entry, and the state
 * of the sources and destinations that the edits affect.
 */
export async function toStoreChange(
  current: CurrentSettings,
  sealer: Sealer,
  { edits, auditAction, receipt }: Draft,
  baseVersion: number,
): Promise<SettingsChange> {
  const sources = new Map<SourceId, SettingsChange["sources"][number]>();
  const destinations: SettingsChange["destinations"] = [];
  const gaps: GapChange[] = [];
  for (const { kind, value } of edits) {
    const { id, workspaceId } = value;
    const affect = (sourceId: SourceId): unknown => sources.set(sourceId, { id: sourceId, workspaceId });
    if (kind === "source") affect(value.id);
    if (kind === "route") affect(value.sourceId);
    if (kind !== "destination") continue;
    for (const route of current.routesTo(value.id)) affect(route.sourceId);
    const { ordering, orderingKey } = value;
    const before = current.get(kind, id);
    if (auditAction) gaps.push(...gapChanges(before, value, auditAction.at));
    if (before?.ordering === ordering && before.orderingKey === orderingKey) continue;
    destinations.push({ id: value.id, workspaceId, ordering, orderingKey });
  }
  const rows = await mapInSlices(edits, (edit) => {
    const { kind, value, removed } = edit;
    const stored = removed ? tombstoneOf(edit) : value;
    const sealed = stored ? sealSetting(sealer, kind, stored) : null;
    return { id: value.id, workspaceId: value.workspaceId, kind, sealed };
  });
  const audit = auditAction && { ...(await settingsEntry(current, sealer, auditAction, edits)), receipt };
  return { baseVersion, rows, sources: [...sources.values()], destinations, gaps, audit };
}

function tombstoneOf({ kind, value }: SettingEdit): RouteTombstone | undefined {
  if (kind !== "route" || !shapes(value)) return undefined;
  return { id: value.id, workspaceId: value.workspaceId, isTombstone: true };
}
