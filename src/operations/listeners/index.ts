// The server's side of `hookhold listen` and `hookhold events replay --forward`.

import { z } from "zod";
import { anchored } from "../../feed/anchor.ts";
import { type Bookmark, moveTo, recall } from "../../feed/bookmark.ts";
import { writeCursor } from "../../feed/cursor.ts";
import { startOfFeed } from "../../feed/start.ts";
import { namesOf } from "../../identity/names.ts";
import { type Source, START_POINTS } from "../../model/settings.ts";
import { findRequest } from "../events/body.ts";
import { find, findEvent } from "../find.ts";
import { type Context, operation } from "../operation.ts";
import { conflict } from "../problem.ts";
import { idOf, idOrNameOf, nameSchema, timeInput } from "../schemas.ts";
import { consume, waitInput, waitOutput } from "../triggers/consume.ts";
import { filterInput, filterOf } from "./filter.ts";
import { presentRelayed, relayedEventSchema, signingFor, signingSchema } from "./present.ts";
import { findRouteFrom, shape } from "./shape.ts";

const BYTES_AT_ONCE = 4 * 1024 * 1024;

const developer = nameSchema.describe(
  "The developer's name. Each pair of API key and developer has its own stable signing secrets.",
);
const listener = {
  sourceId: idOrNameOf("source"),
  name: nameSchema.describe("The listener's name. Its position is stored under the API key and this name."),
  developer,
};

function bookmarkOf({ caller }: Context, { id, workspaceId }: Source, name: string): Bookmark {
  return { ownerId: id, workspaceId, name: `listener ${namesOf(caller).ownerId} ${name}` };
}

export const listeners = {
  start: operation({
    summary: "Start a listener, and get its cursor and signing secrets",
    description: "Without since, a new listener begins now, and a known one where it stopped.",
    method: "POST",
    path: "/sources/{sourceId}/listeners",
    scopes: ["consume"],
    bySource: true,
    input: z.strictObject({
      ...listener,
      since: z
        .union([z.enum(START_POINTS), timeInput], "expected now, oldest or an RFC 3339 time")
        .optional()
        .describe("now, oldest or an RFC 3339 time."),
      route: nameSchema.optional().describe("Looks up a route of this source, by its id or its destination's name."),
    }),
    output: z.object({
      sourceId: z.string(),
      sourceName: z.string(),
      routeId: z.string().nullable(),
      cursor: z.string(),
      backlog: z.int().describe("How many accepted events come after the cursor."),
      signing: signingSchema,
    }),
    async run(context, { sourceId, name, developer, since, route }) {
      const { store, sealer } = context;
      const source = find(context, "source", sourceId);
      const routeId = route === undefined ? null : findRouteFrom(context, source, route).id;
      const bookmark = bookmarkOf(context, source, name);
      const recalled = since === undefined ? await recall(store, bookmark) : undefined;
      const place = recalled ?? (await startOfFeed(store, source.id, since ?? "now"));
      // The position is stored now, so that a listener which stops before its first event still misses none.
      if (!recalled) await moveTo(store, bookmark, place);
      const { epoch, head } = await store.feed.state(source.id);
      return {
        sourceId: source.id,
        sourceName: source.name,
        routeId,
        cursor: writeCursor(sealer, source.id, { ...(await anchored(store, source.id, place)), epoch }),
        backlog: head - place.position,
        signing: signingFor(context, source, developer),
      };
    },
  }),

  wait: operation({
    summary: "Wait for a listener's next events, with their whole requests",
    method: "GET",
    path: "/sources/{sourceId}/listeners/wait",
    scopes: ["consume"],
    bySource: true,
    input: z.strictObject({
      ...listener,
      ...waitInput,
      ...filterInput,
    }),
    output: z.object({
      events: z.array(relayedEventSchema.extend({ cursor: z.string() })),
      ...waitOutput,
      signing: signingSchema,
    }),
    async run(context, { sourceId, name, developer, eventTypes, excludeEventTypes, filter, ...input }) {
      const source = find(context, "source", sourceId);
      const page = await consume(
        context,
        {
          noun: "source",
          bookmark: bookmarkOf(context, source, name),
          sourceId: source.id,
          filter: filterOf({ eventTypes, excludeEventTypes, filter }),
          maxBytes: BYTES_AT_ONCE,
          present: async (found, cursor) => ({ ...(await presentRelayed(context, found)), cursor }),
        },
        input,
      );
      // The verifier may have changed during the wait.
      return { ...page, signing: signingFor(context, context.catalog.require("source", source.id), developer) };
    },
  }),

  shape,

  event: operation({
    summary: "Get one accepted event as a listener would",
    method: "GET",
    path: "/listeners/events/{id}",
    scopes: ["consume"],
    bySource: true,
    input: z.strictObject({ id: idOf("event"), developer }),
    output: z.object({ event: relayedEventSchema, signing: signingSchema }),
    async run(context, { id, developer }) {
      const event = await findEvent(context, id);
      if (event.outcome !== "accepted") {
        throw conflict("event_not_accepted", `Only an accepted event is forwarded, and this one is ${event.outcome}.`);
      }
      return {
        event: await presentRelayed(context, await findRequest(context, id)),
        signing: signingFor(context, context.catalog.require("source", event.sourceId), developer),
      };
    },
  }),
};
