// The parts of the API's schemas that come from the registered kinds of destination.
import { z } from "zod";
import type { Destination } from "../../model/settings.ts";
import { getOrCreate, groupBy } from "../../runtime/collections.ts";
import { maskedSecret, presenceFieldOf, type SinkField } from "../../sinks/fields.ts";
import { allKinds, settingOf, sinkFieldsOf } from "../../sinks/index.ts";
import type { SINK_KINDS } from "../../sinks/registry.ts";
import { inputSchemaOf } from "../../sinks/secret-parts.ts";

type Kind = (typeof SINK_KINDS)[number];
type ShapeOf<K extends Kind> = K["settings"]["shape"];
type IsSecret<Schema> = (Schema extends z.ZodDefault<infer Inner> ? Inner : Schema) extends { isSecret: true }
  ? true
  : false;
type IsShown<Schema> =
  IsSecret<Schema> extends false ? true : Schema extends z.ZodDefault<z.ZodRecord> | z.ZodRecord ? true : false;

type SecretPart = "password" | "token" | "clientSecret" | "secretAccessKey" | "serviceAccountKey" | "credentials";
/** A secret part may be left out, to keep the stored one. */
type WithOptionalSecrets<Value> = Value extends object
  ? Omit<Value, SecretPart> & Partial<Pick<Value, SecretPart & keyof Value>>
  : Value;
type GivenFor<Schema> = Schema extends { hasSecretParts: true }
  ? WithOptionalSecrets<z.input<Schema>>
  : z.input<Schema>;

/** One kind's settings as a user gives them. Both of these types distribute over a union of kinds. */
type InputOf<K extends Kind> = K extends Kind
  ? {
      [Name in keyof ShapeOf<K>]:
        | Exclude<GivenFor<ShapeOf<K>[Name]>, undefined>
        | (IsSecret<ShapeOf<K>[Name]> extends true ? null : never);
    }
  : never;
/** One kind's settings as the API shows them. */
type OutputOf<K extends Kind> = K extends Kind
  ? {
      [Name in keyof ShapeOf<K> & string as IsShown<ShapeOf<K>[Name]> extends true
        ? Name
        : `has${Capitalize<Name>}`]: IsShown<ShapeOf<K>[Name]> extends true ? z.output<ShapeOf<K>[Name]> : boolean;
    }
  : never;

type AnyKey<Union> = Union extends unknown ? keyof Union : never;
type AnyValue<Union, Name> = Union extends unknown ? (Name extends keyof Union ? Union[Name] : never) : never;
type SchemaFor<Union, Name> = z.ZodType<AnyValue<Union, Name>, AnyValue<Union, Name>>;

type InputShape = { [Name in AnyKey<InputOf<Kind>>]: SchemaFor<InputOf<Kind>, Name> };
type OutputShape = {
  [Name in AnyKey<OutputOf<Kind>>]: Name extends keyof OutputOf<Kind>
    ? SchemaFor<OutputOf<Kind>, Name>
    : z.ZodOptional<SchemaFor<OutputOf<Kind>, Name>>;
};

const allFields = allKinds().flatMap(sinkFieldsOf);
const sharedInputs = new Map<string, z.ZodType>();

export const sinkTypeSchema = z.enum(allKinds().map(({ type }) => type as Kind["type"]));

/**
 * Every kind's settings in one flat object. `changeDestination` then refuses the settings of any kind but the
 * destination's own.
 */
export const sinkInputShape = mergedShape(
  allFields.map((field) => [field.name, sharedInputOf(field)]),
  false,
) as InputShape;

/** A field is optional unless every kind has it. */
export const sinkOutputShape = mergedShape(allFields.map(outputEntryOf), true) as OutputShape;

export const SECRET_FIELD_NAMES = [...new Set(allFields.filter(({ isSecret }) => isSecret).map(({ name }) => name))];

export function presentSinkSettings(destination: Destination): z.output<z.ZodObject<OutputShape>> {
  const entries = sinkFieldsOf(destination).map((field) => {
    const value = settingOf(destination, field);
    if (field.isSecretMap || field.parts) return [field.name, maskedSecret(field, value)];
    return field.isSecret ? [presenceFieldOf(field), value !== null] : [field.name, value];
  });
  return Object.fromEntries(entries);
}

/** Kinds take different methods of `auth`. One union of them all gives clearer errors than a union of unions. */
function sharedInputOf({ name, input, parts }: SinkField): z.ZodType {
  if (!parts) return input;
  const variants = allFields.flatMap((field) => (field.name === name && field.parts?.variants) || []);
  return getOrCreate(sharedInputs, name, () => inputSchemaOf(variants, parts.description));
}

function outputEntryOf(field: SinkField): [string, z.ZodType] {
  if (field.parts) return [field.name, sharedInputOf(field)];
  if (field.isSecretMap) return [field.name, z.record(z.string(), z.string()).describe("The values are masked.")];
  return field.isSecret ? [presenceFieldOf(field), z.boolean()] : [field.name, field.input];
}

/** Kinds may use the same name for a setting. The merged field then takes what any of them takes. */
function mergedShape(entries: [string, z.ZodType][], optionalUnlessShared: boolean): Record<string, z.ZodType> {
  const merged = [...groupBy(entries, ([name]) => name)].map(([name, namesakes]) => {
    const schemas = [...new Set(namesakes.map(([, schema]) => schema))];
    const schema = schemas.length > 1 ? z.union(schemas) : (schemas[0] as z.ZodType);
    return [name, optionalUnlessShared && namesakes.length < allKinds().length ? schema.optional() : schema];
  });
  return Object.fromEntries(merged);
}
