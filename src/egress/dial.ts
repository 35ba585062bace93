import { X509Certificate } from "node:crypto";
import { once } from "node:events";
import { connect, isIP, type Socket } from "node:net";
import { connect as connectTls, createSecureContext, rootCertificates, type SecureContext } from "node:tls";

/** Opens a TCP connection. `signal` aborts when the connection is no longer wanted. */
export type Dial = (address: string, port: number, signal: AbortSignal) => Promise<Socket>;

export interface Dialled {
  socket: Socket;
  address: string;
}

/** How long one address is tried alone, before the next is tried in parallel. */
const HEAD_START_MS = 300;

export const dialDirect: Dial = async (address, port, signal) => {
  const socket = connect({ host: address, port, noDelay: true, signal });
  await once(socket, "connect");
  return socket;
};

export function trustedRoots(ca: string | undefined): SecureContext {
  if (ca === undefined) return createSecureContext();
  try {
    // Node silently ignores an unreadable CA file, and the mistake would show only later, as untrusted certificates.
    new X509Certificate(ca);
  } catch {
    throw new Error("HOOKHOLD_EGRESS_CA_FILE must hold one or more certificates in PEM format");
  }
  return createSecureContext({ ca: [...rootCertificates, ca] });
}

export async function startTls(
  socket: Socket,
  host: string,
  secureContext: SecureContext,
  signal: AbortSignal,
  protocols: string[] = ["http/1.1"],
): Promise<Socket> {
  const secured = connectTls({
    socket,
    host,
    servername: isIP(host) ? undefined : host,
    secureContext,
    // Set explicitly, so that NODE_TLS_REJECT_UNAUTHORIZED=0 cannot turn it off.
    rejectUnauthorized: true,
    ALPNProtocols: protocols.length > 0 ? protocols : undefined,
  });
  // Under TLS 1.3 a server refuses a client certificate after the handshake. Node reports that alert but leaves the socket
  // open, and the end of the stream would then be taken for the cause.
  secured.on("error", (error) => secured.destroy(error));
  try {
    await once(secured, "secureConnect", { signal });
    return secured;
  } catch (error) {
    secured.destroy();
    socket.destroy();
    throw error;
  }
}

/** Happy Eyeballs (RFC 8305): starts a connection to each address in turn, and keeps the first that is ready. */
export function dialFirst(
  addresses: readonly string[],
  open: (address: string, signal: AbortSignal) => Promise<Socket>,
  signal: AbortSignal,
): Promise<Dialled> {
  return new Promise((resolve, reject) => {
    const running = new Set<AbortController>();
    const errors: unknown[] = [];
    let started = 0;
    let settled = false;
    let timer: NodeJS.Timeout | undefined;

    const stop = (): void => {
      settled = true;
      clearTimeout(timer);
      signal.removeEventListener("abort", onAbort);
      for (const loser of running) loser.abort();
    };
    const onAbort = (): void => {
      stop();
      reject(signal.reason);
    };
    const startNext = (): void => {
      clearTimeout(timer);
      const address = addresses[started++];
      if (address === undefined) return;
      timer = setTimeout(startNext, HEAD_START_MS);
      const controller = new AbortController();
      running.add(controller);
      open(address, controller.signal).then(
        (socket) => {
          running.delete(controller);
          if (settled) return void socket.destroy();
          stop();
          resolve({ socket, address });
        },
        (error: NodeJS.ErrnoException) => {
          running.delete(controller);
          if (settled) return;
          errors.push(error);
          if (errors.length < addresses.length) return startNext();
          stop();
          // A TLS error helps the user more than a failure to connect, which may only mean that IPv6 has no route.
          reject(errors.find((one) => (one as NodeJS.ErrnoException).syscall !== "connect") ?? errors[0]);
        },
      );
    };
    signal.addEventListener("abort", onAbort);
    startNext();
  });
}

/** An error listener for a socket that is being handed over. The next owner learns of a failure from `close`. */
export function ignore(): void {}
