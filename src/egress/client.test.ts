import { getEventListeners, once } from "node:events";
import { buffer } from "node:stream/consumers";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { divertTo, makeClient, serve, serveRaw } from "../../test/support/egress.ts";
import { EgressRefusal } from "./failure.ts";
import { USER_AGENT } from "./user-agent.ts";

const never = () => new Promise<never>(() => {});

describe("the request", () => {
  test("arrives with its raw path, header bytes, repeats and body, under the destination's host", async () => {
    let seen;
    const { port } = await serve(async (request, response) => {
      seen = { url: request.url, headers: request.rawHeaders, body: await buffer(request) };
      response.end("thanks");
    });
    const body = Buffer.from(Array.from({ length: 256 }, (_, byte) => byte));
    const path = "/a%2Fb/../c?x=1&x=2&y=%20";
    const kept = ["X-A", "1", "x-b", "caf\xe9", "X-A", "host"];
    const headers = ["Host", "in.test", ...kept, "content-length", "1", "Expect", "100-continue"];
    const result = await makeClient("app").send(`http://app:${port}`, { path, headers, body });
    expect(result).toEqual({
      kind: "response",
      statusCode: 200,
      headers: expect.objectContaining({ "content-length": "6" }),
      body: Buffer.from("thanks"),
      truncated: false,
    });
    const own = ["host", `app:${port}`, "connection", "keep-alive"];
    expect(seen).toEqual({
      url: path,
      body,
      headers: [...own, ...kept, "user-agent", USER_AGENT, "content-length", "256"],
    });
  });

  test("may be an empty POST or a GET", async () => {
    const { origin } = await serve(({ method, headers }, out) => out.end(`${method} ${headers["content-length"]}`));
    const { send } = makeClient("127.0.0.1");
    expect(`${(await send(origin, { body: Buffer.alloc(0) })).body}`).toBe("POST 0");
    expect(`${(await send(origin, { method: "GET", body: undefined })).body}`).toBe("GET undefined");
  });

  test.each([
    { headers: ["x-a", "secret\r\nx-b: 1"] },
    { headers: ["secret name", "1"] },
    { path: "/secret HTTP/1.1\r\n" },
    { path: "http://secret.test/" },
  ])("%j fails unsent, and the message does not quote it", async (request) => {
    const listener = vi.fn();
    const result = await makeClient("127.0.0.1").send((await serve(listener)).origin, request);
    expect(result).toEqual({ kind: "failed", message: expect.stringContaining("path") });
    expect(result.message).not.toContain("secret");
    expect(listener).not.toHaveBeenCalled();
  });
});

describe("the response", () => {
  test("a redirect is reported, not followed", async () => {
    const elsewhere = await serve();
    const headers = { location: elsewhere.origin, "retry-after": "7" };
    const { origin } = await serve((_, response) => response.writeHead(307, headers).end());
    const result = await makeClient("127.0.0.1").send(origin);
    expect(result).toMatchObject({ statusCode: 307, location: elsewhere.origin, retryAfter: "7" });
    expect(elsewhere.sockets).toHaveLength(0);
  });

  test("is cut to the size asked for, and its connection is kept", async () => {
    const { origin, sockets } = await serve((_, response) => response.end("12345"));
    const { send } = makeClient("127.0.0.1");
    for (const keepResponseBytes of [0, 4, 5]) {
      const body = Buffer.from("12345".slice(0, keepResponseBytes));
      expect(await send(origin, { keepResponseBytes })).toMatchObject({ body, truncated: keepResponseBytes < 5 });
    }
    expect(sockets).toHaveLength(1);
  });

  test("an endless body is abandoned", async () => {
    const { origin, openCount } = await serve((_, response) => {
      const pour = () => response.write(Buffer.alloc(65536, "x"), (error) => error || setImmediate(pour));
      pour();
    });
    const result = await makeClient("127.0.0.1").send(origin, { timeoutMs: 1e9 });
    expect(result).toMatchObject({ statusCode: 200, body: Buffer.alloc(4096, "x"), truncated: true });
    await expect.poll(openCount).toBe(0);
  });

  test("a body that trickles for ever ends at the timeout, and keeps its status code", async () => {
    const { origin, openCount } = await serve((_, response) => {
      const timer = setInterval(() => response.write("x"), 20);
      response.on("close", () => clearInterval(timer));
    });
    const result = await makeClient("127.0.0.1").send(origin, { timeoutMs: 3000 });
    expect(result).toMatchObject({ statusCode: 200, truncated: true });
    await expect.poll(openCount).toBe(0);
  });

  test.each([
    ["breaks off", "HTTP/1.1 200 OK\r\ncontent-length: 100\r\n\r\nshort", true],
    ["has a bad chunk", "HTTP/1.1 200 OK\r\ntransfer-encoding: chunked\r\n\r\nzz\r\n", true],
    ["ends with the connection", "HTTP/1.0 200 OK\r\n\r\nall", false],
    ["follows early hints", "HTTP/1.1 103 Early Hints\r\n\r\nHTTP/1.1 200 OK\r\ncontent-length: 0\r\n\r\n", false],
  ])("a 200 that %s counts", async (_, bytes, truncated) => {
    const { origin } = await serveRaw((socket) => socket.end(bytes));
    expect(await makeClient("127.0.0.1").send(origin)).toMatchObject({ statusCode: 200, truncated });
  });

  test.each([
    ["", "closed without an answer"],
    ["HTTP/1.1 100 Continue\r\n\r\n", "closed without an answer"],
    ["SSH-2.0-secret\r\n", "not valid HTTP"],
    [`HTTP/1.1 200 OK\r\nx: ${"a".repeat(70_000)}\r\n\r\n`, "headers are too large"],
  ])("a broken answer fails once, with its cause (%#)", async (bytes, cause) => {
    const { origin, sockets } = await serveRaw((socket) => socket.end(bytes));
    const result = await makeClient("127.0.0.1").send(origin);
    expect(result).toEqual({ kind: "failed", message: expect.stringContaining(cause) });
    expect(sockets).toHaveLength(1);
  });
});

