import { type ReactNode, useState } from "react";
import { thousandsProblem } from "../../src/runtime/thousands-separator.ts";
import type { Input } from "../api/operations.ts";
import type { Destination } from "../api/types.ts";
import { Advanced, NumberField, SelectField, TextField } from "../ui/fields.tsx";
import { type FormValues, fieldError } from "../ui/form-values.ts";
import type { SinkForm } from "./sink-forms/sink-form.ts";

const ORDERINGS = [
  { value: "best_effort", label: "Best effort" },
  { value: "fifo", label: "FIFO" },
];

interface Props {
  form: SinkForm;
  /** The destination being edited. */
  before?: Destination;
  /** More advanced settings. */
  children?: ReactNode;
}

export function DestinationFields({ form, before, children }: Props): ReactNode {
  const [ordering, setOrdering] = useState<string>(before?.ordering ?? "best_effort");
  return (
    <>
      <TextField
        name="url"
        label="URL"
        inputMode="url"
        placeholder={form.urlPlaceholder}
        description={form.urlDescription}
        required
        data-autofocus
        defaultValue={before?.url}
      />
      <div className="field-row">
        <TextField name="name" label="Name" placeholder="The URL's host" defaultValue={before?.name} />
        <NumberField
          name="timeoutMs"
          label="Timeout in seconds"
          min={1}
          max={30}
          step="any"
          required
          defaultValue={(before?.timeoutMs ?? 10_000) / 1000}
        />
      </div>
      {form.fields(before)}
      <Advanced>
        <div className="field-row">
          <SelectField
            name="ordering"
            label="Ordering"
            data={ORDERINGS}
            value={ordering}
            onChange={({ target }) => setOrdering(target.value)}
            description={
              ordering === "fifo" ? "Nothing passes a delivery that is failing." : "A failing delivery delays no other."
            }
          />
          <TextField
            name="orderingKey"
            label="Ordering key"
            placeholder="body.order.id"
            description="With FIFO, order holds for each value."
            disabled={ordering !== "fifo"}
            defaultValue={before?.orderingKey ?? ""}
          />
        </div>
        <div className="field-row">
          <NumberField
            name="maxConcurrency"
            label="Attempts at once"
            min={1}
            max={256}
            required
            defaultValue={before?.maxConcurrency ?? 16}
          />
          <NumberField
            name="rateLimitPerSecond"
            label="Attempts per second"
            placeholder="No limit"
            min={0.001}
            step="any"
            defaultValue={before?.rateLimitPerSecond ?? ""}
          />
        </div>
        <TextField
          name="retryScheduleSeconds"
          label="Seconds between attempts"
          placeholder={before ? "No retries" : "Ten retries over three days"}
          description="With commas between them, as in 5, 30, 300."
          defaultValue={before?.retryScheduleSeconds.join(", ")}
        />
        {form.advancedFields?.(before)}
        {children}
      </Advanced>
    </>
  );
}

export function readDestination(
  form: SinkForm,
  values: FormValues,
  before?: Destination,
): Omit<Input<"destinations.update">, "id"> & { url: string } {
  return {
    url: values.exact("url"),
    name: values.text("name"),
    timeoutMs: Math.round(Number(values.number("timeoutMs")) * 1000),
    ordering: values.exact("ordering") as Destination["ordering"],
    orderingKey: values.text("orderingKey") ?? null,
    maxConcurrency: values.number("maxConcurrency"),
    rateLimitPerSecond: values.number("rateLimitPerSecond") ?? null,
    retryScheduleSeconds: readWaits(values) ?? (before && []),
    ...form.read(values, before),
  };
}

function readWaits(values: FormValues): number[] | undefined {
  const ambiguity = thousandsProblem(values.exact("retryScheduleSeconds"));
  if (ambiguity) throw fieldError("retryScheduleSeconds", `${ambiguity}.`);
  return values.list("retryScheduleSeconds")?.map(readSeconds);
}

function readSeconds(text: string): number {
  if (/^\d+$/.test(text)) return Number(text);
  throw fieldError("retryScheduleSeconds", `"${text}" is not a whole number of seconds.`);
}
