import { connect, createServer } from "node:net";
import { listen } from "../../support/egress.ts";

/** `hang` discards all traffic. `mute` lets requests reach the server, and discards the server's answers. */
type Mode = "open" | "hang" | "mute";

/** A TCP relay on loopback. A connection that has lost bytes stays broken, whatever the mode is later. */
export async function startRelay(serverPort: number) {
  const relay = { mode: "open" as Mode, discardedBytes: 0 };
  const server = createServer({ noDelay: true }, (client) => {
    const upstream = connect({ port: serverPort, host: "127.0.0.1", noDelay: true }).on("error", () => {});
    for (const [from, to, lossyModes] of [
      [client, upstream, ["hang"]],
      [upstream, client, ["hang", "mute"]],
    ] as const) {
      let isBroken = false;
      from.on("data", (chunk) => {
        isBroken ||= lossyModes.some((mode) => mode === relay.mode);
        if (isBroken) relay.discardedBytes += chunk.length;
        else to.write(chunk);
      });
      from.on("close", () => to.end());
    }
  });
  return Object.assign(relay, await listen(server));
}
