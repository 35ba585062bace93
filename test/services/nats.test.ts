import { randomUUID } from "node:crypto";
import type { Socket } from "node:net";
import { jetstreamManager } from "@nats-io/jetstream";
import { connect, credsAuthenticator, nkeys } from "@nats-io/transport-node";
import { describe, expect, test, vi } from "vitest";
import { dialDirect } from "../../src/egress/dial.ts";
import { send } from "../support/api.ts";
import { onCleanup, sharedSetUp } from "../support/cleanup.ts";
import { githubRequest } from "../support/github.ts";
import { findProgram, freePort } from "../support/postgres.ts";
import { blocked, DELIVERED, retrying, startSinkScene } from "./conformance/scene.ts";
import type { Arrived } from "./conformance/service.ts";
import { conformance } from "./conformance/suite.ts";
import { makeCertificates, tlsConformance } from "./conformance/tls.ts";
import { startNats } from "./servers/nats.ts";

async function start(options?: Parameters<typeof startNats>[0], login: object = {}) {
  const server = await startNats(options);
  onCleanup(server.close);
  const url = `nats://127.0.0.1:${server.port}`;

  /** Each use has its own connection, because tests restart the server. */
  async function manage<Result>(work: (streams: any) => Promise<Result>, timeout = 60_000) {
    const connection = await connect({ servers: url, reconnect: false, ...login });
    try {
      return await work((await jetstreamManager(connection, { timeout })).streams);
    } finally {
      await connection.close();
    }
  }

  async function newStream(config: object = {}, timeout?: number) {
    const name = randomUUID();
    const subject = `webhooks.${name}.é`;
    await manage((streams) => streams.add({ name, subjects: [subject], ...config }), timeout);
    const read = () =>
      manage(async (streams) => {
        const messages: Arrived[] = [];
        const { first_seq, last_seq } = (await streams.info(name)).state;
        for (let seq = Math.max(first_seq, 1); seq <= last_seq; seq++) {
          const { data, header } = await streams.getMessage(name, { seq });
          const headers = Object.fromEntries(header.keys().map((key: string) => [key, header.get(key)]));
          messages.push({ eventId: headers["x-relay-event-id"], body: Buffer.from(data), headers });
        }
        return messages;
      });
    return { subject, read, purge: () => manage((streams) => streams.purge(name)) };
  }
  return { ...server, url, newStream };
}

/** A JWT as NATS's own tools write it. */
function jwtOf(issuer: any, subject: any, nats: object) {
  const part = (value: object) => Buffer.from(JSON.stringify(value)).toString("base64url");
  const claims = { iss: issuer.getPublicKey(), sub: subject.getPublicKey(), nats: { version: 2, ...nats } };
  const signed = `${part({ typ: "JWT", alg: "ed25519-nkey" })}.${part(claims)}`;
  return `${signed}.${Buffer.from(issuer.sign(Buffer.from(signed))).toString("base64url")}`;
}

