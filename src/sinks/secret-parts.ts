// A setting that is an object of which only some parts are secret, such as `auth`. The other parts are shown.
import { z } from "zod";
import { MASK } from "../model/stored-request.ts";
import { CredentialError } from "./pem.ts";

type Parts = Record<string, unknown>;

export interface PartRules<Value> {
  description: string;
  /** Whether the stored secrets may stand in for those that `given` leaves out. */
  keepsSecrets(before: Value, given: Partial<Value>): boolean;
  /** Returns the value to store. `read` reports a `CredentialError` as a problem of the named part. */
  clean(value: Value, read: <Result>(part: string, work: () => Result) => Result): Value | null;
}

export interface SecretParts extends PartRules<Parts> {
  /** The object's schema, or one for each value of its `type`. */
  variants: z.ZodObject[];
  /** The names of the secret parts, of any variant. */
  names: string[];
}

const relaxedVariants = new WeakMap<z.ZodObject, z.ZodObject>();

export function secretPartsOf(schema: z.ZodType, rules: PartRules<Parts>): SecretParts {
  const variants = (schema instanceof z.ZodDiscriminatedUnion ? schema.options : [schema]) as z.ZodObject[];
  return { ...rules, variants, names: [...new Set(variants.flatMap(secretNamesIn))] };
}

/** What a user may give: a secret part may be left out, to keep the stored one. */
export function inputSchemaOf(variants: z.ZodObject[], description: string): z.ZodType {
  const [first, ...others] = [...new Set(variants)].map(relaxed) as [z.ZodObject, ...z.ZodObject[]];
  const types = [first, ...others].map(({ shape }) => shape.type?.value).join(", ");
  const error = (issue: z.core.$ZodRawIssue): string | undefined =>
    issue.code === "invalid_union" ? `must be ${others.length > 0 ? "one of " : ""}${types}` : undefined;
  const schema = "type" in first.shape ? z.discriminatedUnion("type", [first, ...others], { error }) : first;
  return schema.nullable().describe(description);
}

/** The value to store. `before` is null if no stored secret may be kept. */
export function completeParts(
  parts: SecretParts,
  given: Parts,
  before: Parts | null,
): { value: Parts | null } | { problem: { field: string; message: string } } {
  const variant = parts.variants.find(({ shape }) => shape.type?.value === given.type) as z.ZodObject;
  const stored = before && parts.keepsSecrets(before, given) ? before : {};
  const names = secretNamesIn(variant);
  // New credentials replace the old ones whole, so that an old session token does not stay beside a new key.
  const givesSecret = names.some((name) => given[name] !== undefined && given[name] !== MASK);
  const value = { ...given };
  for (const name of names) {
    if (given[name] === MASK || !givesSecret) value[name] = stored[name];
    if (value[name] !== undefined) continue;
    if (variant.shape[name] instanceof z.ZodOptional) delete value[name];
    else return { problem: { field: name, message: "is required" } };
  }
  let field = "";
  try {
    const cleaned = parts.clean(value, (part, work) => {
      field = part;
      return work();
    });
    return { value: cleaned };
  } catch (error) {
    if (error instanceof CredentialError) return { problem: { field, message: error.message } };
    throw error;
  }
}

export function maskedParts({ names }: SecretParts, value: object): Parts {
  return Object.fromEntries(Object.entries(value).map(([name, part]) => [name, names.includes(name) ? MASK : part]));
}

export function openParts({ names }: SecretParts, value: object): Parts {
  return Object.fromEntries(Object.entries(value).filter(([name]) => !names.includes(name)));
}

function secretNamesIn({ shape }: z.ZodObject): string[] {
  return Object.entries<z.ZodType>(shape)
    .filter(([, part]) => (part instanceof z.ZodOptional ? (part.unwrap() as z.ZodType) : part).meta()?.writeOnly)
    .map(([name]) => name);
}

function relaxed(variant: z.ZodObject): z.ZodObject {
  let schema = relaxedVariants.get(variant);
  if (!schema) {
    const mask = Object.fromEntries(secretNamesIn(variant).map((name) => [name, true as const]));
    schema = variant.partial(mask as Record<string, never>).meta({ ...variant.meta() });
    relaxedVariants.set(variant, schema);
  }
  return schema;
}
