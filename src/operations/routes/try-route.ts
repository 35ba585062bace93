// Runs a stored event through a route's filter and shaping, for a preview or a listener. Nothing is sent or stored.
import { z } from "zod";
import { routeStored } from "../../bodies/stored-body.ts";
import { type EventWithRequest, isQuarantined } from "../../model/event.ts";
import { type Route, shapes } from "../../model/settings.ts";
import type { RequestView } from "../../requests/request.ts";
import type { Failed } from "../../shaping/protocol.ts";
import { eventContextOf, jobRequestOf, type Reshaping, shapedRequestOf } from "../../shaping/shaped-request.ts";
import type { Context } from "../operation.ts";
import { invalid } from "../problem.ts";

export const trialShape = {
  outcome: z
    .enum(["send", "not_accepted", "filtered", "dropped", "blocked"])
    .describe("send, or why nothing would be sent. A transform that returns null drops the delivery."),
  reason: z.string().nullable(),
  line: z.int().nullable().describe("The line of the code at which the transform failed."),
  logs: z.array(z.string()).describe("What the transform wrote to the console: its first 100 lines."),
  placeholders: z
    .array(z.string())
    .describe("The variables whose stored values are write-only. The code got [NAME] for each."),
};

type Summary = z.output<z.ZodObject<typeof trialShape>>;

export interface Trial {
  summary: Summary;
  /** Set if the outcome is `send`. */
  sent?: { request: RequestView; reshaping?: Reshaping };
}

/**
 * The route with a placeholder for each stored variable. Masking values in the result would not keep them write-only,
 * since code can encode a value in any way.
 */
export function withPlaceholders(route: Route): Route {
  const { transform } = route;
  if (!transform) return route;
  const env = Object.fromEntries(Object.keys(transform.env).map((name) => [name, placeholderOf(name)]));
  return { ...route, transform: { ...transform, env } };
}

function placeholderOf(name: string): string {
  return `[${name}]`;
}

/** `request` is the event's request as the caller may see it. */
export async function tryRoute(
  context: Context,
  route: Route,
  found: EventWithRequest,
  request: RequestView,
): Promise<Trial> {
  const { event } = found;
  const { catalog, credentials, shaper, maxBodyBytes, signal } = context;
  if (event.sourceId !== route.sourceId)
    throw invalid([{ field: "eventId", message: "is not an event of the route's source" }]);
  const variables = Object.entries(route.transform?.env ?? {});
  const placeholders = variables.filter(([name, value]) => value === placeholderOf(name)).map(([name]) => name);
  const summary = (outcome: Summary["outcome"], details?: Partial<Summary>): Summary => {
    return { outcome, reason: null, line: null, logs: [], placeholders, ...details };
  };

  if (event.outcome !== "accepted" || isQuarantined(event)) {
    const reason = `only an accepted event is routed, and this one's outcome is ${event.outcome}`;
    return { summary: summary("not_accepted", { reason }) };
  }
  const [match] = await routeStored(context, found, [{ filter: route.filter, orderingKey: null }]);
  if (match && "miss" in match) return { summary: summary("filtered", { reason: match.miss }) };
  if (!shapes(route)) return { summary: summary("send"), sent: { request } };

  const { secrets, bodyFields } = credentials.contextOf(found.request);
  const job = {
    request: jobRequestOf(request),
    shaping: route,
    event: eventContextOf(event, catalog.require("source", event.sourceId)),
    credentials: { secrets, bodyFields },
    maxBodyBytes,
    keepsLogs: true,
  };
  const result = await shaper.run({ workspaceId: route.workspaceId, ownerId: "trials" }, job, () => !signal.aborted);
  if (!result) throw signal.reason;
  const { logs = [] } = result;
  if (result.status === "shaped") return { summary: summary("send", { logs }), sent: shapedRequestOf(request, result) };
  if (result.status === "dropped")
    return { summary: summary("dropped", { logs, reason: "the transform returned null" }) };
  const { error, line = null } = result as Failed;
  return { summary: summary("blocked", { logs, reason: error, line }) };
}
