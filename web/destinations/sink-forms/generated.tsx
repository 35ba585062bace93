// Builds a kind's form from the JSON Schema of its settings.
import type { SinkDescription } from "../../../src/sinks/describe.ts";
import { settingsOf } from "./setting.ts";
import { factsOf, readSetting, SettingField } from "./setting-field.tsx";
import type { SinkForm } from "./sink-form.ts";

/** `names` picks some of the settings, for a form that has its own fields for the others. */
export function generatedForm(kind: SinkDescription, names?: string[]): SinkForm {
  const { type, label, schemes, form } = kind;
  const settings = settingsOf(kind).filter(({ name }) => names?.includes(name) ?? true);
  const reach = schemes.includes("https")
    ? "Public HTTPS, or a host that HOOKHOLD_EGRESS_ALLOW lists."
    : "A host that HOOKHOLD_EGRESS_ALLOW lists.";
  return {
    type,
    label,
    urlPlaceholder: form.exampleUrl ?? `${schemes[0]}://`,
    urlDescription: form.urlHelp ?? reach,
    fields: (before) =>
      settings.map((setting) => <SettingField key={setting.name} setting={setting} within={before} />),
    read: (values, before) => Object.fromEntries(settings.map((one) => [one.name, readSetting(values, one, before)])),
    facts: (destination) => Object.assign({ Type: label }, ...settings.map((one) => factsOf(one, destination))),
  };
}
