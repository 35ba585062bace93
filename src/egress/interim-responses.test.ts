import type { Socket } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import { expect, test } from "vitest";
import { makeClient, serve, serveRaw } from "../../test/support/egress.ts";

const INTERIM = [
  "HTTP/1.1 100 Continue\r\n\r\n",
  "HTTP/1.0 100\r\nContent-Length: 0\r\n\r\n\r\n",
  "HTTP/1.1 100 Continue\n\n",
  "HTTP/1.1 102 Processing\r\n\r\n",
  "HTTP/1.1 103 Early Hints\r\nLink: </a.css>\r\nRetry-After: 9\r\n\r\n",
  "HTTP/1.1 199 Unknown\r\n\r\n",
];
const BODY = `${INTERIM[0]}\xff`;
const FINAL = `HTTP/1.1 201 Created\r\ncontent-length: ${BODY.length}\r\n\r\n${BODY}`;

test("any run of 1xx responses, in any pieces, is skipped, and the connection is kept", async () => {
  let pieces: string[] = [];
  const answer = async (socket: Socket) => {
    for (const piece of pieces) await sleep(1, socket.write(piece, "latin1"));
  };
  const { origin, sockets } = await serve(({ socket }) => answer(socket.setNoDelay()));
  const { send } = makeClient("127.0.0.1");
  const cuts = fc.array(fc.nat(120), { maxLength: 6 });
  const property = fc.asyncProperty(
    fc.array(fc.constantFrom(...INTERIM), { maxLength: 3 }),
    cuts,
    async (heads, at) => {
      const text = heads.join("") + FINAL;
      pieces = [0, ...at.toSorted((a, b) => a - b)].map((start, n, all) => text.slice(start, all[n + 1]));
      const body = Buffer.from(BODY, "latin1");
      expect(await send(origin)).toEqual({
        kind: "response",
        statusCode: 201,
        headers: expect.any(Object),
        body,
        truncated: false,
      });
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 80 });
  expect(sockets).toHaveLength(1);
});

test("a receiver that says 100 and hangs up is not sent the request again", async () => {
  let requests = 0;
  const { origin } = await serve(({ socket }, response) => (requests++ ? socket.end(INTERIM[0]) : response.end()));
  const { send } = makeClient("127.0.0.1");
  await send(origin);
  expect((await send(origin)).message).toContain("closed without an answer");
  expect(requests).toBe(2);
});

test.each([
  [INTERIM[0].repeat(10_000), "no final status"],
  ["HTTP/1.1 101 Switching Protocols\r\nconnection: upgrade\r\nupgrade: websocket\r\n\r\n", "switch of protocols"],
])("a 1xx without a final response fails with its cause (%#)", async (bytes, cause) => {
  const { origin } = await serveRaw((socket) => socket.write(bytes));
  expect((await makeClient("127.0.0.1").send(origin)).message).toContain(cause);
});
