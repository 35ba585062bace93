import { Anchor, Group } from "@mantine/core";
import { type ReactNode, useState } from "react";
import type { Attempt } from "../../api/types.ts";
import { AnswerPill } from "../../deliveries/status.tsx";
import { Code } from "../../ui/code.tsx";
import { capitalised, duration, plural } from "../../ui/format.ts";
import { Time } from "../../ui/time.tsx";

const SHOWN_AT_FIRST = 4;
const ONLY_THE_STATUS = /^the receiver answered \d+$/;

export function Attempts({ attempts }: { attempts: Attempt[] }): ReactNode {
  const [showsAll, setShowsAll] = useState(false);
  if (attempts.length === 0) return null;
  const shown = showsAll ? attempts : attempts.slice(-SHOWN_AT_FIRST);
  return (
    <ol className="attempts framed" aria-label="Attempts">
      {shown.length < attempts.length && (
        <li>
          <Anchor component="button" size="xs" ta="left" onClick={() => setShowsAll(true)}>
            Show {plural(attempts.length - shown.length, "earlier attempt")}
          </Anchor>
        </li>
      )}
      {shown.map((attempt) => (
        <li key={attempt.number}>
          <div className="step-head">
            <Group gap={8}>
              <AnswerPill attempt={attempt} />
              <span>
                Attempt {attempt.number}
                {attempt.replay > 0 && <span className="muted">, replay {attempt.replay}</span>}
                {attempt.shapedBy.length > 0 && (
                  <span className="muted">, {attempt.shapedBy.map((setting) => `${setting}ed`).join(" and ")}</span>
                )}
              </span>
            </Group>
            <span className="muted">
              {duration(attempt.durationMs)} · <Time at={attempt.startedAt} />
            </span>
          </div>
          {attempt.error && !ONLY_THE_STATUS.test(attempt.error) && (
            <p className="muted">{capitalised(attempt.error)}</p>
          )}
          {attempt.responseBody && (
            <Code label={`Response to attempt ${attempt.number}`} wrap>
              {attempt.responseBody}
            </Code>
          )}
        </li>
      ))}
    </ol>
  );
}