describe("the policy at each attempt", () => {
  test.each([
    ["http://app:3000", ["127.0.0.1"], "public_host_only"],
    ["http://127.0.0.1:3000", [], "public_address_only"],
    ["https://hooks.test", ["127.0.0.1"], "public_address_only"],
    ["https://hooks.test", ["11.0.0.1", "::1"], "public_address_only"],
    ["nonsense", [], "invalid_url"],
  ])("%s at %j is blocked, and nothing is dialled", async (origin, addresses, rule) => {
    const dial = vi.fn(never);
    expect(await makeClient("", { resolve: async () => addresses, dial }).send(origin)).toMatchObject({ rule });
    expect(dial).not.toHaveBeenCalled();
  });

  test("a name that is rebound is blocked, though a connection to it is open", async () => {
    const listener = vi.fn((_, response) => response.end());
    const { dial, dialled } = divertTo((await serve(listener)).port);
    const answers = [["127.0.1.1"], ["127.0.1.1", "127.0.2.1"], ["127.0.1.1"], ["127.0.1.2"]];
    const kinds: string[] = [];
    const clock = { monotonicMs: () => 60_000 * kinds.length };
    const { send } = makeClient("127.0.1.0/24", { resolve: async () => answers.shift() as string[], dial, clock });
    while (answers.length > 0) kinds.push((await send("http://app.internal:3000")).kind);
    expect(kinds).toEqual(["response", "blocked", "response", "response"]);
    expect(listener).toHaveBeenCalledTimes(3);
    // The name now resolves to another address, so the open connection is not reused.
    expect(dialled).toEqual(["127.0.1.1 3000", "127.0.1.2 3000"]);
  });

  test("workspaces share neither entries nor connections", async () => {
    const { origin, sockets } = await serve();
    const { send } = makeClient("127.0.0.1,acme=127.0.0.1");
    expect((await send(origin)).kind).toBe("response");
    expect((await send(origin, { workspaceName: "other" })).kind).toBe("blocked");
    expect((await send(origin, { workspaceName: "acme" })).kind).toBe("response");
    expect(sockets).toHaveLength(2);
  });

  test("a failed look-up fails the request, and the next request looks the name up again", async () => {
    const { port } = await serve();
    const resolve = vi.fn().mockRejectedValueOnce({ code: "EAI_AGAIN" }).mockResolvedValueOnce([]);
    const { send } = makeClient("app", { resolve: resolve.mockResolvedValue(["127.0.0.1"]) });
    const origin = `http://app:${port}`;
    expect(await send(origin)).toEqual({ kind: "failed", message: `app:${port}: the DNS look-up failed (EAI_AGAIN)` });
    expect((await send(origin)).message).toContain("no address");
    expect((await send(origin)).statusCode).toBe(200);
  });

  test("requests share a slow look-up, which does not delay other names", async () => {
    const { port } = await serve();
    const resolve = vi.fn(async (host) => (host === "slow" ? never() : ["127.0.0.1"]));
    const { send } = makeClient("slow,app", { resolve });
    for (let n = 0; n < 50; n++) void send(`http://slow:${port}`);
    expect((await send(`http://app:${port}`)).statusCode).toBe(200);
    expect(resolve.mock.calls).toEqual([["slow"], ["app"]]);
  });

  test("the system resolves a listed name", async () => {
    const { port } = await serve();
    const { send } = makeClient(`localhost:${port}`, { resolve: undefined });
    expect((await send(`http://localhost:${port}`)).statusCode).toBe(200);
  });
});

