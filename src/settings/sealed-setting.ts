// The stored form of a setting: a sealed JSON document with a format number.
import type { RouteTombstone, SettingKind, Settings } from "../model/settings.ts";
import type { Sealer } from "../secrets/sealer.ts";
import { MIGRATIONS, type SettingDocument } from "./migrations.ts";

interface Envelope {
  format: number;
  setting: SettingDocument;
}

function currentFormatOf(kind: SettingKind): number {
  return MIGRATIONS[kind].length + 1;
}

export function sealSetting<K extends SettingKind>(
  sealer: Sealer,
  kind: K,
  setting: Settings[K] | RouteTombstone,
): string {
  return sealer.seal({ format: currentFormatOf(kind), setting });
}

/**
 * Unseals a setting and migrates it to the current format. A later format is refused, because ignoring a field that
 * this program does not know, such as a key's expiry, could grant access or send events that the user has ruled out.
 */
export function openSetting<K extends SettingKind>(sealer: Sealer, kind: K, sealed: string): Settings[K] {
  const stored = sealer.open<SettingDocument>(sealed);
  // The first release stored the bare setting, without an envelope.
  const { format, setting } = "format" in stored ? (stored as unknown as Envelope) : { format: 1, setting: stored };
  const remedy = "A newer Hookhold wrote it, so upgrade the program.";
  if (!Object.hasOwn(MIGRATIONS, kind))
    throw new Error(`The setting ${setting.id} is of the kind "${kind}", which this program does not know. ${remedy}`);
  const current = currentFormatOf(kind);
  if (format > current)
    throw new Error(
      `The ${kind} ${setting.id} has format ${format}, and this program reads up to ${current}. ${remedy}`,
    );
  const migrated = MIGRATIONS[kind].slice(format - 1).reduce((document, migrate) => migrate(document), setting);
  return migrated as unknown as Settings[K];
}
