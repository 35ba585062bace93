// Reads a kind's settings schema: which fields it has, their defaults, and which of them are secret.

import { z } from "zod";
import type { Destination } from "../model/settings.ts";
import { MASK } from "../model/stored-request.ts";
import { inputSchemaOf, maskedParts, type PartRules, type SecretParts, secretPartsOf } from "./secret-parts.ts";

export interface FieldProblem {
  field: string;
  message: string;
}

export interface SinkField {
  name: string;
  /** What a user may give. It has no default, because an update must leave an omitted field as it is. */
  input: z.ZodType;
  /** Undefined for a required field. */
  defaultValue: unknown;
  /** A secret is write-only: no answer, export, plan or audit entry holds its value. */
  isSecret: boolean;
  /** A secret made of named values, such as headers. The names are shown, and the values are masked. */
  isSecretMap: boolean;
  /** Set for a secret that is an object of which only some parts are hidden. */
  parts?: SecretParts;
  /** The receiver gets this secret, so it is dropped when the URL moves to another origin. */
  isSentToReceiver: boolean;
}

/** The field names that a kind may not use, because its settings and these fields share one flat object. */
const COMMON_NAMES: Record<keyof Destination | "sourceId" | "filter" | "keep", true> = {
  id: true,
  workspaceId: true,
  name: true,
  type: true,
  url: true,
  signingSecret: true,
  retiredSigningSecrets: true,
  rotatedOut: true,
  timeoutMs: true,
  ordering: true,
  orderingKey: true,
  retryScheduleSeconds: true,
  maxConcurrency: true,
  rateLimitPerSecond: true,
  enabled: true,
  paused: true,
  pausedByRestore: true,
  archivedAt: true,
  sourceId: true,
  filter: true,
  keep: true,
};

const secrets = z.registry<{ sentToReceiver: boolean }>();
const partedSettings = new WeakMap<z.ZodType, SecretParts>();

/**
 * Marks a whole field of a kind's settings as secret. Call it last, or just before `.default()`. Pass
 * `sentToReceiver: false` for a secret that never leaves Hookhold, such as a key that only signs.
 */
export function secret<Schema extends z.ZodType<string | object | null>>(
  schema: Schema,
  { sentToReceiver = true } = {},
): Schema & { readonly isSecret: true } {
  const marked = schema.meta({ ...schema.meta(), writeOnly: true });
  secrets.add(marked as z.ZodType, { sentToReceiver });
  return marked as Schema & { isSecret: true };
}

export type PartedSetting<Value> = z.ZodDefault<z.ZodNullable<z.ZodType<Value, Value>>> & { hasSecretParts: true };

/**
 * Declares an optional setting that is an object, or a union of objects by `type`, whose secret parts are each wrapped
 * in `secret()`. As a whole it follows the rules of a secret, but its other parts are shown.
 */
export function withSecretParts<Value extends object>(
  schema: z.ZodType<Value>,
  rules: PartRules<Value>,
): PartedSetting<Value> {
  const setting: z.ZodType = schema.nullable().default(null).describe(rules.description);
  partedSettings.set(setting, secretPartsOf(schema, rules as PartRules<Record<string, unknown>>));
  return setting as PartedSetting<Value>;
}

export function fieldsOf(settings: z.ZodObject): SinkField[] {
  return Object.entries<z.ZodType>(settings.shape).map(([name, declared]) => {
    if (Object.hasOwn(COMMON_NAMES, name)) throw new Error(`The setting name "${name}" is taken by every destination`);
    const parts = partedSettings.get(declared);
    if (parts) {
      const input = inputSchemaOf(parts.variants, parts.description);
      return { name, input, defaultValue: null, isSecret: true, isSecretMap: false, isSentToReceiver: true, parts };
    }
    const hasDefault = declared instanceof z.ZodDefault;
    const schema = hasDefault ? (declared.unwrap() as z.ZodType) : declared;
    const marking = secrets.get(schema);
    // A secret that went unnoticed here would be shown to every key, so the mistake stops the program from starting.
    if (
      !marking &&
      JSON.stringify(z.toJSONSchema(schema, { io: "input", unrepresentable: "any" })).includes('"writeOnly":true')
    )
      throw new Error(`Wrap the whole setting "${name}" in secret(), followed by nothing but .default()`);
    // Null resets a secret to its default, since a user cannot read a secret to send it back.
    const resettable = marking && hasDefault && !(schema instanceof z.ZodNullable);
    const input = resettable ? schema.nullable() : schema;
    return {
      name,
      input: hasDefault && declared.description ? input.describe(declared.description) : input,
      defaultValue: hasDefault ? declared.parse(undefined) : undefined,
      isSecret: marking !== undefined,
      isSecretMap: marking !== undefined && schema instanceof z.ZodRecord,
      isSentToReceiver: marking?.sentToReceiver ?? false,
    };
  });
}

/** The names in a secret map, or else the field's own name. Empty if the secret is not set. */
export function secretNamesOf({ name, isSecretMap }: SinkField, value: unknown): string[] {
  if (value === null || value === undefined) return [];
  return isSecretMap ? Object.keys(value) : [name];
}

export function maskedSecret(field: SinkField, value: unknown): object | string | null {
  if (value === null || value === undefined) return null;
  if (field.parts) return maskedParts(field.parts, value);
  return field.isSecretMap ? Object.fromEntries(Object.keys(value).map((name) => [name, MASK])) : MASK;
}

/** The API says whether a secret is set in a field such as `hasPassword`. */
export function presenceFieldOf({ name }: Pick<SinkField, "name">): string {
  return `has${name.charAt(0).toUpperCase()}${name.slice(1)}`;
}
