import { MAX_BATCH_ROWS } from "../admit/batch-size.ts";
import type { JobStep } from "../model/job.ts";
import { type CountedRow, seenOf } from "../model/job.ts";
import { DAY_MS } from "../runtime/time.ts";
import type { JobAction, JobRun } from "./action.ts";
import { matchRow } from "./route-row.ts";
import { filterOf, nextEntries } from "./walk.ts";

/** A compressed body can take a second to decode, whatever its size, and every other job waits for this batch. */
const MAX_DECODING_MS = 250;

/** How long a dry run's rows are kept for a job that names the run in `countedBy`. */
const COUNT_KEPT_MS = DAY_MS;

/** Runs the job's next batch. Returns false if no rows are left. */
export async function runBatch(run: JobRun, action: JobAction): Promise<boolean> {
  const { job, store, clock } = run;
  const filter = filterOf(run);
  const entries = await nextEntries(run, action);
  if (entries.length === 0) return false;

  const step: JobStep = { id: job.id, from: job.cursor, to: "", processed: 0 };
  const items: unknown[] = [];
  const counted: CountedRow[] = [];
  let rowsWritten = 0;
  const deadline = performance.now() + MAX_DECODING_MS;
  for (const { id, row } of entries) {
    step.to = id;
    if (row || job.countedBy) step.processed++;
    if (!row) continue;
    const passes = !filter || (await matchRow(run, row, { filter, orderingKey: null })) !== undefined;
    const item = passes ? await action.pick(run, row) : undefined;
    if (item !== undefined) {
      items.push(item);
      rowsWritten += action.rowsWritten?.(item) ?? 1;
      counted.push([id, seenOf(row.delivery)]);
    }
    if (rowsWritten >= MAX_BATCH_ROWS || (row.request && performance.now() > deadline)) break;
  }

  if (job.dryRun) step.counted = { rows: counted, expiresAt: clock.now() + COUNT_KEPT_MS };
  if (!job.dryRun) await action.apply(run, items, step);
  else if (action.count) await action.count(run, items, step);
  else await store.jobs.advance(step, items.length);
  return true;
}
