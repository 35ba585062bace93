import type { Command } from "commander";
import { connect } from "../connection.ts";
import { CliError, EXIT } from "../errors.ts";
import { runOperation } from "../generated/command.ts";
import { forwardTo, forwardUrlOf, INSECURE_HELP } from "./forward.ts";
import { developerOf, NAME_HELP } from "./identity.ts";
import { tryOnce } from "./retry.ts";
import { envOf, shapedBy, withRouteFlags } from "./shape.ts";
import { showEvent, showSecrets } from "./show.ts";

/** Downloading a large body may take long. */
const TIMEOUT_MS = 10 * 60_000;

/** Adds --forward to `events replay`. */
export function withForward(command: Command): Command {
  const ofOperation = command.options.filter(({ long }) => /^--(destination|new-webhook-id$|data$)/.test(long ?? ""));
  return withRouteFlags(command, "Its id")
    .option("--forward <url>", "Send it from here to this URL, as `listen` would, and to no destination")
    .option("--append-path", "With --forward: add the request's sub-path and query to the URL")
    .option("--insecure", INSECURE_HELP)
    .option("--name <name>", NAME_HELP)
    .action(async (id: string | undefined) => {
      const { forward, appendPath = false, insecure = false, name, json = false, ...flags } = command.optsWithGlobals();
      const env = envOf(flags);
      if (forward === undefined) {
        // The user probably forgot --forward. Going on would send the event to the real destinations.
        if (appendPath || name) throw new CliError("--append-path and --name need --forward.", EXIT.usage);
        if (flags.route !== undefined) throw new CliError("--route needs --forward.", EXIT.usage);
        if (insecure) throw new CliError("--insecure needs --forward.", EXIT.usage);
        return runOperation(command);
      }
      const stray = ofOperation.find((option) => flags[option.attributeName()] !== undefined);
      if (stray) throw new CliError(`${stray.long} cannot be used with --forward.`, EXIT.usage);
      if (id === undefined) throw new CliError("<event> is required.", EXIT.usage);

      const local = forwardTo({ url: forwardUrlOf(forward), appendPath }, insecure);
      const client = connect(command, { timeoutMs: TIMEOUT_MS });
      const handler = flags.route === undefined ? local : shapedBy(client, flags.route, env, local);
      const { event, signing } = await client.listeners.event({ id, developer: developerOf(name) });
      showSecrets(signing);
      const outcome = await tryOnce(handler, event, signing, 1, new AbortController().signal);
      showEvent(event, outcome, json);
      if (outcome.result !== "handled") process.exitCode = EXIT.failed;
    });
}
