import { randomUUID } from "node:crypto";
import { type Channel, connect, type GetMessage } from "amqplib";
import { describe, expect, test } from "vitest";
import { send } from "../support/api.ts";
import { onCleanup, sharedSetUp } from "../support/cleanup.ts";
import { githubRequest } from "../support/github.ts";
import { sendInOrder, times } from "../support/scene.ts";
import { blocked, DELIVERED, retrying, startSinkScene } from "./conformance/scene.ts";
import { conformance } from "./conformance/suite.ts";
import { CLIENT_NAME, makeCertificates, tlsConformance } from "./conformance/tls.ts";
import { findRabbit, startRabbit } from "./servers/rabbitmq.ts";

const PASSWORD = "p@ss/w:rd";
const VHOST = "shop/eu";
const FRAME_BYTES = 8192;

describe.skipIf(!findRabbit() && !process.env.CI)("RabbitMQ", () => {
  const server = sharedSetUp(async () => {
    const certificates = makeCertificates();
    const definitions = {
      users: [CLIENT_NAME, "reader"].map((name) => ({ name, password: PASSWORD, tags: "" })),
      vhosts: [{ name: VHOST }],
      permissions: [
        { user: CLIENT_NAME, vhost: VHOST, configure: ".*", write: ".*", read: ".*" },
        { user: "reader", vhost: VHOST, configure: "", write: "", read: ".*" },
      ],
    };
    const config = ["max_message_size = 50000", `frame_max = ${FRAME_BYTES}`];
    const rabbit = await startRabbit({ config, definitions, tls: certificates.server });
    onCleanup(rabbit.close);
    return { ...rabbit, certificates };
  });
  const urlOf = (port = server().port, user = CLIENT_NAME) =>
    `amqp://${user}:${encodeURIComponent(PASSWORD)}@127.0.0.1:${port}/${encodeURIComponent(VHOST)}`;

  /** Each use has its own connection, because a test restarts the server. */
  async function manage<Result>(work: (channel: Channel) => Promise<Result>) {
    const connection = await connect(urlOf(), { noDelay: true });
    try {
      return await work(await connection.createChannel());
    } finally {
      await connection.close();
    }
  }

  async function newQueue(queueArguments: object = {}) {
    const queue = randomUUID();
    const routingKey = `webhooks.${queue} é`;
    await manage(async (channel) => {
      await channel.assertQueue(queue, { durable: true, arguments: queueArguments });
      await channel.bindQueue(queue, "amq.direct", routingKey);
    });
    /** Nothing is acknowledged, so the messages return to the queue in their order. */
    const peek = () =>
      manage(async (channel) => {
        const messages: GetMessage[] = [];
        for (let next = await channel.get(queue); next; next = await channel.get(queue)) messages.push(next);
        channel.nackAll(true);
        await channel.checkQueue(queue);
        return messages;
      });
    const settings = (port?: number) => ({ type: "amqp", url: urlOf(port), exchange: "amq.direct", routingKey });
    return { queue, routingKey, peek, settings };
  }

  conformance(() => ({
    ...server(),
    oversizeBytes: 50_000,
    reservedHeader: "cc",
    async newTarget() {
      const { settings, peek } = await newQueue();
      return {
        settings,
        wrongCredentials: {
          settings: { auth: { type: "basic", username: CLIENT_NAME, password: "a guess" } },
          error: /refused the user name or password/,
        },
        read: async () =>
          (await peek()).map(({ content, properties: { headers = {} } }) => {
            return { eventId: headers["x-relay-event-id"], body: content, headers };
          }),
      };
    },
  }));

  // The destination has no password, so the certificate is also its login.
  tlsConformance(async () => {
    const { settings, peek } = await newQueue();
    const url = `amqps://broker.test:${server().tlsPort}/${encodeURIComponent(VHOST)}`;
    return {
      settings: { ...settings(), url, tls: server().certificates.client },
      count: async () => (await peek()).length,
    };
  });

  test("without an exchange it goes to the named queue, persistent, with its id and type as properties", async () => {
    const { addRoute } = await startSinkScene();
    const { queue, peek } = await newQueue({ "x-queue-type": "quorum" });
    const { attempt } = await addRoute({ type: "amqp", url: urlOf(), routingKey: queue });
    const { webhookId } = await attempt({});
    expect(await peek()).toMatchObject([
      { properties: { deliveryMode: 2, messageId: webhookId, contentType: "application/json" } },
    ]);
  });

  test("each failure names its cause", async () => {
    const { addRoute } = await startSinkScene();
    const { settings, peek } = await newQueue();
    const full = await newQueue({ "x-max-length": 0, "x-overflow": "reject-publish" });
    for (const [changes, cause] of [
      [{ routingKey: "unbound" }, 'no queue is bound to the exchange "amq.direct" for the routing key "unbound"'],
      [{ exchange: "", routingKey: "absent" }, 'there is no queue named "absent"'],
      [{ exchange: "absent" }, 'the exchange "absent" does not exist'],
      [{ url: urlOf(server().port, "reader") }, 'the user may not publish to the exchange "amq.direct"'],
      [{ url: `${urlOf()}-absent` }, "the URL's virtual host: it does not exist"],
      [{ url: `amqp://127.0.0.1:${server().port}` }, "wants a user name and password"],
      [{ url: urlOf(server().tlsPort) }, "whether it needs TLS"],
      [{ routingKey: full.routingKey }, "a queue is full"],
    ] as const) {
      const { attempt } = await addRoute({ ...settings(), ...changes });
      expect(await attempt({})).toMatchObject(retrying(cause));
    }
    expect(await peek()).toEqual([]);
  });

  test("no message of a pipelined batch is recorded as delivered if it was returned", async () => {
    const { api, addRoute } = await startSinkScene();
    const { source, path, change } = await addRoute({ type: "amqp", url: urlOf(), routingKey: "absent", paused: true });
    await sendInOrder(
      source,
      // Together the returns are more than a broker may send unasked.
      times(8, () => ({ padding: "x".repeat(40_000) })),
    );
    await api.until(path, ({ backlog }) => backlog.queued === 8);
    await change({ paused: false });
    expect(await api.until(path, ({ backlog }) => backlog.queued === 0)).toMatchObject({ backlog: { retrying: 8 } });
  });

  test("a sender's long headers cannot break the connection", async () => {
    const { addRoute, attempted } = await startSinkScene();
    const { settings, peek } = await newQueue();
    const { attempt, source } = await addRoute(settings());
    const { body } = await send(`${source.ingestUrl}/${"p".repeat(FRAME_BYTES)}`, githubRequest({}));
    expect(await attempted(body.id)).toMatchObject(blocked("headers are larger"));
    const type = `application/json; note=${"n".repeat(300)}`;
    expect(await attempt({}, { headers: { "content-type": type } })).toMatchObject(DELIVERED);
    expect(await peek()).toMatchObject([{ properties: { contentType: undefined, headers: { "content-type": type } } }]);
  });
});
