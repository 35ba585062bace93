import { expect } from "vitest";
import type { StoredRequest } from "../../src/model/event.ts";
import { MINUTE_MS } from "../../src/runtime/time.ts";
import { decodePack } from "../../src/store/pack-format.ts";
import { sqlOn } from "./database.ts";
import type { FakeClock } from "./fake-clock.ts";
import type { Settings } from "./gateway.ts";

/** Moves the clock on until the packer has nothing left but this many loose requests. */
export async function packAll(settings: Settings, clock: FakeClock, looseLeft = 0) {
  const waiting = async () => {
    const rows = await sqlOn(settings, 'select id from requests union all select id from "removedRequests"');
    if (rows.length > looseLeft) clock.advance(MINUTE_MS / 4);
    return rows.length;
  };
  await expect.poll(waiting).toBe(looseLeft);
}

export async function packsIn(settings: Settings) {
  const packs = await sqlOn(settings, 'select * from packs order by "workspaceId", "lastId"');
  // PostgreSQL's client returns a bigint as text.
  return packs.map((pack) => ({ ...pack, count: Number(pack.count) }));
}

/** Flips one bit of a pack, as a failing disk would. */
export async function damage(settings: Settings, { id, content }: { id: string; content: Buffer }) {
  content[content.length >> 1] ^= 1;
  const literal = settings.databaseUrl ? `'\\x${content.toString("hex")}'` : `x'${content.toString("hex")}'`;
  await sqlOn(settings, `update packs set content = ${literal} where id = '${id}'`);
}

/** What the packs hold, whether or not its event is still there. */
export async function packedRequests(settings: Settings): Promise<StoredRequest[]> {
  const opened = await Promise.all((await packsIn(settings)).map((pack) => decodePack(pack, pack.content)));
  return opened.flatMap((requests) => [...requests.values()]);
}
