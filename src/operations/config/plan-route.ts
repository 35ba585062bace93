import type { Route } from "../../model/settings.ts";
import { changeRoute, ROUTE_DEFAULTS } from "../routes/build.ts";
import { type Planner, refuse } from "./planner.ts";
import type { RouteEntry } from "./schemas.ts";

/** A route as its entry describes it. A setting that the entry leaves out returns to its default, except for `env`. */
export function routeFromEntry(planner: Planner, entry: RouteEntry, before: Route, name: string): Route {
  const { source: _source, destination: _destination, keep, ...settings } = entry;
  const { transform } = entry;
  if (transform?.file !== undefined) refuse("transform.file", "only `hookhold apply` reads files. Give `code` instead");
  if (transform && transform.code === undefined) refuse("transform", "needs `file` or `code`");

  const variables = Object.keys(before.transform?.env ?? {});
  const prunesEnv =
    transform && variables.length > 0 && planner.prunes("route", before, { name, keep, env: transform.env }, "env");
  const after = changeRoute(before, {
    ...ROUTE_DEFAULTS,
    ...settings,
    ...(prunesEnv && { transform: { ...transform, env: {} } }),
  });

  // An outdated file must not quietly send a receiver what the route has kept from it.
  const unredacted = before.redact?.filter((path) => !after.redact?.includes(path)) ?? [];
  if (unredacted.length > 0)
    planner.confirmations.push(`The route "${name}" stops redacting ${unredacted.join(", ")}.`);
  if (before.transform && !after.transform) {
    if (variables.length > 0) planner.confirmLoss(`The route "${name}" loses its transform, and its env with it.`);
    else planner.confirmations.push(`The route "${name}" loses its transform.`);
  }
  return after;
}
