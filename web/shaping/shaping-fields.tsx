import { Checkbox } from "@mantine/core";
import { type ReactNode, useState } from "react";
import { Advanced, LinesField } from "../ui/fields.tsx";
import { CodeField } from "./code-field.tsx";
import type { CodeProblem } from "./code-mirror.ts";
import { type Draft, draftOf } from "./draft.ts";

interface Props {
  draft: Draft;
  onChange(changes: Partial<Draft>): void;
  problem?: CodeProblem;
}

export function ShapingFields({ draft, onChange, problem }: Props): ReactNode {
  return (
    <>
      <LinesField
        name="redact"
        label="Remove these fields"
        rows={2}
        placeholder="body.**.email"
        description="One path to a line. ** stands for any depth. They are removed before the code runs."
        value={draft.redact}
        onChange={({ target }) => onChange({ redact: target.value })}
      />
      <Checkbox
        name="hasTransform"
        label="Transform each request with JavaScript"
        checked={draft.hasTransform}
        onChange={({ target }) => onChange({ hasTransform: target.checked })}
      />
      {draft.hasTransform && (
        <>
          <CodeField
            name="transform.code"
            label="Code"
            value={draft.code}
            onChange={(code) => onChange({ code })}
            problem={problem}
          />
          <LinesField
            name="transform.env"
            label="Variables"
            rows={2}
            placeholder="API_TOKEN=…"
            description="NAME=value, one to a line, for context.env. A saved value is never shown again."
            value={draft.variables}
            onChange={({ target }) => onChange({ variables: target.value })}
          />
        </>
      )}
    </>
  );
}

/** For a route that is being made, so that not even its first event is sent unshaped. */
export function NewShapingFields(): ReactNode {
  const [draft, setDraft] = useState(draftOf());
  return (
    <Advanced label="Redact or transform">
      <ShapingFields draft={draft} onChange={(changes) => setDraft((before) => ({ ...before, ...changes }))} />
    </Advanced>
  );
}
