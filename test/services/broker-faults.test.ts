// Servers that are not what the destination says they are. Each is a mock on loopback.
import { createServer, type Socket } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished, test, vi } from "vitest";
import { listen, serveRaw } from "../support/egress.ts";
import { times } from "../support/scene.ts";
import { DELIVERED, retrying, startSinkScene } from "./conformance/scene.ts";
import { amqp, amqpServer, natsServer } from "./servers/scripted-brokers.ts";

const PASSWORD = "the-password";
const KINDS = [
  { type: "amqp", routingKey: "events" },
  { type: "redis", stream: "events" },
  { type: "nats", subject: "events" },
];
const [AMQP, REDIS, NATS] = KINDS;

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
    expect(delivery).toMatchObject(retrying(/handshake|does not speak|does not allow|answered with an error/));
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

/** Runs one attempt against the mock, and waits until Hookhold has closed the connection. */
async function attemptAt(kind: (typeof KINDS)[number], serve: (socket: Socket) => void) {
  const server = await listen(createServer(serve));
  const { addRoute } = await startSinkScene();
  const { attempt } = await addRoute({ ...kind, url: `${kind.type}://127.0.0.1:${server.port}` });
  const delivery = await attempt({});
  await expect.poll(server.openCount).toBe(0);
  return delivery;
}

const MEBIBYTE = Buffer.alloc(1024 * 1024, "x");
const UNEXPECTED = /the broker sent (more than|something that)/;

test.each([
  ["two answers to one command", "+PONG\r\n$-1\r\n"],
  ["a subscription's notice", ">3\r\n$9\r\nsubscribe\r\n$1\r\na\r\n:1\r\n*0\r\n"],
  ["a huge array", "*30000000\r\n"],
  ["an endless string", `$999999999\r\n${MEBIBYTE}`],
])("redis: %s ends the connection, and not the process", async (_what, answer) => {
  const delivery = await attemptAt(REDIS, (socket) => socket.once("data", () => socket.write(answer)));
  expect(delivery).toMatchObject(retrying(UNEXPECTED));
});

test("redis: answers that arrive a byte at a time are read whole", async () => {
  const answers = ["+PONG\r\n", "$3\r\n1-0\r\n"];
  const server = await listen(
    createServer({ noDelay: true }, (socket) =>
      socket.on("data", async (command) => {
        if (!command.includes("\r\nPING\r\n") && !command.includes("\r\nXADD\r\n")) return;
        for (const byte of answers.shift() ?? "") await sleep(1, socket.write(byte));
      }),
    ),
  );
  const { addRoute } = await startSinkScene();
  const { attempt } = await addRoute({ ...REDIS, url: `redis://127.0.0.1:${server.port}` });
  expect(await attempt({})).toMatchObject(DELIVERED);
});

test.each([
  ["an endless message", `MSG a 1 60000000\r\n${MEBIBYTE}`, UNEXPECTED],
  ["a flood of pings", "PING\r\n".repeat(100_000), UNEXPECTED],
  ["a line that is not NATS", `WHAT ${PASSWORD}\r\n`, /closed/],
])("nats: %s ends the connection, and is not printed", async (_what, answer, cause) => {
  const log = vi.spyOn(console, "log");
  onTestFinished(() => log.mockRestore());
  const delivery = await attemptAt(NATS, (socket) => natsServer(socket, answer));
  expect(delivery).toMatchObject(retrying(cause));
  expect(log).not.toHaveBeenCalled();
});

test.each([
  ["a stray frame at the end of the handshake", { afterOpen: amqp.ack(1, 9) }, /handshake/],
  ["a confirm of a message that was never sent", { answer: amqp.ack(20_000_000) }, UNEXPECTED],
  ["a return without the message's id", { answer: Buffer.concat([amqp.returned(0), amqp.ack(1)]) }, UNEXPECTED],
  ["a confirm in the middle of a return", { answer: Buffer.concat([amqp.returned(1), amqp.ack(1)]) }, UNEXPECTED],
  ["an endless return", { answer: Buffer.concat([amqp.returned(2 ** 40), ...times(256, amqp.body)]) }, UNEXPECTED],
])("amqp: %s ends the connection, and delivers nothing", async (_what, script, cause) => {
  expect(await attemptAt(AMQP, (socket) => amqpServer(socket, script))).toMatchObject(retrying(cause));
});
