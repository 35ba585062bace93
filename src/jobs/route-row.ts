import type { RouteMatch, RouteRule } from "../bodies/route-task.ts";
import { routeStored } from "../bodies/stored-body.ts";
import type { JobRow, JobRun } from "./action.ts";

/** Applies a rule to the row's event. Undefined if the event fails the rule's filter. */
export async function matchRow(run: JobRun, row: JobRow, rule: RouteRule): Promise<RouteMatch | undefined> {
  const [result] = await routeStored(run, row, [rule], `${run.job.id} ${row.event.id}`);
  return result && "orderKey" in result ? result : undefined;
}
