import { Checkbox } from "@mantine/core";
import type { ReactNode } from "react";
import { parseJson } from "../../src/formats/json.ts";
import type { Filter } from "../api/types.ts";
import { LinesField, TextField } from "../ui/fields.tsx";
import { type FormValues, fieldError } from "../ui/form-values.ts";

export function FilterFields({ filter }: { filter: Filter | null }): ReactNode {
  return (
    <>
      <TextField
        name="filter.eventTypes"
        label="Only these event types"
        placeholder="invoice.*, charge.refunded"
        description="With commas between them. Leave it empty for all."
        defaultValue={filter?.eventTypes?.join(", ")}
      />
      <input type="hidden" name="storedEventTypes" value={JSON.stringify(filter?.eventTypes ?? null)} />
      <TextField
        name="filter.excludeEventTypes"
        label="Except these event types"
        placeholder="invoice.upcoming"
        defaultValue={filter?.excludeEventTypes?.join(", ")}
      />
      <LinesField
        name="filter.match"
        label="Only events whose fields match"
        placeholder={'{ "body.livemode": true, "body.currency": { "in": ["eur"] } }'}
        description="JSON. The operators are in, not, exists, prefix, suffix, contains, gt, gte, lt and lte."
        defaultValue={filter?.match && JSON.stringify(filter.match, null, 2)}
      />
      <LinesField
        name="filter.any"
        label="Only events that pass one of these filters"
        placeholder={'[{ "eventTypes": ["charge.dispute.*"] }, { "match": { "body.amount": { "gte": 1000 } } }]'}
        description="A JSON list. Each filter may have eventTypes, excludeEventTypes, match, requireAuthenticated and any."
        defaultValue={filter?.any && JSON.stringify(filter.any, null, 2)}
      />
      <Checkbox
        name="filter.requireAuthenticated"
        label="Only verified or authenticated events"
        defaultChecked={filter?.requireAuthenticated}
      />
    </>
  );
}

export function readFilter(values: FormValues): Filter | null {
  // A stored type may hold a comma, and must not be split by an edit of another field.
  const stored: string[] | null = JSON.parse(values.text("storedEventTypes") ?? "null");
  const isUntouched = stored !== null && values.exact("filter.eventTypes") === stored.join(", ");
  const filter = {
    eventTypes: isUntouched ? stored : values.list("filter.eventTypes"),
    excludeEventTypes: values.list("filter.excludeEventTypes"),
    match: readJsonPart(values, "match"),
    any: readJsonPart(values, "any"),
    requireAuthenticated: values.checked("filter.requireAuthenticated") || undefined,
  };
  return Object.values(filter).some((part) => part !== undefined) ? filter : null;
}

function readJsonPart<Part extends "match" | "any">(values: FormValues, part: Part): Filter[Part] {
  const text = values.text(`filter.${part}`);
  try {
    // JSON.parse would round a 64-bit id, and the filter would then match a different id.
    return text === undefined ? undefined : (parseJson(text) as Filter[Part]);
  } catch (error) {
    throw fieldError(`filter.${part}`, `This is not valid JSON. ${(error as Error).message}`);
  }
}

export function FilterSummary({ filter }: { filter: Filter | null }): ReactNode {
  const summary = filter && summaryOf(filter);
  return summary ? <code>{summary}</code> : "Every event";
}

function summaryOf({ eventTypes, excludeEventTypes, match, any, requireAuthenticated }: Filter): string {
  return [
    eventTypes?.join(", "),
    excludeEventTypes && `except ${excludeEventTypes.join(", ")}`,
    ...Object.entries(match ?? {}).map(([path, condition]) => `${path}: ${JSON.stringify(condition)}`),
    any?.map((alternative) => `(${summaryOf(alternative)})`).join(" or "),
    requireAuthenticated && "requireAuthenticated",
  ]
    .filter(Boolean)
    .join(" · ");
}
