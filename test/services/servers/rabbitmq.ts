import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { findProgram, freePort } from "../../support/postgres.ts";
import { folderWith, type Server, type ServerTls, startProgram, tlsFiles } from "./program.ts";

/** Debian's script on the PATH would switch to the system's user and data. This is the script that it wraps. */
const DEBIAN_SCRIPT = "/usr/lib/rabbitmq/bin/rabbitmq-server";

interface RabbitOptions {
  /** More lines of rabbitmq.conf. */
  config?: string[];
  /** Users, virtual hosts and permissions. Without them the server has the user `guest`. */
  definitions?: object;
  /** Adds a second port, which speaks TLS and accepts a client certificate in place of a password. */
  tls?: ServerTls;
}

export function findRabbit(): string | undefined {
  return existsSync(DEBIAN_SCRIPT) ? DEBIAN_SCRIPT : findProgram("rabbitmq-server");
}

/** RabbitMQ with an Erlang port mapper (epmd) of its own. It takes seconds to start, so share it between tests. */
export async function startRabbit({
  config = [],
  definitions,
  tls,
}: RabbitOptions = {}): Promise<Server & { tlsPort: number }> {
  const [port, tlsPort, epmdPort, distributionPort] = [
    await freePort(),
    await freePort(),
    await freePort(),
    await freePort(),
  ];
  const folder = folderWith({
    "definitions.json": definitions && JSON.stringify(definitions),
    enabled_plugins: tls ? "[rabbitmq_auth_mechanism_ssl]." : "[].",
    ...tlsFiles(tls),
  });
  const tlsLines = [
    `listeners.ssl.only = 127.0.0.1:${tlsPort}`,
    `ssl_options.cacertfile = ${folder}/ca.pem`,
    `ssl_options.certfile = ${folder}/cert.pem`,
    `ssl_options.keyfile = ${folder}/key.pem`,
    "ssl_options.verify = verify_peer",
    "ssl_options.fail_if_no_peer_cert = true",
    "ssl_cert_login_from = common_name",
    "auth_mechanisms.1 = PLAIN",
    "auth_mechanisms.2 = EXTERNAL",
  ];
  const lines = [
    `listeners.tcp.only = 127.0.0.1:${port}`,
    "distribution.listener.interface = 127.0.0.1",
    ...(definitions ? [`load_definitions = ${folder}/definitions.json`] : []),
    ...(tls ? tlsLines : []),
    ...config,
  ];
  writeFileSync(join(folder, "rabbitmq.conf"), `${lines.join("\n")}\n`);

  const epmd = await startProgram(folderWith({}), epmdPort, {
    command: "epmd",
    args: ["-d", "-address", "127.0.0.1", "-port", String(epmdPort)],
    ready: /epmd running/,
  });
  const env = {
    LANG: "C.UTF-8",
    // The script then replaces itself with the Erlang VM, so that a signal reaches the server.
    RUNNING_UNDER_SYSTEMD: "true",
    ERL_EPMD_ADDRESS: "127.0.0.1",
    ERL_EPMD_PORT: String(epmdPort),
    // These also hold for the helper VM that the server starts. Idle schedulers would otherwise busy-wait.
    ERL_FLAGS:
      "+S 1:1 +SDcpu 1:1 +sbwt none +sbwtdcpu none +sbwtdio none -start_epmd false " +
      "-kernel inet_dist_use_interface {127,0,0,1}",
    RABBITMQ_NODENAME: "hookhold@localhost",
    RABBITMQ_DIST_PORT: String(distributionPort),
    RABBITMQ_CONF_ENV_FILE: join(folder, "none"),
    RABBITMQ_ADVANCED_CONFIG_FILE: join(folder, "advanced.config"),
    RABBITMQ_CONFIG_FILE: join(folder, "rabbitmq.conf"),
    RABBITMQ_ENABLED_PLUGINS_FILE: join(folder, "enabled_plugins"),
    RABBITMQ_MNESIA_BASE: join(folder, "data"),
    RABBITMQ_LOG_BASE: folder,
    RABBITMQ_LOGS: "-",
  };
  const command = findRabbit() ?? "rabbitmq-server";
  const rabbit = await startProgram(folder, port, { command, env, ready: /Server startup complete/ }).catch(
    async (error) => {
      await epmd.close();
      throw error;
    },
  );
  return {
    ...rabbit,
    tlsPort,
    async close() {
      await rabbit.close();
      await epmd.close();
    },
  };
}
