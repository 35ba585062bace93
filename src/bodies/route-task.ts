import { type FilteredEvent, filterMiss, filterWeight } from "../filters/filter.ts";
import { orderKeyOf } from "../filters/order-key.ts";
import type { RouteFilter } from "../filters/stored-filter.ts";
import type { Destination, Route } from "../model/settings.ts";
import {
  pathsOf,
  planTiming,
  type TimedEvent,
  type TimingPlan,
  type TimingRule,
  timingRuleOf,
} from "../model/timing/rule.ts";
import type { Verifier } from "../model/verifier.ts";
import { interactionOf } from "../providers/index.ts";
import type { RequestView } from "../requests/request.ts";
import { bodyTask } from "./task.ts";

/** The parts of a route and its destination that read an event's request. */
export interface RouteRule {
  filter: RouteFilter | null;
  orderingKey: string | null;
  timing?: TimingRule;
  /** An archive acts on nothing, so it takes an interactive request however old that is. */
  isArchive?: boolean;
}

export interface RouteMatch {
  /** The key of the FIFO line that the event joins. */
  orderKey: string;
  plan?: TimingPlan;
}

/** A `miss` names the filter condition that failed. */
export type RouteResult = RouteMatch | { miss: string };

type RoutedEvent = FilteredEvent & TimedEvent;

export function applyRules(request: RequestView, event: RoutedEvent, rules: RouteRule[]): RouteResult[] {
  return rules.map(({ filter, orderingKey, timing, isArchive }) => {
    const miss = filterMiss(filter, event, request);
    if (miss !== undefined) return { miss };
    const timed = isArchive ? { ...event, defaultMaxAgeSeconds: undefined } : event;
    return { orderKey: orderKeyOf(orderingKey, request), plan: planTiming(timing, request, timed) };
  });
}

/** The part of a rule that says when a route's events are sent. */
export function timingOf(route: Route, destination: Destination): Pick<RouteRule, "timing" | "isArchive"> {
  return { timing: timingRuleOf(route, destination), isArchive: destination.type === "s3" };
}

/** The `weight` of a task that applies these rules. Each path of an ordering key or a timing rule costs as much as a condition. */
export function weightOfRules(rules: RouteRule[]): number {
  let weight = 1;
  for (const { filter, orderingKey, timing } of rules) {
    weight += filterWeight(filter) + (orderingKey === null ? 0 : filterWeight({ match: { [orderingKey]: null } }));
    if (timing) for (const path of pathsOf(timing)) weight += filterWeight({ match: { [path]: null } });
  }
  return weight;
}

interface StoredRouting {
  event: RoutedEvent;
  rules: RouteRule[];
  verifier: Verifier | null;
}

export const routeTask = bodyTask("route", (request, { event, rules, verifier }: StoredRouting) =>
  applyRules(request, { ...event, defaultMaxAgeSeconds: interactionOf(verifier, request)?.maxAgeSeconds }, rules),
);
