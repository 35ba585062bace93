// A source's `respondWith` names a destination that the same file may create, so it is planned after the destinations.
import { isDeepStrictEqual } from "node:util";
import type { RespondWith } from "../../model/handler-answer.ts";
import type { Destination, Source } from "../../model/settings.ts";
import { mapInSlices } from "../../runtime/time-slices.ts";
import { answeredBy } from "../sources/respond-with.ts";
import { finder } from "./plan-routes.ts";
import { type Planner, refuse } from "./planner.ts";
import type { Change, SourceEntry } from "./schemas.ts";

/** `sources` starts with the source of each entry, in order. */
export async function planRespondWith(
  planner: Planner,
  entries: SourceEntry[],
  sources: Source[],
  destinations: Destination[],
): Promise<void> {
  const { context, draft, changes } = planner;
  const findDestination = finder(planner, "destination", destinations);
  const names = new Map(destinations.map(({ id, name }): [string, string] => [id, name]));
  const changesByEntry = new Map(changes.map((change) => [change.entry, change]));
  // A plan shows names, because a new destination has another id in each run.
  const shown = (respondWith: RespondWith): unknown =>
    asEntry(respondWith, (id) => names.get(id) ?? context.catalog.get("destination", id)?.name);

  function wanted({ respondWith = "auto" }: SourceEntry, stored: RespondWith): RespondWith {
    if (typeof respondWith !== "object") return respondWith;
    const [reference, other] = [respondWith.destination, respondWith.destinationId].filter((one) => one !== undefined);
    if (reference === undefined || other !== undefined) refuse("", "expected one destination, by its name");
    // An export gives an archived destination's id, and applying an export must change nothing.
    const isStored = typeof stored === "object" && stored.destinationId === reference;
    const destination = isStored
      ? context.catalog.require("destination", stored.destinationId)
      : findDestination(reference);
    return answeredBy(destination, respondWith.timeoutMs, "destination");
  }

  await mapInSlices(entries, (entry, at) => {
    planner.within(`sources[${at}].respondWith`, () => {
      const source = sources[at] as Source;
      const respondWith = wanted(entry, source.respondWith);
      if (isDeepStrictEqual(respondWith, source.respondWith)) return;
      draft.put("source", { ...source, respondWith });
      const { id, name } = source;
      const earlier = changesByEntry.get(`sources[${at}]`);
      const change: Change = earlier ?? {
        action: "update",
        kind: "source",
        name,
        id,
        entry: `sources[${at}]`,
        fields: [],
      };
      change.fields.push({
        field: "respondWith",
        hidden: false,
        from: shown(source.respondWith),
        to: shown(respondWith),
      });
      if (!earlier) changes.push(change);
    });
  });
}

/** `respondWith` as a config file has it. */
export function asEntry(
  respondWith: RespondWith,
  referenceTo: (id: string) => string | undefined,
): SourceEntry["respondWith"] {
  if (typeof respondWith !== "object") return respondWith;
  const { destinationId, ...rest } = respondWith;
  return { destination: referenceTo(destinationId) ?? destinationId, ...rest };
}
