import { OUTCOMES } from "../../model/event.ts";
import type { Source } from "../../model/settings.ts";
import { viewOf } from "../../model/stored-request.ts";
import { guessProvider } from "../../providers/index.ts";
import type { Context } from "../operation.ts";

const EVENTS_LOOKED_AT = 5;
const MAX_EVENT_BYTES = 256 * 1024;

/** The provider that the latest traffic of a source without a verifier seems to come from. */
export async function looksLike({ store, bodies, maxBodyBytes }: Context, source: Source): Promise<string | null> {
  if (source.verifier) return null;
  const filter = { workspaceId: source.workspaceId, sourceIds: [source.id], outcomes: OUTCOMES };
  const latest = await store.events.list(filter, { order: "desc", cursor: undefined, limit: EVENTS_LOOKED_AT });
  const ids = latest.filter(({ sizeBytes }) => sizeBytes <= MAX_EVENT_BYTES).map(({ id }) => id);
  if (ids.length === 0) return null;
  const requests = await store.events.requests(ids, { skipsDamaged: true });
  for (const stored of ids.flatMap((id) => requests.get(id) ?? [])) {
    const job = { workspaceId: source.workspaceId, ownerId: source.id, request: viewOf(stored, maxBodyBytes) };
    const provider = await bodies.glance(job, guessProvider);
    if (provider) return provider;
  }
  return null;
}
