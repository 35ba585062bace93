import { findProgram, freePort } from "../../support/postgres.ts";
import { folderWith, type Server, type ServerTls, startProgram, tlsFiles } from "./program.ts";

interface NatsOptions {
  /** More lines of the server's configuration. */
  config?: string[];
  tls?: ServerTls;
}

/** NATS with JetStream. */
export async function startNats({ config = [], tls }: NatsOptions = {}): Promise<Server> {
  const port = await freePort();
  const lines = [
    `listen: "127.0.0.1:${port}"`,
    'jetstream { store_dir: "data" }',
    // The default time for a handshake is too short for a busy machine.
    tls ? 'tls { cert_file: "cert.pem", key_file: "key.pem", ca_file: "ca.pem", verify: true, timeout: 60 }' : "",
    ...config,
  ];
  const folder = folderWith({ "nats.conf": lines.join("\n"), ...tlsFiles(tls) });
  const command = findProgram("nats-server") ?? "nats-server";
  return startProgram(folder, port, { command, args: ["-c", "nats.conf"], ready: /Server is ready/ });
}
