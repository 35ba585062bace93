import type { RouteMatch, RouteRule } from "../bodies/route-task.ts";
import { routeStored } from "../bodies/stored-body.ts";
import type { Verifier } from "../model/verifier.ts";
import type { JobRow, JobRun } from "./action.ts";

/** Applies a rule to the row's event. Undefined if the event fails the rule's filter. */
export async function matchRow(
  run: JobRun,
  row: JobRow,
  rule: RouteRule,
  verifier?: Verifier | null,
): Promise<RouteMatch | undefined> {
  const [result] = await routeStored(run, row, [rule], { tryKey: `${run.job.id} ${row.event.id}`, verifier });
  return result && "orderKey" in result ? result : undefined;
}