describe("a TCP connection for another protocol", () => {
  test.each([
    ["a public name that is not allowed", "", "broker.test", "11.0.0.1", "add broker.test:5672"],
    ["a private address", "", "10.0.0.1", "", "is a private address"],
    ["another port of an allowed host", "broker:1", "broker", "10.0.0.1", "not a public host name"],
    ["another workspace's host", "other=broker", "broker", "10.0.0.1", "not a public host name"],
    ["a name outside the allowed range", "10.0.0.0/8", "broker", "192.168.0.1", "outside the allowed ranges"],
    ["an allowed name with a link-local address", "broker", "broker", "fe80::1", "link-local"],
  ])("to %s is refused, and nothing is dialled", async (_what, allow, host, address, cause) => {
    const dial = vi.fn(never);
    const { client } = makeClient(allow, { resolve: async () => [address], dial });
    const error = await client.connect("default", host, 5672, new AbortController().signal).catch((error) => error);
    expect(error).toBeInstanceOf(EgressRefusal);
    expect(error.message).toContain(cause);
    expect(dial).not.toHaveBeenCalled();
  });

  test("to an allowed name dials the address that was checked", async () => {
    const { dial, dialled } = divertTo((await serve()).port);
    const { client } = makeClient("broker:5672", { resolve: async () => ["10.0.0.1"], dial });
    (await client.connect("default", "broker", 5672, new AbortController().signal)).destroy();
    expect(dialled).toEqual(["10.0.0.1 5672"]);
  });

  test("takes an IPv6 address as a URL's hostname gives it, in brackets", async () => {
    const { dial, dialled } = divertTo((await serve()).port);
    const { client } = makeClient("[::1]:5672", { dial });
    (await client.connect("default", new URL("amqp://[::1]").hostname, 5672, new AbortController().signal)).destroy();
    expect(dialled).toEqual(["::1 5672"]);
  });

  test("ends when its signal aborts, even while DNS has not answered", async () => {
    const { client } = makeClient("broker", { resolve: never, dial: never });
    const controller = new AbortController();
    const connecting = client.connect("default", "broker", 5672, controller.signal).catch((error) => error);
    controller.abort("time is up");
    expect(await Promise.race([connecting, new Promise(setImmediate)])).toBe("time is up");
  });

  test("leaves no listener on a signal that outlives it", async () => {
    const { dial } = divertTo((await serve()).port);
    const { client } = makeClient("broker", { resolve: async () => ["127.0.0.1"], dial });
    const { signal } = new AbortController();
    (await client.connect("default", "broker", 5672, signal)).destroy();
    expect(getEventListeners(signal, "abort")).toEqual([]);
  });
});

describe("ending a request", () => {
  test("the timeout covers DNS and connecting", async () => {
    const inDns = await makeClient("app", { resolve: never }).send("http://app", { timeoutMs: 20 });
    expect(inDns).toEqual({ kind: "failed", message: "app:80: timeout after 20 ms while waiting for DNS" });
    const dial = vi.fn((_address, _port, _signal) => never());
    expect((await makeClient("app", { dial }).send("http://app", { timeoutMs: 20 })).message).toMatch(/connecting$/);
    expect(dial.mock.calls[0][2].aborted).toBe(true);
  });

  test("a look-up that answers after the timeout sends nothing", async () => {
    let answer: any;
    const dial = vi.fn(never);
    const { send } = makeClient("app", { dial, resolve: () => new Promise((resolve) => (answer = resolve)) });
    await send("http://app", { timeoutMs: 20 });
    answer(["127.0.0.1"]);
    await new Promise(setImmediate);
    expect(dial).not.toHaveBeenCalled();
  });

  test("one signal, with one listener, ends hundreds of requests and no others", async () => {
    const held: any[] = [];
    const { origin, openCount } = await serve((_, response) => held.push(response));
    const { send } = makeClient("127.0.0.1");
    const controller = new AbortController();
    const { signal } = controller;
    const bystander = send(origin);
    const results = Array.from({ length: 200 }, () => send(origin, { signal }));
    await expect.poll(() => held.length).toBe(201);
    expect(getEventListeners(signal, "abort")).toHaveLength(1);
    controller.abort();
    for (const { message } of await Promise.all([...results, send(origin, { signal })])) {
      expect(message).toContain("aborted");
    }
    expect(getEventListeners(signal, "abort")).toHaveLength(0);
    await expect.poll(openCount).toBe(1);
    for (const response of held) response.end();
    expect((await bystander).statusCode).toBe(200);
  });

  test("abortAll leaves the client usable, and close does not", async () => {
    const listener = vi.fn((request, response) => request.url === "/hang" || response.end());
    const { origin, sockets } = await serve(listener);
    const { client, send } = makeClient("127.0.0.1");
    const hanging = send(origin, { path: "/hang" });
    await expect.poll(() => listener).toHaveBeenCalled();
    client.abortAll();
    expect((await hanging).message).toContain("aborted");
    expect((await send(origin)).statusCode).toBe(200);
    await Promise.all([once(sockets[1], "close"), client.close()]);
    expect((await send(origin)).kind).toBe("failed");
  });
});

test("an idle connection is closed, and then its pool is dropped", async () => {
  vi.useFakeTimers({ toFake: ["setInterval"] });
  onTestFinished(() => void vi.useRealTimers());
  const { client, send } = makeClient("127.0.0.1");
  const { origin, openCount } = await serveRaw((socket) =>
    socket.write("HTTP/1.1 204 No Content\r\nkeep-alive: timeout=3\r\n\r\n"),
  );
  await send(origin);
  vi.advanceTimersToNextTimer();
  expect(client.poolCount).toBe(1);
  await expect.poll(openCount).toBe(0);
  vi.advanceTimersToNextTimer();
  expect(client.poolCount).toBe(0);
});
