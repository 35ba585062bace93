// Reads the JSON Schema of a kind's settings into what a form needs to know.
import type { SinkDescription } from "../../../src/sinks/describe.ts";

type Schema = Exclude<NonNullable<SinkDescription["settings"]["properties"]>[string], boolean>;

export interface Setting {
  /** The field's path in the API's input, such as `auth.username`. */
  name: string;
  /** The last step of that path. */
  key: string;
  label: string;
  description: string | undefined;
  /** `file` is text of several lines, such as PEM. An object has a field for each part, and a list is typed as JSON. */
  control: "checkbox" | "number" | "text" | "file" | "object" | "json";
  choices: string[] | undefined;
  isSecret: boolean;
  isRequired: boolean;
  defaultValue: unknown;
  /** An object's parts, or one set of them for each value of its `type`. */
  variants: Variant[];
}

export interface Variant {
  type: string | undefined;
  label: string;
  parts: Setting[];
}

const CONTROLS: Record<string, Setting["control"]> = {
  boolean: "checkbox",
  integer: "number",
  number: "number",
  string: "text",
};

/** Labels for the names that do not read well as words. */
const LABELS: Record<string, string> = {
  auth: "Authentication",
  "auth.username": "User name",
  "auth.tokenUrl": "Token URL",
  tls: "TLS certificates",
  "tls.ca": "Certificate authority",
  "tls.cert": "Client certificate",
  "tls.key": "Private key",
};

export function settingsOf({ settings, form }: SinkDescription): Setting[] {
  const partsOf = (object: Schema, prefix: string): Setting[] =>
    Object.entries(object.properties ?? {})
      .filter(([key]) => !(prefix && key === "type") && !form.hides?.includes(prefix + key))
      .map(([key, property]) => {
        const name = prefix + key;
        const schema = property as Schema;
        const options = optionsOf(schema).filter(({ type }) => type !== "null");
        const [value = {}] = options;
        const variants = options
          .filter(({ properties }) => properties)
          .map((one) => ({
            type: (one.properties?.type as Schema | undefined)?.const as string | undefined,
            label: one.title ?? "",
            parts: partsOf(one, `${name}.`),
          }));
        const words = key.replace(/[A-Z]/g, (letter) => ` ${letter.toLowerCase()}`);
        const control = CONTROLS[String([value.type].flat()[0])] ?? "json";
        return {
          name,
          key,
          label: LABELS[name] ?? schema.title ?? words.charAt(0).toUpperCase() + words.slice(1),
          description: schema.description ?? value.description,
          control: variants.length > 0 ? "object" : schema.contentMediaType ? "file" : control,
          choices: value.enum?.map(String),
          isSecret: schema.writeOnly === true,
          isRequired: object.required?.includes(key) === true || form.requires?.includes(name) === true,
          defaultValue: schema.default,
          variants,
        };
      });
  return partsOf(settings, "");
}

function optionsOf(schema: Schema): Schema[] {
  return ((schema.anyOf ?? schema.oneOf) as Schema[] | undefined)?.flatMap(optionsOf) ?? [schema];
}
