import { once } from "node:events";
import type { Server } from "node:http";

/** Lets the conformance suite stop a server of this process, and start it again on the same port. */
export function restartable({ server, port }: { server: Server; port: number }) {
  return {
    port,
    async stop() {
      server.close().closeAllConnections();
      await once(server, "close");
    },
    async start() {
      await once(server.listen(port, "127.0.0.1"), "listening");
    },
  };
}
