import { isDeepStrictEqual } from "node:util";
import { Command, InvalidArgumentError, Option } from "commander";
import { eventTypeMistake } from "../../filters/filter-mistakes.ts";
import { DAY_MS, SECOND_MS } from "../../runtime/time.ts";
import { connect, withConnectionFlags } from "../connection.ts";
import { CliError, EXIT } from "../errors.ts";
import { examples } from "../help.ts";
import { readText } from "../input.ts";
import { noteRetention } from "../retention-note.ts";
import { note } from "../terminal/output.ts";
import { readTime } from "../values.ts";
import { execWith } from "./exec.ts";
import { follow } from "./follow.ts";
import { forwardTo, forwardUrlOf, INSECURE_HELP } from "./forward.ts";
import type { Handler, RelayedEvent, Signing } from "./handler.ts";
import { developerOf, listenerNameOf, NAME_HELP } from "./identity.ts";
import { fetchWithIdleTimeout } from "./idle-timeout.ts";
import { handleWithRetries } from "./retry.ts";
import { envOf, type RouteFlags, shapedBy, withRouteFlags } from "./shape.ts";
import { showEvent, showSecrets } from "./show.ts";

interface Flags extends RouteFlags {
  forward?: string;
  appendPath?: boolean;
  insecure?: boolean;
  exec?: string;
  since?: string;
  eventType?: string[];
  excludeEventType?: string[];
  filter?: string;
  name?: string;
  heartbeatSeconds: number;
  json?: boolean;
}

export function listenCommand(): Command {
  const command = new Command("listen")
    .summary("Bring a source's events to your machine")
    .description(
      "Brings a source's accepted events to your machine, in order, and resumes where it last stopped. " +
        "It needs a key with the consume scope, and takes nothing away from destinations or other listeners.",
    )
    .argument("<source>", "The source's id or name")
    .option("--forward <url>", "POST each event here, signed with your own secrets")
    .option("--append-path", "With --forward: add the request's sub-path and query to the URL")
    .option("--insecure", INSECURE_HELP)
    .addOption(
      new Option("--exec <command>", "Run this for each event, with the body on standard input").conflicts("forward"),
    )
    .option("--since <when>", "Begin at now, oldest, a time, or a while ago such as 2h")
    .option("--event-type <type>", "Only events of this type, such as invoice.*. Can be repeated", addTypes)
    .option("--exclude-event-type <type>", "No events of this type. Can be repeated", addTypes)
    .option("--filter <json>", "Only events that pass this filter, written as for a route, or @file")
    .option("--name <name>", NAME_HELP)
    .option(
      "--heartbeat-seconds <n>",
      "How often the server answers when idle. After twice that, the CLI reconnects",
      seconds,
      10,
    )
    .option("--json", "Print each event as a line of JSON")
    .addHelpText(
      "after",
      examples(
        "hookhold listen stripe --forward http://localhost:3000/hook",
        "hookhold listen stripe --forward 3000/hook --since 2h --event-type 'invoice.*'",
        "hookhold listen stripe --forward 3000/hook --route billing",
        "hookhold listen github --exec ./on-event.sh",
      ),
    );
  return withConnectionFlags(withRouteFlags(command)).action((source: string) => listen(command, source));
}

async function listen(command: Command, source: string): Promise<void> {
  const flags = command.optsWithGlobals<Flags>();
  const { exec, eventType: eventTypes, excludeEventType: excludeEventTypes, heartbeatSeconds: waitSeconds } = flags;
  const filter = flags.filter?.startsWith("@") ? await readText(flags.filter.slice(1)) : flags.filter;
  const url = flags.forward === undefined ? undefined : forwardUrlOf(flags.forward);
  const local = handlerFor(url, flags);
  const { route } = flags;
  const env = envOf(flags);
  const client = connect(command, { timeoutMs: DAY_MS, fetch: fetchWithIdleTimeout(2 * waitSeconds * SECOND_MS) });
  const narrowing = excludeEventTypes || filter ? [excludeEventTypes?.toSorted(), filter] : [];
  const identity = {
    name: listenerNameOf(flags.name, [url, exec, eventTypes?.toSorted(), ...narrowing, ...(route ? [route] : [])]),
    developer: developerOf(flags.name),
  };
  const since = /^(now|oldest)$/.test(flags.since ?? "now") ? flags.since : readTime(flags.since ?? "", "--since");
  const started = await client.listeners.start({ sourceId: source, ...identity, since, route });
  const handler = local && started.routeId ? shapedBy(client, started.routeId, env, local) : local;
  await noteRetention(client, since);

  const stopping = new AbortController();
  const { signal } = stopping;
  for (const name of ["SIGINT", "SIGTERM"]) process.once(name, () => stopping.abort());
  let shown = started.signing;
  if (url) showSecrets(shown);
  note(`Listening to ${started.sourceName}${url ? `, and forwarding to ${url}` : ""}. Ctrl-C stops it.`);
  if (started.backlog > 0)
    note(
      `Catching up on ${eventTypes || narrowing.length > 0 ? "up to " : ""}${started.backlog} first. --since now would skip them.`,
    );

  async function handle(event: RelayedEvent, signing: Signing): Promise<void> {
    if (url && !isDeepStrictEqual(signing, shown)) showSecrets(signing);
    shown = signing;
    const outcome = handler && (await handleWithRetries(handler, event, signing, signal));
    showEvent(event, outcome, flags.json ?? false);
    if (url && outcome?.result !== "handled" && outcome?.result !== "skipped")
      note(`  To send it again: hookhold events replay ${event.id} ${forwardFlags(url, flags, started.routeId)}`);
  }
  const listener = { sourceId: started.sourceId, ...identity, eventTypes, excludeEventTypes, filter, waitSeconds };
  await follow(client, listener, started.cursor, handle, signal);
}

function handlerFor(
  url: string | undefined,
  { exec, route, appendPath = false, insecure = false }: Flags,
): Handler | undefined {
  if (url) return forwardTo({ url, appendPath }, insecure);
  if (appendPath) throw new CliError("--append-path needs --forward.", EXIT.usage);
  if (insecure) throw new CliError("--insecure needs --forward.", EXIT.usage);
  if (route !== undefined && exec === undefined) throw new CliError("--route needs --forward or --exec.", EXIT.usage);
  if (exec?.trim() === "") throw new CliError("--exec needs a command.", EXIT.usage);
  return exec === undefined ? undefined : execWith(exec);
}

function forwardFlags(url: string, { appendPath, insecure, name }: Flags, routeId: string | null): string {
  const quoted = (text: string): string => (/^[\w:/.@-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`);
  const flags = [appendPath && "--append-path", insecure && "--insecure", name && `--name ${quoted(name)}`];
  return ["--forward", quoted(url), ...flags.filter(Boolean), ...(routeId ? ["--route", routeId] : [])].join(" ");
}

function addTypes(text: string, earlier: string[] = []): string[] {
  const types = text.split(",").map((type) => type.trim());
  if (types.includes("")) throw new InvalidArgumentError("Expected a type, such as invoice.paid or invoice.*");
  const mistake = types.map(eventTypeMistake).find(Boolean);
  if (mistake) throw new InvalidArgumentError(`It ${mistake}.`);
  return [...earlier, ...types];
}

function seconds(text: string): number {
  if (/^\d+$/.test(text) && Number(text) >= 1 && Number(text) <= 50) return Number(text);
  throw new InvalidArgumentError("Expected a whole number from 1 to 50.");
}
