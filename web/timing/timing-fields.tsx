import type { ReactNode } from "react";
import type { Route } from "../api/types.ts";
import { openDialog } from "../ui/dialog.tsx";
import { EditForm } from "../ui/edit-form.tsx";
import { NumberField, TextField } from "../ui/fields.tsx";
import { type FormValues, fieldError } from "../ui/form-values.ts";

export type Timing = Pick<Route, "delaySeconds" | "debounce" | "skipStale" | "maxAgeSeconds">;

export function editTiming(route: Route): void {
  openDialog({
    title: "When the route sends",
    size: 540,
    body: (
      <EditForm operation="routes.update" before={route} read={readTiming}>
        <TimingFields before={route} />
      </EditForm>
    ),
  });
}

export function TimingFields({ before }: { before?: Timing }): ReactNode {
  const { delaySeconds, debounce, skipStale, maxAgeSeconds } = before ?? {};
  return (
    <>
      <div className="field-row">
        <SecondsField
          name="delaySeconds"
          label="Delay in seconds"
          description="Before the first attempt."
          seconds={delaySeconds}
        />
        <SecondsField
          name="maxAgeSeconds"
          label="Maximum age in seconds"
          description="An older event is skipped."
          seconds={maxAgeSeconds}
        />
      </div>
      <TextField
        name="debounce.key"
        label="Debounce by"
        placeholder="body.id"
        description="Of a burst of events with one value here, only the last is sent."
        defaultValue={debounce?.key}
      />
      <div className="field-row">
        <SecondsField
          name="debounce.seconds"
          label="Quiet period in seconds"
          description="A burst ends after this long without an event."
          seconds={debounce?.seconds}
        />
        <SecondsField
          name="debounce.maxSeconds"
          label="Longest burst in seconds"
          description="If empty, a key that is never quiet is never sent."
          seconds={debounce?.maxSeconds}
        />
      </div>
      <div className="field-row">
        <TextField
          name="skipStale.key"
          label="Skip stale events by"
          placeholder="body.id"
          description="The field that names the object."
          defaultValue={skipStale?.key}
        />
        <TextField
          name="skipStale.version"
          label="Version"
          placeholder="body.updated_at"
          description="A number or a time. An event is skipped once a higher one is routed."
          defaultValue={skipStale?.version}
        />
      </div>
    </>
  );
}

interface SecondsProps {
  name: string;
  label: string;
  description: string;
  seconds: number | null | undefined;
}

function SecondsField({ seconds, ...props }: SecondsProps): ReactNode {
  return <NumberField min={0} step="any" defaultValue={seconds ?? ""} {...props} />;
}

/** A rule is removed by emptying all its fields. One that is half filled in is an error. */
export function readTiming(values: FormValues): Timing {
  const hasAny = (...names: string[]): boolean => names.some((name) => values.text(name) !== undefined);
  const required = (name: string): string => {
    const text = values.text(name);
    if (text === undefined) throw fieldError(name, "fill this in, or empty the rule's other fields");
    return text;
  };
  return {
    delaySeconds: values.number("delaySeconds") ?? null,
    debounce: hasAny("debounce.key", "debounce.seconds", "debounce.maxSeconds")
      ? {
          key: required("debounce.key"),
          seconds: Number(required("debounce.seconds")),
          maxSeconds: values.number("debounce.maxSeconds"),
        }
      : null,
    skipStale: hasAny("skipStale.key", "skipStale.version")
      ? { key: required("skipStale.key"), version: required("skipStale.version") }
      : null,
    maxAgeSeconds: values.number("maxAgeSeconds") ?? null,
  };
}
