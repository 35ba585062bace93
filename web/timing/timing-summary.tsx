import type { ReactNode } from "react";
import type { Timing } from "./timing-fields.tsx";

export function TimingSummary({ route }: { route: Timing }): ReactNode {
  const { delaySeconds, debounce, skipStale, maxAgeSeconds } = route;
  if (!delaySeconds && !debounce && !skipStale && !maxAgeSeconds) return null;
  return (
    <p className="muted small">
      {delaySeconds ? `Waits ${delaySeconds} s. ` : null}
      {debounce && (
        <>
          Sends the last event of each <code>{debounce.key}</code> after {debounce.seconds} s of quiet
          {debounce.maxSeconds ? `, or ${debounce.maxSeconds} s at most. ` : ". "}
        </>
      )}
      {skipStale && (
        <>
          Skips a lower <code>{skipStale.version}</code> of the same <code>{skipStale.key}</code>.{" "}
        </>
      )}
      {maxAgeSeconds ? `Skips events older than ${maxAgeSeconds} s.` : null}
    </p>
  );
}
