import { expect, test, vi } from "vitest";
import { githubSource } from "../support/github.ts";
import { packAll } from "../support/packs.ts";
import { sendInOrder, startScene, times } from "../support/scene.ts";
import { sendSpellings, spellingsOf } from "../support/spellings.ts";

/** A gateway whose first page scans only one event, as if there were a great many. `scanned` counts the scan's calls. */
async function startLargeStore() {
  const scene = await startScene();
  const { events } = scene.gateway.services.store;
  const { scan } = events;
  const scanned = vi.spyOn(events, "scan").mockImplementation(async (filter, wanted, maxEvents = Infinity) => {
    if (maxEvents === Infinity) return scan(filter, wanted);
    return { ...(await scan(filter, wanted, 1)), examined: maxEvents };
  });
  const pack = async () => {
    await scene.api.admitted(await scene.source.send({ newest: true }));
    await packAll(scene.gateway.settings, scene.clock);
  };
  const idsFor = async (query: Record<string, string>) =>
    (await scene.api.get(`/events?${new URLSearchParams(query)}`)).data.map(({ id }: any) => id);
  return { ...scene, scanned, pack, idsFor };
}

test("an id or an address is found by the filters, under the list's other filters, with no scan", async () => {
  const { api, clock, source, scanned, pack, idsFor } = await startLargeStore();
  const other = await githubSource(api);
  const first = await source.send({ order: "ord_9f3A", mail: "Ann.Lee@shop.test" }, { id: "delivery-1" });
  clock.advance(1000);
  const middle = new Date(clock.now()).toISOString();
  const second = await other.send({ text: "“ann.lee@shop.test”, again", filler: "x".repeat(300_000) });
  await pack();

  const queries: [Record<string, string>, string[]][] = [
    [{ q: "ord_9f3a" }, [first]],
    [{ q: "delivery-1" }, [first]],
    [{ q: "ann.lee@shop.test" }, [second, first]],
    [{ q: "ann.lee@shop.test", sourceId: source.id }, [first]],
    [{ q: "ann.lee@shop.test", since: middle }, [second]],
  ];
  for (const [query, expected] of queries) {
    scanned.mockClear();
    expect(await idsFor(query), query.q).toEqual(expected);
    expect(scanned).toHaveBeenCalledTimes(1);
  }
});

test("the filters see through escapes, charsets and compression", async () => {
  const { api, pack, idsFor } = await startLargeStore();
  const { ingestUrl } = await api.get("/sources/starter");
  const names = await sendSpellings(ingestUrl, spellingsOf("Äda@shop.test"));
  await pack();
  expect((await idsFor({ q: "äda@shop.test" })).map((id: string) => names.get(id)).reverse()).toEqual([
    ...names.values(),
  ]);
});

test("pages return whole-word matches first, and then every other match, each once", async () => {
  const { api, source, pack } = await startLargeStore();
  const ids = await sendInOrder(
    source,
    times(9, (n) => ({ order: n < 4 ? "ord_1042" : "ord_10425", filler: n === 4 ? "x".repeat(300_000) : "" })),
  );
  await pack();

  for (const limit of [1, 3, 50]) {
    const found: string[] = [];
    for (let cursor = ""; cursor !== null; ) {
      const page = await api.get(`/events?q=ord_1042&limit=${limit}${cursor && `&cursor=${cursor}`}`);
      found.push(...page.data.map(({ id }: any) => id));
      cursor = page.nextCursor;
    }
    expect(found).toEqual([...ids.slice(0, 4).reverse(), ...ids.slice(4).reverse()]);
  }
  expect(await api.all("/events?q=rd_104")).toHaveLength(9);
});

test("the filters do not reveal a credential in a body", async () => {
  const { api, pack } = await startLargeStore();
  const verifier = { provider: "token", query: "key", secrets: ["opensesame1234"] };
  const { ingestUrl } = await api.post("/sources", { name: "guarded", verifier });
  await sendSpellings(ingestUrl, { secret: { body: '{"token":"opensesame1234","note":"plain"}' } });
  await pack();
  expect(await api.all("/events?q=opensesame1234")).toEqual([]);
  expect(await api.all("/events?q=plain")).toHaveLength(1);
});
