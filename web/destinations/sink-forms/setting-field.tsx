// The field for one setting of a kind, how to read it back, and how to show its stored value.
import { Checkbox } from "@mantine/core";
import { type ReactNode, useState } from "react";
import type { Destination } from "../../api/types.ts";
import { Advanced, LinesField, NumberField, SecretField, SelectField, TextField } from "../../ui/fields.tsx";
import { type FormValues, fieldError } from "../../ui/form-values.ts";
import type { Setting, Variant } from "./setting.ts";

type Parts = Record<string, unknown>;

/** `within` is the stored object that holds the setting: the destination, or an object such as its `auth`. */
interface Props {
  setting: Setting;
  within: object | undefined;
}

export function SettingField({ setting, within }: Props): ReactNode {
  const { name, key, label, description, control, choices, isRequired } = setting;
  const common = { name, label, description };
  if (control === "object") return <ObjectFields setting={setting} within={within} />;
  if (setting.isSecret) {
    const isSet = within !== undefined && hasSecret(within, key);
    const placeholder = isSet ? "Unchanged" : isRequired ? undefined : "Optional";
    return (
      <>
        <SecretField {...common} required={isRequired && !isSet} placeholder={placeholder} />
        {isSet && !isRequired && name === key && (
          <Checkbox name={`remove:${name}`} label={`Remove the ${label.toLowerCase()}`} />
        )}
      </>
    );
  }
  const value = within ? Reflect.get(within, key) : setting.defaultValue;
  if (control === "checkbox") return <Checkbox {...common} defaultChecked={value === true} />;
  const input = { ...common, required: isRequired, defaultValue: textOf(value) };
  if (choices) return <SelectField {...input} data={setting.defaultValue ? choices : ["", ...choices]} />;
  const placeholder = isRequired ? undefined : "Optional";
  if (control === "number") return <NumberField {...input} placeholder={placeholder} step="any" />;
  if (control === "text") return <TextField {...input} placeholder={placeholder} />;
  return <LinesField {...input} placeholder={control === "json" ? "JSON" : placeholder} />;
}

function ObjectFields({ setting, within }: Props): ReactNode {
  const { name, label, variants, isRequired } = setting;
  const stored = storedParts(setting, within);
  const [type, setType] = useState(String(stored?.type ?? (isRequired ? variants[0]?.type : "")));
  const variant = variantOf(setting, type);
  const fields = variant?.parts.map((part) => (
    <SettingField
      key={`${type} ${part.name}`}
      setting={part}
      within={stored?.type === variant.type ? stored : undefined}
    />
  ));
  if (variants[0]?.type === undefined)
    return setting.defaultValue === null ? <Advanced label={label}>{fields}</Advanced> : fields;
  if (isRequired && variants.length === 1) return fields;
  const choices = variants.map((one) => ({ value: one.type as string, label: one.label }));
  return (
    <>
      <SelectField
        name={`${name}.type`}
        label={label}
        data={isRequired ? choices : [{ value: "", label: "None" }, ...choices]}
        value={type}
        onChange={({ target }) => setType(target.value)}
      />
      {fields}
    </>
  );
}

/** An empty field leaves a secret unchanged, and resets any other setting to its default. */
export function readSetting(values: FormValues, setting: Setting, within?: object): unknown {
  const { name, control, isSecret, defaultValue } = setting;
  if (control === "object") return readObject(values, setting, storedParts(setting, within));
  if (control === "checkbox") return values.checked(name);
  const text = values.text(name);
  if (text === undefined && isSecret) return values.checked(`remove:${name}`) ? null : undefined;
  if (text === undefined) return defaultValue;
  if (control !== "json") return control === "number" ? Number(text) : text;
  try {
    return JSON.parse(text);
  } catch {
    throw fieldError(name, "Write it as JSON.");
  }
}

function readObject(values: FormValues, setting: Setting, stored: Parts | undefined): Parts | null {
  const isFixed = setting.isRequired && setting.variants.length === 1;
  const variant = isFixed ? setting.variants[0] : variantOf(setting, values.exact(`${setting.name}.type`));
  if (!variant) return null;
  const { type, parts } = variant;
  const given: Parts = Object.fromEntries(parts.map((part) => [part.key, readSetting(values, part)]));
  if (type === undefined && Object.values(given).every((value) => value === undefined)) return null;
  // Untouched secrets are sent back masked, which keeps them. New credentials replace the old ones whole.
  const secrets = parts.filter(({ isSecret }) => isSecret);
  if (stored && stored.type === type && secrets.every(({ key }) => given[key] === undefined))
    for (const { key } of secrets) given[key] = stored[key];
  return { type, ...given };
}

/** Rows for the destination's details, by label. */
export function factsOf(setting: Setting, within: Destination | Parts): Record<string, ReactNode> {
  const { key, label, control, isSecret } = setting;
  if (control === "object") {
    const stored = storedParts(setting, within);
    const variant = stored && variantOf(setting, String(stored.type));
    const parts = variant?.parts.filter((part) => !part.isSecret).map((part) => factsOf(part, stored as Parts)) ?? [];
    return Object.assign({ [label]: variant?.label || null }, ...parts);
  }
  if (isSecret) return { [label]: hasSecret(within, key) ? "Set" : null };
  const value = Reflect.get(within, key) ?? "";
  if (typeof value === "boolean") return { [label]: value ? "Yes" : "No" };
  return { [label]: value === "" ? null : control === "file" ? "Set" : <code>{textOf(value)}</code> };
}

function variantOf({ variants }: Setting, type: string): Variant | undefined {
  return variants.find((variant) => variant.type === undefined || variant.type === type);
}

function storedParts({ key }: Setting, within: object | undefined): Parts | undefined {
  return (within && Reflect.get(within, key)) ?? undefined;
}

/** The API shows a secret part or map masked, and a field such as `hasPassword` for any other secret. */
function hasSecret(within: object, key: string): boolean {
  const isSet = Reflect.get(within, `has${key.charAt(0).toUpperCase()}${key.slice(1)}`);
  return isSet ?? Object.keys(Reflect.get(within, key) ?? {}).length > 0;
}

function textOf(value: unknown): string {
  return typeof value === "object" && value !== null ? JSON.stringify(value) : String(value ?? "");
}