describe.skipIf(!findProgram("nats-server") && !process.env.CI)("NATS", () => {
  const keyUser = nkeys.createUser();
  const users = `
    { user: gateway, password: "s3cret/word" }
    { user: mute, password: word, permissions: { publish: { deny: ">" } } }
    { user: deaf, password: word, permissions: { subscribe: { deny: ">" } } }
    { nkey: ${keyUser.getPublicKey()} }`;
  const config = ["max_payload: 64KB", `authorization { timeout: 60, users: [${users}] }`];
  const login = { user: "gateway", pass: "s3cret/word" };
  const server = sharedSetUp(() => start({ config }, login));
  const settingsFor = (subject: string, port = server().port) => ({
    type: "nats",
    url: `nats://gateway:s3cret%2Fword@127.0.0.1:${port}`,
    subject,
  });

  conformance(() => ({
    ...server(),
    // The body alone would fit, but the limit counts the headers too.
    oversizeBytes: 64 * 1024 - 100,
    deduplicates: true,
    reservedHeader: "nats-rollup",
    async newTarget() {
      const { subject, read } = await server().newStream();
      return {
        settings: (port) => settingsFor(subject, port),
        wrongCredentials: {
          settings: { auth: { type: "basic", username: "gateway", password: "a guess" } },
          error: /refused the user name or password/,
        },
        read,
      };
    },
  }));

  tlsConformance(async () => {
    const { server: tls, client } = makeCertificates();
    const { port, newStream } = await start({ tls }, { tls: { ...client, servername: "broker.test" } });
    const { subject, read } = await newStream();
    const settings = { type: "nats", url: `tls://broker.test:${port}`, subject, tls: client };
    return { settings, count: async () => (await read()).length };
  });

  test("each failure names its cause", async () => {
    const { url, newStream } = server();
    const { addRoute } = await startSinkScene();
    const { subject } = await newStream({ max_msg_size: 100 });
    const impostor = await connect({ servers: url, ...login });
    onCleanup(() => impostor.close());
    impostor.subscribe("echo", { callback: (_error, message) => void message.respond("{}") });
    await impostor.flush();
    const as = (username: string) => ({ url, auth: { type: "basic", username, password: "word" } });
    for (const [changes, expected] of [
      [{}, blocked("the stream's max_msg_size")],
      [{ subject: "nowhere" }, retrying('no JetStream stream takes the subject "nowhere"')],
      [{ subject: "echo" }, retrying("not a JetStream acknowledgement")],
      [{ url }, retrying("NATS wants credentials")],
      [{ url: url.replace("nats:", "tls:") }, retrying("does not offer TLS")],
      [as("mute"), retrying(`may not publish to "${subject}"`)],
      [as("deaf"), retrying("may not subscribe to _INBOX")],
    ] as const) {
      const { attempt } = await addRoute({ ...settingsFor(subject), ...changes });
      expect(await attempt({})).toMatchObject(expected);
    }
  });

  test("a message that a full stream refused is not taken for a duplicate when it is retried", async () => {
    const { addRoute, retry } = await startSinkScene();
    const { subject, read, purge } = await server().newStream({ max_msgs: 1, discard: "new" });
    const { attempt } = await addRoute(settingsFor(subject));
    await attempt({ n: 1 });
    const refused = await attempt({ n: 2 });
    expect(refused).toMatchObject(retrying("the stream is full"));
    await purge();
    expect(await retry(refused)).toMatchObject(DELIVERED);
    expect(await read()).toMatchObject([{ eventId: refused.eventId }]);
  });

  test("two destinations that share a stream each put the event there, under their own webhook-id", async () => {
    const { api, addRoute } = await startSinkScene();
    const { subject, read } = await server().newStream();
    const { source } = await addRoute(settingsFor(subject));
    const { url, ...settings } = settingsFor(subject);
    await source.addDestination(url, settings);
    const eventId = await source.send({});
    const { data } = await api.until(
      `/deliveries?eventId=${eventId}&status=delivered`,
      ({ data }) => data.length === 2,
    );
    const ids = (await read()).map(({ headers }) => headers?.["Nats-Msg-Id"]);
    expect(ids.sort()).toEqual(data.map(({ webhookId }: any) => webhookId).sort());
  });

  test("a sender's text is not read as an instruction to JetStream", async () => {
    const { addRoute, attempted } = await startSinkScene();
    const { subject, read } = await server().newStream({ allow_rollup_hdrs: true });
    const { source } = await addRoute(settingsFor(subject));
    const queries = ["plain", "Nats-Rollup:all", "%0D%0ANats-Rollup:all", "Nats-Msg-Id:x", "Nats-Msg-Id:x"];
    for (const [n, query] of queries.entries()) {
      const { body } = await send(`${source.ingestUrl}?${query}`, githubRequest({ n }));
      expect(await attempted(body.id)).toMatchObject(DELIVERED);
    }
    const paths = (await read()).map(({ headers }) => headers?.["x-relay-path"]);
    expect(paths).toEqual(queries.map((query) => `/?${query}`));
  });

  test("it logs in with a token, an NKey seed or a credentials file", async () => {
    const { addRoute } = await startSinkScene();
    const [operator, system, account] = [nkeys.createOperator(), nkeys.createAccount(), nkeys.createAccount()];
    const unlimited = { subs: -1, data: -1, payload: -1 };
    const limits = { ...unlimited, conn: -1, disk_storage: -1, mem_storage: -1, streams: -1, consumer: -1 };
    const accounts = [
      `${system.getPublicKey()}: "${jwtOf(operator, system, { type: "account" })}"`,
      `${account.getPublicKey()}: "${jwtOf(operator, account, { type: "account", limits })}"`,
    ];
    const trust = [
      `operator: "${jwtOf(operator, operator, { type: "operator" })}"`,
      `system_account: ${system.getPublicKey()}`,
      `resolver: MEMORY\nresolver_preload: { ${accounts.join(", ")} }\nauthorization { timeout: 60 }`,
    ];
    const seed = Buffer.from(keyUser.getSeed()).toString();
    const file = (jwt: string) =>
      `-----BEGIN NATS USER JWT-----\n${jwt}\n------END NATS USER JWT------\n\n` +
      `-----BEGIN USER NKEY SEED-----\n${seed}\n------END USER NKEY SEED------\n`;
    const credentials = file(jwtOf(account, keyUser, { type: "user", ...unlimited }));
    const byFile = await start({ config: trust }, { authenticator: credsAuthenticator(Buffer.from(credentials)) });
    const byToken = await start({ config: ['authorization { token: "t0ken", timeout: 60 }'] }, { token: "t0ken" });
    const withCredentials = (credentials: string) => ({ auth: { type: "nats_credentials", credentials } });
    const small = file(jwtOf(account, keyUser, { type: "user", ...unlimited, payload: 100 }));

    for (const [{ url, newStream }, changes, expected] of [
      [byToken, { url: byToken.url.replace("//", "//t0ken@") }, DELIVERED],
      [byToken, { auth: { type: "token", token: "a-guess" } }, retrying("refused the token")],
      [server(), withCredentials(seed), DELIVERED],
      [server(), withCredentials(`SU${"A".repeat(56)}`), retrying("seed in the NATS credentials is damaged")],
      [byFile, withCredentials(credentials.replaceAll("\n", "\r\n")), DELIVERED],
      [byFile, withCredentials(small), blocked("max_payload")],
      [byFile, withCredentials(file(jwtOf(operator, keyUser, { type: "user" }))), retrying("refused the credentials")],
    ] as const) {
      const { attempt } = await addRoute({ type: "nats", url, subject: (await newStream()).subject, ...changes });
      expect(await attempt({})).toMatchObject(expected);
    }
  });

  test("when its server is down it tries the members that were advertised, if the operator has allowed them", async () => {
    const routePorts = [await freePort(), await freePort()];
    const routes = routePorts.map((port) => `"nats://127.0.0.1:${port}"`).join(", ");
    const [seed, member] = await Promise.all(
      routePorts.map((port, n) => {
        const cluster = `cluster { name: pair, listen: "127.0.0.1:${port}", routes: [${routes}] }`;
        return start({ config: [`server_name: server${n}`, `server_tags: [server${n}]`, cluster] });
      }),
    );
    // A stream can be made once the servers have elected a leader.
    const { subject } = await vi.waitFor(() => member.newStream({ placement: { tags: ["server1"] } }, 1000), 60_000);

    const gateways = [];
    for (const egressAllow of [`127.0.0.1:${seed.port}`, "127.0.0.1"]) {
      const dialled: number[] = [];
      const sockets: Socket[] = [];
      const dial: typeof dialDirect = async (_address, port, signal) => {
        dialled.push(port);
        sockets.push(await dialDirect("127.0.0.1", port, signal));
        return sockets[sockets.length - 1];
      };
      const { addRoute } = await startSinkScene({ egressAllow }, { dial });
      const { attempt } = await addRoute({ type: "nats", url: seed.url, subject });
      expect(await attempt({ n: 1 })).toMatchObject(DELIVERED);
      gateways.push({ attempt, dialled, sockets });
    }
    await seed.stop();
    for (const { sockets } of gateways) await expect.poll(() => sockets[0].closed).toBe(true);

    const [strict, lenient] = gateways;
    expect(await strict.attempt({ n: 2 })).toMatchObject(retrying("refused"));
    expect(strict.dialled).toEqual([seed.port, seed.port]);
    expect(await lenient.attempt({ n: 2 })).toMatchObject(DELIVERED);
    expect(lenient.dialled).toEqual([seed.port, seed.port, member.port]);
  });
});
