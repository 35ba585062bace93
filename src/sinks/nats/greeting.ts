// A NATS server speaks first, in plain text. Its INFO line says whether TLS follows.
import { on } from "node:events";
import { isIP, type Socket } from "node:net";
import type { TlsOptions } from "../../egress/index.ts";
import { BrokerRefusal, failing, type Member, type Wire } from "../broker/protocol.ts";
import type { Greeted } from "./transport.ts";

const MAX_GREETING_BYTES = 64 * 1024;
const DEFAULT_TLS: TlsOptions = {};

export async function greet(wire: Wire, member: Member, seed: Member, tls: TlsOptions | undefined): Promise<Greeted> {
  const socket = await wire.dial(member, undefined);
  const greeting = await firstLineOf(socket);
  if (!greeting.toString().startsWith("INFO {")) throw new BrokerRefusal(failing("the server does not speak NATS"));
  const info = JSON.parse(greeting.subarray("INFO".length).toString());
  if (!info.headers) throw new BrokerRefusal(failing("the server takes no headers. JetStream needs NATS 2.2 or later"));
  if (!tls && !info.tls_required) return { socket, greeting };
  if (!info.tls_required && !info.tls_available)
    throw new BrokerRefusal(failing("the server does not offer TLS, which a tls:// URL requires"));
  // Members advertise their addresses, and their certificates hold the cluster's name.
  const name = isIP(member.host) && !isIP(seed.host.replace(/[[\]]/g, "")) ? seed.host : member.host;
  return { socket: await wire.startTls(socket, name, tls ?? DEFAULT_TLS), greeting };
}

/** Leaves the socket paused. If the socket closes first, the connection ends, and nothing waits for this any more. */
async function firstLineOf(socket: Socket): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const [chunk] of on(socket, "data") as AsyncIterable<[Buffer]>) {
    chunks.push(chunk);
    bytes += chunk.length;
    if (chunk.includes("\n") || bytes > MAX_GREETING_BYTES) break;
  }
  socket.pause();
  const read = Buffer.concat(chunks);
  const end = read.indexOf("\n") + 1;
  // A server that is full says so straight after its greeting.
  if (end < read.length) socket.unshift(read.subarray(end));
  return read.subarray(0, end);
}
