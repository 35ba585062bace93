import { z } from "zod";
import { presentAlert } from "../alerts/channel-message.ts";
import { ALERT_KINDS, RESOLUTIONS, SUBJECT_KINDS } from "../model/alert.ts";
import { allOf } from "./find.ts";
import { type Context, operation } from "./operation.ts";
import { pageOfShown } from "./pages.ts";
import { pageOf, paging, timeOutput } from "./schemas.ts";
import { sharedDestinations } from "./visibility.ts";

const alertSchema = z.object({
  id: z.string(),
  kind: z.enum(ALERT_KINDS),
  status: z.enum(["open", "resolved"]),
  subject: z.object({ kind: z.enum(SUBJECT_KINDS), id: z.string(), name: z.string() }).describe("What it is about."),
  message: z.string().describe("What is wrong."),
  advice: z.string().describe("What to do about it."),
  fixes: z
    .array(
      z.object({
        label: z.string(),
        operation: z.string().describe("As in jobs.create."),
        input: z.record(z.string(), z.union([z.string(), z.number(), z.boolean()])),
      }),
    )
    .describe("Operations that fix it, each with its full input. The likeliest is first."),
  openedAt: timeOutput,
  resolvedAt: timeOutput.nullable(),
  resolution: z.enum(RESOLUTIONS).nullable().describe("How it ended. Only recovered means that the problem is fixed."),
});

/** An alert about the workspace or a shared destination may count or quote the events of any source. */
async function visibleSubjectIds(context: Context): Promise<Set<string>> {
  const destinationIds = allOf(context, "destination").map(({ id }) => id);
  const shared = await sharedDestinations(context, destinationIds);
  const others = [...allOf(context, "source"), ...allOf(context, "trigger")].map(({ id }) => id);
  return new Set([...others, ...destinationIds.filter((id) => !shared.has(id))]);
}

export const alerts = {
  list: operation({
    summary: "List alerts",
    description:
      "Alerts open and end automatically. An ended alert has the status resolved, and its resolution says how it ended.",
    method: "GET",
    path: "/alerts",
    scopes: ["read"],
    bySource: true,
    input: z.strictObject({
      status: z.enum(["open", "resolved", "all"]).default("open").describe("Which ones to list."),
      ...paging,
    }),
    output: pageOf(alertSchema),
    async run(context, { status, ...input }) {
      const { store, caller } = context;
      const subjectIds = caller.sources && (await visibleSubjectIds(context));
      const page = await pageOfShown(
        (cursor, limit) => store.alerts.list(caller.workspace.id, status, cursor, limit),
        ({ subjectId }) => subjectIds?.has(subjectId) ?? true,
        input,
      );
      return { ...page, data: page.data.map(presentAlert) };
    },
  }),
};
