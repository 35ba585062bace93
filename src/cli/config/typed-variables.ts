// Environment variables are text. This file converts them for the fields that take a number or a boolean.
import { TEXT_OPERATORS } from "../../filters/compare.ts";
import { isJsonObject, type Json, parseJson } from "../../formats/json.ts";
import type { JsonSchema } from "../../operations/wire-format.ts";
import { optionsOf } from "../generated/fields.ts";
import { readManifest } from "../generated/manifest.ts";
import { JSON_NUMBER } from "./file.ts";
import { join, type MergedConfig } from "./merge.ts";

const VERIFIER_SETTING = /^sources\[\d+\]\.verifier\.(?!secrets\b|provider$)/;

export async function withTypedVariables(merged: MergedConfig): Promise<MergedConfig> {
  if (merged.fromEnvironment.size === 0) return merged;
  const fromEnvironment = new Map(merged.fromEnvironment);
  // The providers are slow to load, and few files need them.
  const needsProviders = [...fromEnvironment.keys()].some((field) => VERIFIER_SETTING.test(field));
  const providers = needsProviders ? (await import("../../providers/index.ts")).describeProviders() : [];

  /** The number or boolean that a variable's text represents, if any. */
  function spelled(value: Json, field: string): number | boolean | undefined {
    const text = typeof value === "string" && fromEnvironment.has(field) ? value.trim().toLowerCase() : "";
    const read = /^(true|false)$/.test(text) || JSON_NUMBER.test(text) ? parseJson(text) : undefined;
    return typeof read === "boolean" || Number.isFinite(read) ? (read as number | boolean) : undefined;
  }

  /** We cannot know whether the sender writes `true` or `"true"`, so the condition accepts both. */
  function bothSpellings(value: Json, field: string): Json[] {
    if (Array.isArray(value)) return value.flatMap((item, at) => bothSpellings(item, `${field}[${at}]`));
    const other = spelled(value, field);
    return other === undefined ? [value] : [other, value];
  }

  function condition(value: Json, field: string): Json {
    if (!isJsonObject(value)) return spelled(value, field) === undefined ? value : { in: bothSpellings(value, field) };
    return mapMembers(value, (operand, operator) => {
      const at = join(field, operator);
      if (TEXT_OPERATORS.some((name) => name === operator)) return operand;
      if (operator !== "in" && operator !== "not") return spelled(operand, at) ?? operand;
      return Array.isArray(operand) || spelled(operand, at) !== undefined ? bothSpellings(operand, at) : operand;
    });
  }

  function typed(value: Json, field: string, schema: JsonSchema | undefined): Json {
    const options = schema ? optionsOf(schema) : [];
    if (Array.isArray(value)) {
      const items = options.find(({ items }) => items)?.items as JsonSchema | undefined;
      return value.map((item, at) => typed(item, `${field}[${at}]`, items));
    }
    if (isJsonObject(value)) {
      if (/^\w+\[\d+\]\.filter(\.any\[\d+\])*\.match$/.test(field)) {
        return mapMembers(value, (member, path) => condition(member, join(field, path)));
      }
      const properties = options.find(({ properties }) => properties)?.properties;
      const settings = field.endsWith(".verifier")
        ? providers.find(({ slug }) => slug === value.provider)?.settings
        : [];
      return mapMembers(value, (member, name) => {
        const type = settings?.find((setting) => setting.name === name)?.type;
        return typed(member, join(field, name), type ? { type } : (properties?.[name] as JsonSchema | undefined));
      });
    }
    const other = spelled(value, field);
    const takes = (wanted: string): boolean =>
      options.some(({ type }) => (type === "integer" ? "number" : type) === wanted);
    if (other === undefined || takes("string") || !takes(typeof other)) return value;
    // Stop hiding this value in error messages. No message quotes it, and replacing its digits could garble a limit
    // that a message states.
    fromEnvironment.set(field, { text: "", used: [] });
    return other;
  }

  const schema = readManifest().find(({ name }) => name === "config.apply")?.input.properties?.config as JsonSchema;
  return { ...merged, config: typed(merged.config, "", schema), fromEnvironment };
}

function mapMembers(object: Record<string, Json>, map: (member: Json, name: string) => Json): Json {
  return Object.fromEntries(Object.entries(object).map(([name, member]) => [name, map(member, name)]));
}
