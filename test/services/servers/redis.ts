import { freePort } from "../../support/postgres.ts";
import { folderWith, type Server, type ServerTls, startProgram, tlsFiles } from "./program.ts";

interface RedisOptions {
  /** More lines of redis.conf. */
  config?: string[];
  /** With this, the server's only port speaks TLS. */
  tls?: ServerTls;
}

/** Redis with an append-only file, so that a stream outlasts a restart. */
export async function startRedis({ config = [], tls }: RedisOptions = {}): Promise<Server> {
  const port = await freePort();
  const listener = tls
    ? ["port 0", `tls-port ${port}`, "tls-cert-file cert.pem", "tls-key-file key.pem", "tls-ca-cert-file ca.pem"]
    : [`port ${port}`];
  const lines = ["bind 127.0.0.1", ...listener, 'save ""', "appendonly yes", ...config];
  const folder = folderWith({ "redis.conf": lines.join("\n"), ...tlsFiles(tls) });
  return startProgram(folder, port, { command: "redis-server", args: ["redis.conf"], ready: /Ready to accept/ });
}
