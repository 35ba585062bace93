import { z } from "zod";
import { routeFilterSchema } from "../../filters/filter.ts";
import { endJob } from "../../jobs/end.ts";
import { actionInputs, actionOf } from "../../jobs/registry.ts";
import { DELIVERY_STATUSES } from "../../model/delivery.ts";
import { JOB_ACTIONS, type Job, type JobSelection } from "../../model/job.ts";
import { findEvent, findId, findJob } from "../find.ts";
import { operation } from "../operation.ts";
import { pageFrom } from "../pages.ts";
import { invalid } from "../problem.ts";
import { idOf, idOrNameOf, pageOf, paging, receivedRange } from "../schemas.ts";
import { jobSchema, presentJob } from "./present.ts";
import { countedBy, dryRun, startJob } from "./start.ts";

/** Refuses fields that the action would ignore, since the user would wrongly expect them to narrow the job. */
function refuseInapplicableFields(action: Job["action"], given: Record<string, unknown>): void {
  const { input, selectors } = actionOf(action);
  const own = [...Object.keys(input), ...selectors];
  const inapplicable = [...Object.keys(actionInputs), "destinationId", "status"].filter(
    (field) => given[field] !== undefined && given[field] !== false && !own.includes(field),
  );
  if (inapplicable.length > 0)
    throw invalid(
      inapplicable.map((field) => ({ field, message: `does not apply to the action ${action}: leave it out` })),
    );
}

const id = idOf("job");
const status = z.enum(DELIVERY_STATUSES);

export const jobs = {
  create: operation({
    summary: "Repair deliveries or events in bulk",
    description:
      "A replay sends deliveries again, and takes cancelled or skipped ones only if status names them. " +
      "A cancel with no status takes the queued and retrying ones. " +
      "A backfill creates the deliveries that a destination never had. " +
      "A release routes duplicates as if they were new. " +
      "An erase takes the selected events with all their copies, and needs at least one selector.",
    method: "POST",
    path: "/jobs",
    scopes: ["write"],
    creates: true,
    input: z.strictObject({
      action: z.enum(JOB_ACTIONS).exclude(["reverify"]).describe("What to do."),
      destinationId: idOrNameOf("destination").optional(),
      sourceId: idOrNameOf("source").optional(),
      status: z
        .union([status, z.array(status).min(1)], `expected one of ${DELIVERY_STATUSES.join(", ")}, or a list of them`)
        .optional()
        .describe("Only deliveries with this status, or one of these."),
      ...receivedRange,
      filter: routeFilterSchema.optional().describe("Only events that pass this route filter."),
      ...actionInputs,
      dryRun,
      countedBy,
    }),
    output: jobSchema,
    async run(context, { action, status, dryRun, countedBy, ...input }) {
      const statuses = status && [...new Set([status].flat())];
      const destinationId = findId(context, "destination", input.destinationId);
      const sourceId = findId(context, "source", input.sourceId);
      if (input.eventId !== undefined) await findEvent(context, input.eventId);
      refuseInapplicableFields(action, { ...input, status });
      return startJob(context, action, { ...input, destinationId, sourceId, statuses } as JobSelection, {
        dryRun,
        countedBy,
      });
    },
  }),

  list: operation({
    summary: "List jobs",
    method: "GET",
    path: "/jobs",
    scopes: ["read"],
    input: z.strictObject(paging),
    output: pageOf(jobSchema),
    async run({ store, caller }, { limit, cursor }) {
      return pageFrom(await store.jobs.list(caller.workspace.id, cursor, limit + 1), limit, (page) =>
        page.map(presentJob),
      );
    },
  }),

  get: operation({
    summary: "Show a job's progress",
    method: "GET",
    path: "/jobs/{id}",
    scopes: ["read"],
    input: z.strictObject({ id }),
    output: jobSchema,
    run: async (context, input) => presentJob(await findJob(context, input.id)),
  }),

  stop: operation({
    summary: "Stop a job",
    description: "The changes that it has already made are not undone.",
    method: "DELETE",
    path: "/jobs/{id}",
    scopes: ["write"],
    input: z.strictObject({ id }),
    output: jobSchema,
    async run(context, input) {
      const job = await findJob(context, input.id);
      await endJob(context, job, { status: "stopped", error: null }, context.auditEntry?.());
      return presentJob(await findJob(context, job.id));
    },
  }),
};
