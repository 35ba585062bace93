import { expect, test } from "vitest";
import { startScene } from "../support/scene.ts";

test("a route, a trigger, a job and a listener take the same events under any and excludeEventTypes", async () => {
  const filter = {
    excludeEventTypes: ["issues.closed"],
    any: [{ match: { "body.title": { contains: "urgent" } } }, { match: { "body.email": { suffix: "@example.com" } } }],
  };
  const { api, source } = await startScene({ realTime: true, destination: { filter } });
  const trigger = await api.post("/triggers", { sourceId: source.id, name: "triage", filter });
  const listener = { name: "laptop", developer: "dev" };
  await api.post(`/sources/${source.id}/listeners`, listener);
  const ids = [
    await source.send({ action: "closed", title: "urgent" }),
    await source.send({ action: "opened", title: "private" }),
    await source.send({ action: "opened", title: "very urgent" }),
    await source.send({ action: "opened", email: "a@example.com" }),
  ];
  await api.until("/deliveries", ({ data }) => data.length === 2);

  const reasons = await Promise.all(ids.map(async (id) => (await api.get(`/events/${id}`)).routes[0].reason));
  expect(reasons).toEqual([
    `the event's type matches "issues.closed", which is excluded`,
    'no filter under "any" holds: (1) body.title does not contain "urgent"; (2) body.email is missing',
    null,
    null,
  ]);
  const wait = (text: string) =>
    `/sources/${source.id}/listeners/wait?${new URLSearchParams({ ...listener, filter: text })}`;
  for (const path of [`/triggers/${trigger.id}/wait`, wait(JSON.stringify(filter))]) {
    expect((await api.get(path)).events.map(({ id }) => id)).toEqual(ids.slice(2));
  }
  await expect(api.get(wait('{"any":[{}]}'))).rejects.toThrow("filter.any[0]");
  const job = await api.post("/jobs", { action: "erase", filter, dryRun: true });
  expect((await api.until(`/jobs/${job.id}`, ({ status }) => status !== "running")).affected).toBe(2);
});
