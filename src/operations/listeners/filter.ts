// A listener's filter, which comes in the query of each wait and is not stored.
import { z } from "zod";
import { eventTypeSchema, routeFilterSchema } from "../../filters/filter.ts";
import type { RouteFilter } from "../../filters/stored-filter.ts";
import { parseJson } from "../../formats/json.ts";
import { messageOf } from "../../runtime/log.ts";
import { fieldName, invalid } from "../problem.ts";

const types = z.union([eventTypeSchema, z.array(eventTypeSchema).min(1).max(200)]).optional();

export const filterInput = {
  eventTypes: types.describe("Only events of these types. * stands for any characters."),
  excludeEventTypes: types.describe("No events of these types. * stands for any characters."),
  filter: z.string().optional().describe("A whole filter as JSON text. The two lists of types replace its own."),
};

export function filterOf({ filter, ...lists }: z.infer<z.ZodObject<typeof filterInput>>): RouteFilter | null {
  const given = Object.entries(lists).flatMap(([name, list]) => (list ? [[name, [list].flat()]] : []));
  if (filter === undefined && given.length === 0) return null;
  return checked({ ...(filter !== undefined && checked(jsonOf(filter))), ...Object.fromEntries(given) });
}

function checked(filter: unknown): RouteFilter {
  const { data, error } = routeFilterSchema.safeParse(filter);
  if (data) return data;
  throw invalid(error.issues.map(({ path, message }) => ({ field: fieldName(["filter", ...path]), message })));
}

function jsonOf(text: string): unknown {
  try {
    return parseJson(text);
  } catch (error) {
    throw invalid([{ field: "filter", message: `is not valid JSON: ${messageOf(error)}` }]);
  }
}
