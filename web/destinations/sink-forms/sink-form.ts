import type { ReactNode } from "react";
import type { Destination } from "../../api/types.ts";
import type { FormValues } from "../../ui/form-values.ts";

/** The parts of a destination's form and screen that depend on its kind. `before` is the destination being edited. */
export interface SinkForm {
  type: string;
  label: string;
  urlPlaceholder: string;
  urlDescription: string;
  fields(before?: Destination): ReactNode;
  advancedFields?(before?: Destination): ReactNode;
  /** The kind's own settings, as the API takes them. */
  read(values: FormValues, before?: Destination): object;
  /** Rows for the destination's details, by label. */
  facts(destination: Destination): Record<string, ReactNode>;
}
