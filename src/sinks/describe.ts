import { z } from "zod";
import { allKinds } from "./index.ts";
import type { FormHints } from "./kind.ts";

export interface SinkDescription {
  type: string;
  label: string;
  /** The URL schemes that the kind takes. */
  schemes: string[];
  form: FormHints;
  /** A secret field is marked `writeOnly`. */
  settings: z.core.JSONSchema.ObjectSchema;
}

/** Each kind as plain data. The OpenAPI document carries these, and the dashboard builds forms from them. */
export function describeKinds(): SinkDescription[] {
  return allKinds().map(({ type, label, schemes, settings, form = {} }) => {
    const { $schema: _dialect, ...schema } = z.toJSONSchema(settings, { io: "input", unrepresentable: "any" });
    return {
      type,
      label,
      form,
      schemes: schemes ? Object.keys(schemes) : ["https", "http"],
      settings: schema as SinkDescription["settings"],
    };
  });
}
