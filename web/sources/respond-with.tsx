import { type ReactNode, useState } from "react";
import { Link } from "react-router";
import { choicesOf, useDestinations, useProvider } from "../api/directory.ts";
import type { Source } from "../api/types.ts";
import { NumberField, SelectField } from "../ui/fields.tsx";
import type { FormValues } from "../ui/form-values.ts";
import { capitalised, duration } from "../ui/format.ts";
import { Card, Facts } from "../ui/page.tsx";

const MODES = [
  { value: "auto", label: "For interactive requests, such as Slack's commands" },
  { value: "off", label: "Never" },
];

export function RespondWithFields({ source: { respondWith } }: { source: Source }): ReactNode {
  const named = typeof respondWith === "object" ? respondWith : undefined;
  const [choice, setChoice] = useState(named?.destinationId ?? (respondWith ? "auto" : "off"));
  const { active, nameOf } = useDestinations();
  const others = active.filter(({ id, type }) => type === "http" && id !== named?.destinationId);
  // The stored destination is always a choice, even if it is archived or the list has not loaded.
  const stored = named ? [{ id: named.destinationId, name: nameOf(named.destinationId) }] : [];
  const destinations = choicesOf([...stored, ...others]).map(({ value, label }) => ({
    value,
    label: `Always, from ${label}`,
  }));
  return (
    <>
      <SelectField
        name="respondWith"
        label="Give senders the handler's answer"
        description="The sender waits for the first attempt. If that fails or is late, it gets the usual answer."
        data={[...MODES, ...destinations]}
        value={choice}
        onChange={({ target }) => setChoice(target.value)}
      />
      {choice !== "auto" && choice !== "off" && (
        <NumberField
          name="respondWith.timeoutMs"
          label="Wait up to, in milliseconds"
          placeholder="The provider's deadline, or 2500"
          min={100}
          max={30_000}
          defaultValue={named?.timeoutMs}
        />
      )}
    </>
  );
}

export function readRespondWith(values: FormValues): Source["respondWith"] {
  const choice = values.exact("respondWith");
  if (choice === "auto" || choice === "off") return choice === "auto" && choice;
  return { destinationId: choice, timeoutMs: values.number("respondWith.timeoutMs") };
}

/** Shown only where a sender waits, or would wait if the setting were not off. */
export function RespondWithCard({ source: { respondWith, verifier } }: { source: Source }): ReactNode {
  const interactions = useProvider(verifier?.provider)?.interactions ?? [];
  const { nameOf } = useDestinations();
  if (typeof respondWith !== "object" && interactions.length === 0) return null;
  const kinds = capitalised(interactions.map(({ description }) => description).join("; "));
  const deadlineMs = interactions[0]?.waitMs;
  const facts =
    typeof respondWith === "object"
      ? {
          For: "Every request",
          From: <Link to={`/destinations/${respondWith.destinationId}`}>{nameOf(respondWith.destinationId)}</Link>,
          "Waits up to": `${duration(respondWith.timeoutMs ?? 2500)}${interactionLimit(respondWith.timeoutMs, deadlineMs)}`,
        }
      : respondWith
        ? {
            For: kinds,
            From: "The one HTTP destination that takes the request",
            "Waits up to": duration(deadlineMs ?? 0),
          }
        : { For: "No request. Senders get the usual answer at once. Change it under Settings." };
  return (
    <Card title="The handler's answer">
      <Facts of={facts} />
    </Card>
  );
}

function interactionLimit(timeoutMs: number | undefined, deadlineMs: number | undefined): string {
  if (deadlineMs === undefined || (timeoutMs === undefined ? deadlineMs === 2500 : timeoutMs <= deadlineMs)) return "";
  return `, or ${duration(deadlineMs)} for an interactive request`;
}
