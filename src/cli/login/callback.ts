import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { MINUTE_MS } from "../../runtime/time.ts";
import { CliError } from "../errors.ts";

const WAIT_MS = 10 * MINUTE_MS;

/** The empty icon keeps the browser from asking for one after the server has closed. */
function pageOf(text: string): string {
  const head = '<title>Hookhold</title><link rel="icon" href="data:,"><meta name="color-scheme" content="light dark">';
  return `<!doctype html>${head}<p style="font: 1.1rem system-ui; margin-top: 20vh; text-align: center">${text}</p>`;
}

/** Listens on loopback for the browser, as RFC 8252 describes. Only a request that knows `state` is believed. */
export async function awaitCallback(
  state: string,
  wantedPort: number,
): Promise<{ port: number; code: Promise<string> }> {
  const server = createServer();
  await once(server.listen(wantedPort, "127.0.0.1"), "listening").catch(({ code }) => {
    throw new CliError(`Port ${wantedPort} cannot be used (${code}). Choose another with --port.`);
  });
  const code = new Promise<string>((resolve, reject) => {
    setTimeout(() => reject(new CliError("Nobody confirmed the login within 10 minutes.")), WAIT_MS).unref();
    server.on("request", (request, response) => {
      const query = new URLSearchParams(request.url?.split("?")[1]);
      const given = query.get("code");
      const isOurs = query.get("state") === state;
      response.writeHead(isOurs ? 200 : 404, { "content-type": "text/html; charset=utf-8", connection: "close" });
      if (!isOurs) return void response.end(pageOf("This is not the login that the terminal is waiting for."));
      response.end(pageOf(`${given ? "Confirmed" : "Cancelled"}. Close this tab, and go back to the terminal.`), () =>
        given ? resolve(given) : reject(new CliError("The login was cancelled in the browser.")),
      );
    });
  }).finally(() => server.close().closeAllConnections());
  return { port: (server.address() as AddressInfo).port, code };
}
