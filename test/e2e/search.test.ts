import { gzipSync } from "node:zlib";
import { expect, test, vi } from "vitest";
import { githubSource } from "../support/github.ts";
import { sendMany, startScene } from "../support/scene.ts";
import { ADMIN_KEY } from "../support/settings.ts";
import { sendSpellings, spellingsOf } from "../support/spellings.ts";

test("events are found by filter, and by text in ids, headers and decoded bodies", async () => {
  const { api, clock, source } = await startScene();
  const other = await githubSource(api, { name: "other", verifier: null });
  const json = await source.send('{"action":"opened","name":"Zo\\u00eb 100%_(a+b)"}', { id: "delivery-1" });
  const zipped = await source.send(gzipSync('{"order":"ord_77"}'), { headers: { "content-encoding": "gzip" } });
  clock.advance(1000);
  const middle = new Date(clock.now()).toISOString();
  const form = await other.send("mail=a%40example.test", {
    headers: { "content-type": "application/x-www-form-urlencoded" },
  });
  const forged = await source.send({ order: "ord_77" }, { secret: "a forger's", headers: { "x-trace": "Trace-9" } });
  await Promise.all([form, forged].map(api.admitted));

  const queries: [Record<string, string>, string[]][] = [
    [{}, [forged, form, zipped, json]],
    [{ sourceId: other.id }, [form]],
    [{ sourceId: "other" }, [form]],
    [{ verificationState: "failed" }, [forged]],
    [{ verificationState: "verified" }, [zipped, json]],
    [{ verificationState: "unattempted" }, [form]],
    [{ outcome: "blocked" }, [forged]],
    [{ eventType: "issues.opened" }, [json]],
    [{ since: middle }, [forged, form]],
    [{ until: middle }, [zipped, json]],
    [{ q: zipped }, [zipped]],
    [{ q: "delivery-1" }, [json]],
    [{ q: "trace-9" }, [forged]],
    [{ q: "zoë 100%_(a+b)" }, [json]],
    [{ q: "a@example.test" }, [form]],
    [{ q: "ord_77" }, [forged, zipped]],
    [{ q: "ord_77", outcome: "accepted" }, [zipped]],
    [{ q: "ord.77" }, []],
    [{ q: "' or 1=1 --" }, []],
  ];
  for (const [query, expected] of queries) {
    const found = await api.all(`/events?${new URLSearchParams(query)}`);
    expect(
      found.map(({ id }) => id),
      JSON.stringify(query),
    ).toEqual(expected);
  }
});

test("a source's list has its pending events among the rest, and no other source's", async () => {
  const { api, gateway, source } = await startScene();
  const other = await githubSource(api, { name: "other" });
  const decided = await source.send({});
  await api.admitted(decided);
  vi.spyOn(gateway.services.store.intake, "admit").mockRejectedValue(new Error("not now"));
  await other.send({});
  const pending = await source.send({});

  const listed = async (query: string) =>
    (await api.get(`/events?sourceId=${source.id}${query}`)).data.map(({ id }: { id: string }) => id);
  expect(await listed("")).toEqual([pending, decided]);
  expect(await listed("&outcome=pending")).toEqual([pending]);
  expect(await listed("&outcome=accepted")).toEqual([decided]);
});

test("an event is found by the ids that a receiver logs", async () => {
  const { api, gateway, source } = await startScene();
  await source.send({ other: true });
  const id = await source.send({});
  const delivery = await api.delivery(id, "delivered");
  for (const q of [delivery.id, delivery.webhookId, id.toUpperCase()])
    expect(await api.all(`/events?q=${q}`), q).toMatchObject([{ id }]);
  expect(await api.all(`/events?q=${delivery.webhookId}&outcome=blocked`)).toEqual([]);
  await api.post("/workspaces", { name: "acme" });
  expect(await gateway.as(ADMIN_KEY, "acme").all(`/events?q=${delivery.webhookId}`)).toEqual([]);
});

