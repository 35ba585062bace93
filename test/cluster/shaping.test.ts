import { expect, test } from "vitest";
import { joinNode } from "../support/cluster.ts";
import { startTestGateway } from "../support/gateway.ts";
import { githubSource } from "../support/github.ts";
import { startReceiver } from "../support/receiver.ts";
import { transformOf } from "../support/shaping.ts";

test("the node that takes over shapes with settings made elsewhere, and blocks what a deleted route left", async () => {
  const first = await startTestGateway();
  const second = await joinNode(first);
  const receiver = await startReceiver();
  const source = await githubSource(first.api);
  const kept = await source.addDestination(receiver.url, { paused: true });
  const orphaned = await source.addDestination(receiver.url, { paused: true, redact: ["body.email"] });
  await first.api.admitted(await source.send({ id: 1, email: "ann" }));
  await first.api.patch(
    `/routes/${kept.routes[0].id}`,
    transformOf("return { body: [request.body.id, context.env.A] }", { A: "a" }),
  );
  await first.api.delete(`/routes/${orphaned.routes[0].id}`);
  await first.stop();

  for (const { id } of [kept, orphaned]) await second.api.patch(`/destinations/${id}`, { paused: false });
  await second.api.until(`/destinations/${orphaned.id}`, ({ backlog }) => backlog.blocked === 1);
  expect((await receiver.received(1)).map(({ text }) => text)).toEqual(['[1,"a"]']);
});
