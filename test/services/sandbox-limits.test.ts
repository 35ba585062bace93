import { describe, expect, test } from "vitest";
import { sharedSetUp } from "../support/cleanup.ts";
import { githubSource } from "../support/github.ts";
import { holdRequests, sendMany } from "../support/scene.ts";
import { ADMIN_KEY } from "../support/settings.ts";
import { startShapingScene, transformOf } from "../support/shaping.ts";

const SLOW_BUILT_IN = "new Array(2 ** 32 - 1).indexOf(1)";

describe("code past a limit", () => {
  const scene = sharedSetUp(() => startShapingScene({ realTime: true, settings: { maxBodyBytes: "1048576" } }));

  test.each([
    ["a loop", "\nconst spin = () => { for (;;); };\nspin()", /more than 1 second, and was stopped near line 2/],
    ["a loop that catches", "for (;;) try { for (;;); } catch {}", /more than 1 second/],
    [
      "an endless chain of promises",
      "const again = () => Promise.resolve().then(again); return again()",
      /more than 1 second/,
    ],
    ["a backtracking pattern", "/(a+)+$/.test('a'.repeat(50) + 'b')", /more than 1 second/],
    ["a slow built-in", SLOW_BUILT_IN, /more than 1 second, in a built-in/],
    ["one huge allocation", "\nnew ArrayBuffer(1e9)", /more than 128 MiB of memory at line 2/],
    // On a busy machine, filling the memory can take longer than the time limit.
    [
      "many allocations",
      "const all = []; for (;;) all.push(new Uint8Array(3e7))",
      /128 MiB of memory|more than 1 second/,
    ],
    ["deep recursion", "\nconst down = () => down() + 1; down()", /recursed too deeply at line 2/],
    ["deep nesting", "JSON.parse('['.repeat(1e5))", /recursed too deeply/],
    ["a huge result", "return { body: 'x'.repeat(2e6) }", /a body of more than 1048576 bytes/],
    ["a result that is huge only as bytes", "return { body: '€'.repeat(4e5) }", /a body of more than 1048576 bytes/],
  ])("%s blocks its own delivery, and not the next", async (_name, code, cause) => {
    const { post } = await scene().openSource(
      transformOf(`if (request.body.fine) return { body: [1] }; ${code}; return request`),
    );
    const [failed, next] = await Promise.all([post({}), post({ fine: true })]);
    expect(failed).toMatchObject({ status: "blocked", lastError: expect.stringMatching(cause), sent: undefined });
    expect(next.sent.text).toBe("[1]");
  });
});

test("a workspace whose code hangs holds up no other workspace, no sibling route, and no shutdown", async () => {
  const settings = { egressAllow: "127.0.0.1,acme=127.0.0.1" };
  const scene = await startShapingScene({
    realTime: true,
    settings,
    destination: { maxConcurrency: 100, ...transformOf(SLOW_BUILT_IN) },
  });
  const { api, gateway, source, destination, receiver } = scene;
  await api.post("/workspaces", { name: "acme" });
  const acme = gateway.as(ADMIN_KEY, "acme");
  const quiet = await githubSource(acme);
  await quiet.addDestination(receiver.url, transformOf("return { body: [request.body.n] }"));
  const sibling = await scene.openSource(transformOf("return { body: [] }"));

  // These would take 150 seconds. The other work must not wait for even a fifth of them.
  await sendMany(source, 100);
  for (let n = 0; n < 25; n++) await acme.delivery(await quiet.send({ n }), "delivered");
  expect((await sibling.post({})).status).toBe("delivered");
  await gateway.restart();
  const { backlog } = await api.get(`/destinations/${destination.id}`);
  expect(backlog.blocked).toBeLessThan(20);
  expect(backlog.blocked + backlog.queued).toBe(100);
});

test("large results are held only up to the workspace's budget, and all arrive", async () => {
  const held = holdRequests();
  const destination = {
    maxConcurrency: 100,
    timeoutMs: 30_000,
    ...transformOf("return { body: 'x'.repeat(2 ** 20) }"),
  };
  const scene = await startShapingScene({ respond: held.respond, destination });
  await sendMany(scene.source, 80);
  // 64 MiB hold 73 results of 1 MiB, since the first 128 KiB of each are not counted.
  await expect.poll(() => held.count).toBeGreaterThanOrEqual(73);
  // Another route goes on meanwhile.
  const small = (await scene.openSource(transformOf("return null"))).post({});
  expect([(await small).status, held.count]).toEqual(["skipped", 73]);
  scene.receiver.respond = () => 200;
  held.release();
  await scene.receiver.received(80);
});
