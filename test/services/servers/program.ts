// Runs a server program for the tests and the benchmark.
import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { KeyPair } from "../../support/certificates.ts";

/** A server on loopback. Its data and its port last from `stop` to the next `start`. */
export interface Server {
  port: number;
  start(): Promise<void>;
  /** Ends the process with SIGKILL. */
  stop(): Promise<void>;
  /** Stops it, and deletes its data. */
  close(): Promise<void>;
}

/** The server's certificate, and the authority whose client certificates it requires. */
export interface ServerTls extends KeyPair {
  ca: string;
}

interface Launch {
  command: string;
  args?: string[];
  env?: NodeJS.ProcessEnv;
  /** What the program prints once it takes connections. */
  ready: RegExp;
}

/** A new folder that holds these files. */
export function folderWith(files: Record<string, string | undefined>): string {
  const folder = mkdtempSync(join(tmpdir(), "hookhold-server-"));
  for (const [name, text] of Object.entries(files)) if (text !== undefined) writeFileSync(join(folder, name), text);
  return folder;
}

export function tlsFiles(tls: ServerTls | undefined): Record<string, string | undefined> {
  return { "ca.pem": tls?.ca, "cert.pem": tls?.cert, "key.pem": tls?.key };
}

/** Starts the program in `folder`, which `close` deletes. */
export async function startProgram(folder: string, port: number, launch: Launch): Promise<Server> {
  const { command, args = [], env, ready } = launch;
  let running: { child: ChildProcess; exited: Promise<unknown> } | undefined;

  const server: Server = {
    port,
    async start() {
      if (running) return;
      const child = spawn(command, args, {
        cwd: folder,
        env: { PATH: process.env.PATH, HOME: folder, ...env },
        stdio: ["ignore", "pipe", "pipe"],
      });
      const exited = once(child, "exit");
      running = { child, exited };
      let output = "";
      await new Promise<void>((resolve, reject) => {
        for (const stream of [child.stdout, child.stderr]) {
          stream.on("data", (chunk) => {
            output = (output + chunk).slice(-8000);
            if (ready.test(output)) resolve();
          });
        }
        exited.then(() => reject(new Error(`${command} exited before it was ready:\n${output}`)), reject);
      });
    },
    async stop() {
      running?.child.kill("SIGKILL");
      await running?.exited.catch(() => {});
      running = undefined;
    },
    async close() {
      await server.stop();
      rmSync(folder, { recursive: true, force: true });
    },
  };
  try {
    await server.start();
  } catch (error) {
    await server.close();
    throw error;
  }
  return server;
}
