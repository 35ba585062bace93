import type { EventId } from "../model/ids.ts";
import { DamagedPackError } from "../store/errors.ts";
import type { RemovedRequest } from "../store/schema.ts";
import type { Store } from "../store/store.ts";

export type PackStore = Pick<Store, "packs">;

/** Rewrites or drops the pack that may hold a removed request. Returns false if another change got there first. */
export async function purgeOne({ packs }: PackStore, { workspaceId, id }: RemovedRequest): Promise<boolean> {
  return packs.commit(await packs.prepareRemoval(workspaceId, id));
}

/**
 * Resolves once no pack holds the requests of these erased events. If this is cut short, the packer finishes it. A
 * damaged pack cannot be rewritten, so it is passed over, and the result has its error.
 */
export async function purge(store: PackStore, ids: EventId[]): Promise<DamagedPackError | undefined> {
  let damage: DamagedPackError | undefined;
  for (let left = await store.packs.removedAmong(ids); left[0]; ) {
    try {
      await purgeOne(store, left[0]);
    } catch (error) {
      if (!(error instanceof DamagedPackError)) throw error;
      damage = error;
      left.shift();
    }
    left = await store.packs.removedAmong(left.map(({ id }) => id));
  }
  return damage;
}
