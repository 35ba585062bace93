// Servers that are not what the destination says they are. Each is a mock on loopback.
import { createServer } from "node:net";
import { expect, test } from "vitest";
import { listen, serveRaw } from "../support/egress.ts";
import { retrying, startSinkScene } from "./conformance/scene.ts";

const PASSWORD = "the-password";
const KINDS = [
  { type: "amqp", routingKey: "events" },
  { type: "redis", stream: "events" },
  { type: "nats", subject: "events" },
];

test.each(KINDS)("$type: another protocol on the port is a failed attempt that quotes nothing", async (kind) => {
  const { addRoute, gateway } = await startSinkScene();
  for (const answer of [
    `HTTP/1.1 400 ${PASSWORD}\r\n\r\n`,
    `-ERR unknown ${PASSWORD}\r\n`,
    "INFO {\r\n",
    "\0\0\0",
    "",
  ]) {
    const { port } = await listen(createServer((socket) => socket.end(answer).resume()));
    const { attempt } = await addRoute({ ...kind, url: `${kind.type}://me:${PASSWORD}@127.0.0.1:${port}` });
    const delivery = await attempt({});
    expect(delivery).toMatchObject(retrying(/handshake|does not speak|answered with an error/));
    expect(JSON.stringify([delivery, gateway.logs])).not.toContain(PASSWORD);
  }
});

test("a Redis server that redirects to itself is given up on", async () => {
  const server = await serveRaw((socket) => {
    socket.write("+PONG\r\n");
    socket.on("data", () => socket.write(`-MOVED 1 :${server.port}\r\n`));
  });
  const { addRoute } = await startSinkScene();
  const { attempt } = await addRoute({ type: "redis", url: `redis://127.0.0.1:${server.port}`, stream: "events" });
  expect(await attempt({})).toMatchObject(retrying("redirected the message more than 3 times"));
  expect(server.sockets).toHaveLength(4);
});
