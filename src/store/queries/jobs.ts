import { sql } from "kysely";
import type { NewAuditEntry } from "../../model/audit.ts";
import type { DestinationId, JobId, WorkspaceId } from "../../model/ids.ts";
import type { JobStep } from "../../model/job.ts";
import {
  type Breakdown,
  type CountedRow,
  type Job,
  type JobBound,
  type JobSelection,
  withUnreadable,
} from "../../model/job.ts";
import { type Hold, holdOf } from "../../model/job-hold.ts";
import { read, scan, write } from "../query.ts";
import type { Session } from "../session.ts";
import { appendEntry } from "./access/audit.ts";
import { readNewestId } from "./id-time.ts";
import { unindexed } from "./paging.ts";

type JobEnd = Pick<Job, "status" | "error" | "finishedAt" | "selection">;

type SaveStep = (affected: number | Breakdown) => Promise<void>;

const PAGES_AT_ONCE = 20;

/**
 * Locks the job, and returns the function that saves the step with the number of rows changed. Returns undefined if the
 * job has been stopped, or another node has already taken this step.
 */
export async function takeJobStep(session: Session, step: JobStep | undefined): Promise<SaveStep | undefined> {
  if (!step) return async () => {};
  const job = (await session.lock("jobs", [step.id])).get(step.id);
  if (job?.status !== "running" || job.cursor !== step.from) return undefined;
  return async (result) => {
    const { delivered = 0, duplicate = 0, unrouted = 0 }: Partial<Breakdown> = JSON.parse(job.breakdown ?? "{}");
    const isCount = typeof result === "number";
    const affected = job.affected + (isCount ? result : result.delivered + result.duplicate + result.unrouted);
    const breakdown = isCount
      ? job.breakdown
      : JSON.stringify({
          delivered: delivered + result.delivered,
          duplicate: duplicate + result.duplicate,
          unrouted: unrouted + result.unrouted,
        } satisfies Breakdown);
    const processed = job.processed + step.processed;
    const unreadable = withUnreadable(job, step.unreadable);
    await session.update("jobs", [{ id: job.id, cursor: step.to, processed, affected, breakdown, unreadable }]);
    if (!step.counted?.rows.length) return;
    const { rows, size = rows.length, expiresAt } = step.counted;
    const lastId = (rows.at(-1) as CountedRow)[0];
    await session.insert("countedPages", [{ jobId: job.id, lastId, size, expiresAt, content: JSON.stringify(rows) }]);
  };
}

/**
 * Which of a destination's deliveries the running cancel jobs hold back. Read this before the deliveries. In the other
 * order, a delivery could be read as open, and then be cancelled by a batch that moves the hold past it.
 */
export async function holdsOn({ db }: Session, destinationId: DestinationId): Promise<Hold[]> {
  const { rows } = await sql<Job>`select * from jobs
    where status = 'running' and action = 'cancel' and "dryRun" = 0
      and ${unindexed("workspaceId")} = (select "workspaceId" from "destinationStates" where id = ${destinationId})`.execute(
    db,
  );
  return rows.flatMap((job) => holdOf(job, destinationId) ?? []);
}

export const jobQueries = {
  /** The bound that covers the rows stored so far, and no later one. */
  currentBound: read(async ({ db }, workspaceId: WorkspaceId, selection: JobSelection): Promise<JobBound> => {
    const { sourceId, destinationId } = selection;
    let sources = db.selectFrom("sequences").select(["id", "seq"]).where("workspaceId", "=", workspaceId);
    if (sourceId) sources = sources.where("id", "=", sourceId);
    let destinations = db
      .selectFrom("destinationStates")
      .select(["id", "position"])
      .where("workspaceId", "=", workspaceId);
    if (destinationId) destinations = destinations.where("id", "=", destinationId);
    return {
      seqs: Object.fromEntries((await sources.execute()).map(({ id, seq }) => [id, seq])),
      positions: Object.fromEntries((await destinations.execute()).map(({ id, position }) => [id, position])),
      endId: await readNewestId(db),
    };
  }),

  create: write(async (session, job: Job, audit?: NewAuditEntry): Promise<void> => {
    await session.insert("jobs", [job]);
    await appendEntry(session, audit);
  }),

  get: read(async (session, id: JobId): Promise<Job | undefined> => (await session.get("jobs", [id])).get(id)),

  list: read((session, workspaceId: WorkspaceId, before: string | undefined, limit: number): Promise<Job[]> => {
    const jobs = session.db.selectFrom("jobs").selectAll().where("workspaceId", "=", workspaceId);
    return (before ? jobs.where("id", "<", before as JobId) : jobs).orderBy("id", "desc").limit(limit).execute();
  }),

  running: read((session): Promise<Job[]> => {
    return session.db.selectFrom("jobs").selectAll().where("status", "=", sql.lit("running")).orderBy("id").execute();
  }),

  /** How many of the rows that a dry run counted are still stored. */
  countedSize: scan(async ({ db }, jobId: JobId): Promise<number> => {
    const pages = db.selectFrom("countedPages").where("jobId", "=", jobId);
    const size = sql<number>`cast(coalesce(sum(size), 0) as bigint)`.as("size");
    return (await pages.select(size).executeTakeFirstOrThrow()).size;
  }),

  countedRows: read(async ({ db }, jobId: JobId, after: string, limit: number): Promise<CountedRow[]> => {
    const pages = await db
      .selectFrom("countedPages")
      .select("content")
      .where("jobId", "=", jobId)
      .where("lastId", ">", after)
      .orderBy("lastId")
      .limit(PAGES_AT_ONCE)
      .execute();
    const rows = pages.flatMap(({ content }): CountedRow[] => JSON.parse(content));
    return rows.filter(([id]) => id > after).slice(0, limit);
  }),

  setTotal: write((session, id: JobId, total: number): Promise<void> => session.update("jobs", [{ id, total }])),

  /** Saves a step whose work is not part of this transaction: a dry run's, or work that is safe to repeat. */
  advance: write(async (session, step: JobStep, affected: number | Breakdown): Promise<void> => {
    await (await takeJobStep(session, step))?.(affected);
  }),

  /** Ends a job. Returns false if the job had ended already. */
  finish: write(async (session, id: JobId, end: JobEnd, audit?: NewAuditEntry): Promise<boolean> => {
    const before = (await session.get("jobs", [id], ["selection"])).get(id);
    // Transient fields, such as an erase job's sealed value, must leave the write-ahead log too.
    if (before?.selection !== end.selection) session.scrubDeletions("soon");
    const running = session.db.updateTable("jobs").where("id", "=", id).where("status", "=", "running");
    const ended = (await running.set(end).executeTakeFirst()).numUpdatedRows > 0;
    if (ended) await appendEntry(session, audit);
    return ended;
  }),
};