test("pages of a list or a search neither skip nor repeat, while more events arrive", async () => {
  const { api, clock, source } = await startScene();
  const ids = await sendMany(source, 250, { tag: "needle" });
  await api.until("/usage", ({ acceptedEvents }) => acceptedEvents === 250);
  clock.advance(1);
  for (const path of ["/events?q=needle", `/events?until=${new Date(clock.now()).toISOString()}`]) {
    const seen: string[] = [];
    for (let cursor: string | null = ""; cursor !== null; await source.send({})) {
      const page: any = await api.get(`${path}&limit=60${cursor && `&cursor=${cursor}`}`);
      seen.push(...page.data.map(({ id }: any) => id));
      cursor = page.nextCursor;
    }
    expect(seen).toEqual(ids.toSorted().reverse());
  }
});

test("a search whose time is up says where to go on", async () => {
  const { api, gateway, source } = await startScene();
  const ids = (await sendMany(source, 3)).sort();
  const { workspace } = await api.get("/whoami");
  const { scan } = gateway.services.store.events;
  const filter = { workspaceId: workspace.id, outcomes: ["pending", "accepted"] as const };
  const wanted = { text: "absent", cursor: undefined, limit: 10, budgetMs: 0, maxDecodedBytes: 1000 };
  expect(await scan(filter, wanted)).toMatchObject({ events: [], cursor: ids[2] });
});

test("a value is found however it is escaped, composed or compressed", async () => {
  const { api } = await startScene();
  const { ingestUrl } = await api.get("/sources/starter");
  const names = await sendSpellings(ingestUrl, spellingsOf("Äda@shop.test"));
  await sendSpellings(ingestUrl, spellingsOf("Öda@shop.test"));

  for (const q of ["äda@shop.test", "Äda@shop.test".normalize("NFD")]) {
    const found = await api.all(`/events?${new URLSearchParams({ q })}`);
    expect(found.map(({ id }) => names.get(id)).reverse()).toEqual([...names.values()]);
  }
});

test("a search finds duplicates, by their text and by their id", async () => {
  const { api, source } = await startScene();
  const original = await source.send({ mail: "a@shop.test" }, { id: "one" });
  const duplicate = (await api.admitted(await source.send({ mail: "a@shop.test" }, { id: "one" }))).id;
  const found = async (query: string) => (await api.all(`/events?${query}`)).map(({ id }) => id);

  expect(await found("q=a%40shop.test")).toEqual([duplicate, original]);
  expect(await found(`q=${duplicate}`)).toEqual([duplicate]);
  expect(await found("q=a%40shop.test&outcome=accepted")).toEqual([original]);
  expect(await found("")).toEqual([original]);
});

test("no spelling of a credential in a body can be searched for", async () => {
  const { api } = await startScene();
  const secret = "sésame-open-1234";
  const verifier = { provider: "token", query: "key", secrets: [secret] };
  const { ingestUrl } = await api.post("/sources", { name: "guarded", verifier });
  const { "capital letters": _otherSecret, "decomposed Unicode": _same, ...spellings } = spellingsOf(secret);
  await sendSpellings(ingestUrl, spellings);
  const open = await sendSpellings(ingestUrl, { open: { body: '{"note":"sésame-opens"}' } });

  const found = await api.all(`/events?${new URLSearchParams({ q: "sésame-open" })}`);
  expect(found.map(({ id }) => id)).toEqual([...open.keys()]);
});

test("a credential with a plus sign is not found by what a form makes of it", async () => {
  const { api } = await startScene();
  const verifier = { provider: "token", query: "key", secrets: ["open+sesame-1234"] };
  const { ingestUrl } = await api.post("/sources", { name: "guarded", verifier });
  const headers = { "content-type": "application/x-www-form-urlencoded" };
  await sendSpellings(ingestUrl, { form: { headers, body: "token=open+sesame-1234&note=plain+words" } });

  expect(await api.all("/events?q=open%20sesame")).toEqual([]);
  expect(await api.all("/events?q=plain%20words")).toHaveLength(1);
});
