import type { ReactNode } from "react";
import { OPERABLE_ACTIONS } from "../../src/model/access.ts";
import { change, useApi } from "../api/queries.ts";
import { Operators, useCan } from "../sign-in/caller.tsx";
import { Action } from "../ui/action.tsx";
import { Card } from "../ui/page.tsx";
import { JobProgress } from "./job-progress.tsx";
import { JOB_WORDING } from "./wording.ts";

/** How long a finished job stays on screen, so that someone who looked away still sees the result. */
const SHOWN_AFTER_END_MS = 60_000;

export function RecentJobs({ sourceId }: { sourceId?: string }): ReactNode {
  const jobs = (useApi("jobs.list", {}).data?.data ?? []).filter(
    ({ dryRun, selection, finishedAt }) =>
      !dryRun &&
      (!sourceId || selection.sourceId === sourceId) &&
      (!finishedAt || Date.now() - Date.parse(finishedAt) < SHOWN_AFTER_END_MS),
  );
  const canWrite = useCan("write");
  if (jobs.length === 0) return null;
  return (
    <Card title="Jobs" flush>
      <ul className="rows">
        {jobs.map((job) => (
          <li key={job.id}>
            <span className="strong">{JOB_WORDING[job.action].verb}</span>
            <div className="row-text">
              <JobProgress job={job} />
            </div>
            <Operators>
              {job.status === "running" && (canWrite || OPERABLE_ACTIONS.includes(job.action)) && (
                <Action run={() => change("jobs.stop", { id: job.id })}>Stop</Action>
              )}
            </Operators>
          </li>
        ))}
      </ul>
    </Card>
  );
}
