// What the operate scope may do with `sources.update` and `destinations.update`.
import { find } from "./find.ts";
import type { Operation } from "./operation.ts";
import { Problem } from "./problem.ts";
import { visibleRoutesTo } from "./visibility.ts";

type AlsoWith = NonNullable<Operation["alsoWith"]>;

function onlyPauses({ id: _id, paused, ...others }: Record<string, unknown>): boolean {
  return paused !== undefined && Object.keys(others).length === 0;
}

export const pausingSource: AlsoWith = { scope: "operate", to: "pause or resume it", when: onlyPauses };

export const pausingDestination: AlsoWith = {
  ...pausingSource,
  when(input, context) {
    if (!onlyPauses(input)) return false;
    const { id } = find(context, "destination", String(input.id));
    if (visibleRoutesTo(context, id).length === context.catalog.routesTo(id).length) return true;
    throw new Problem(403, "forbidden", "The destination also gets events from sources that are not yours.");
  },
};
