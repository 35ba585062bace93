import type { ReactNode } from "react";
import { useCan } from "../sign-in/caller.tsx";
import { Code } from "../ui/code.tsx";
import type { Shaping } from "./draft.ts";

export function ShapingSummary({ route: { redact, transform } }: { route: Shaping }): ReactNode {
  const hasEditor = useCan("write");
  return (
    <>
      {redact && (
        <p className="muted small">
          Removes <code>{redact.join(", ")}</code>
        </p>
      )}
      {transform && !hasEditor && (
        <details className="small">
          <summary>The transform's code</summary>
          <Code label="The transform's code" wrap>
            {transform.code}
          </Code>
        </details>
      )}
    </>
  );
}
