import { setFlagsFromString } from "node:v8";
import { Command } from "commander";
import { flagOf, OPTIONS, type OptionName, readConfig, variableOf } from "../config/config.ts";
import { descriptorLimit, MIN_DESCRIPTORS } from "../runtime/descriptors.ts";
import { messageOf } from "../runtime/log.ts";
import { activatedSocket } from "../server/socket-activation.ts";
import { banner } from "./banner.ts";
import { createLog } from "./create-log.ts";

export function serveCommand(): Command {
  const command = new Command("serve").description("Run the gateway").action(serve);
  for (const [name, option] of Object.entries(OPTIONS)) {
    const fallback = "fallback" in option && option.fallback ? ` (default: ${option.fallback})` : "";
    command.option(`${flagOf(name)} <value>`, `${option.description}${fallback} [${variableOf(name)}]`);
  }
  return command;
}

async function serve(flags: Partial<Record<OptionName, string>>): Promise<void> {
  const config = readConfig(flags, process.env);
  // With memory to spare, V8 lets the heap grow to four times its live size, and each dead object may pin a body.
  setFlagsFromString("--heap-growing-percent=70");
  // After a burst, V8 would allocate events straight into the old generation, where only a full collection frees them.
  setFlagsFromString("--no-allocation-site-pretenuring");
  const log = await createLog(config);
  const limit = descriptorLimit();
  const explain = (error: unknown): never => {
    if (limit >= MIN_DESCRIPTORS) throw error;
    // Node opens modules in parallel, and may report running out of descriptors as a missing module.
    const remedy = `Hookhold needs at least ${MIN_DESCRIPTORS} open files, and its hard limit is ${limit}.`;
    throw new Error(`${messageOf(error)}\n${remedy} Raise it with ulimit -Hn, or LimitNOFILE under systemd.`);
  };
  // Loaded here, so that the commands that only talk to a server start quickly.
  const { startGateway } = await import("../gateway/gateway.ts").catch(explain);
  const environment = { log, socketFd: activatedSocket(process.env), variables: process.env };
  const gateway = await startGateway(config, environment).catch(explain);

  // One Ctrl-C arrives twice, from the terminal and again from npm, so a second signal must not force an exit.
  const stop = (): void => {
    log.info("Stopping once the requests and attempts in hand are done");
    gateway.stop().catch((error) => {
      log.error({ cause: messageOf(error) }, "The gateway did not stop cleanly");
      process.exit(1);
    });
  };
  process.on("SIGTERM", stop).on("SIGINT", stop);
  process.stdout.write(await banner(gateway, config, process.stdout.isTTY));
}
