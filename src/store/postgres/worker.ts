// Runs scans in a thread of its own. A search reads and decodes many bodies, which would stall capture's event loop.
import { type MessagePort, parentPort, workerData } from "node:worker_threads";
import type { Call } from "../query.ts";
import { runCalls } from "../store.ts";
import type { WorkerReply, WorkerRequest } from "../worker-thread.ts";
import { Connections } from "./connections.ts";
import { PostgresSession } from "./session.ts";

/** The main thread's warning that the link is lost. Scans have long timeouts, so they would be the last to find out. */
export interface LinkLost {
  silentMs: number;
}

const port = parentPort as MessagePort;
const connections = new Connections(workerData as string);

port.on("message", async (request: WorkerRequest<Call[], LinkLost>) => {
  if (request === "close") {
    await connections.close();
    return port.close();
  }
  if ("silentMs" in request) return connections.dropSilent(request.silentMs);
  const { id, input: calls } = request;
  try {
    const results = await connections.transact("scan", (scan) => runCalls(new PostgresSession(scan), calls));
    port.postMessage({ id, results } satisfies WorkerReply);
  } catch (error) {
    const { message, name } = error as Error;
    port.postMessage({ id, message, name } satisfies WorkerReply);
  }
});
