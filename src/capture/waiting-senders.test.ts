import { EventEmitter } from "node:events";
import { expect, test } from "vitest";
import { WaitingSenders } from "./waiting-senders.ts";

test("answers that nobody reads hold no more memory than the slots stand for", async () => {
  const senders = new WaitingSenders({ record: () => {} });
  const body = Buffer.alloc(256 * 1024);
  const result = Promise.resolve({ destinationId: "d", answer: { status: 200, body } });
  const common = { source: { id: "s", workspaceId: "w" }, requestBytes: 1, waitMs: 30_000, result };
  const responses = Array.from({ length: 2048 }, () =>
    Object.assign(new EventEmitter(), { req: { socket: { writable: true } } }),
  );
  const replies = await Promise.all(
    responses.map((response) => senders.hold({ ...common, response, startedAtMs: performance.now() } as any)),
  );
  for (const response of responses) response.emit("close");
  const heldBytes = replies.filter(Boolean).length * body.length;
  expect(heldBytes).toBeGreaterThan(0);
  expect(heldBytes).toBeLessThanOrEqual(2048 * 32 * 1024);
});
