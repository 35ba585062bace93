import { send } from "./api.ts";
import { sqlOn } from "./database.ts";
import { type Settings, startTestGateway } from "./gateway.ts";
import { githubSource } from "./github.ts";
import { packedRequests } from "./packs.ts";
import { envOf, runCli } from "./process.ts";
import { startReceiver } from "./receiver.ts";

/** Runs a command that works on the store of an install with these settings. */
export function runOn(settings: Settings, args: string[], env: Record<string, string> = {}) {
  return runCli(args, { env: { ...envOf(settings), ...env } });
}

/** An install with typical data: a delivered event, an open delivery, a sealed credential and a cursor. */
export async function startUsedInstall(overrides: Settings = {}) {
  const gateway = await startTestGateway(overrides);
  const { api } = gateway;
  const receiver = await startReceiver();
  const source = await githubSource(api);
  const destination = await source.addDestination(receiver.url, { name: "app" });
  const trigger = await api.post("/triggers", { sourceId: source.id });
  await api.delivery(await source.send(Buffer.from([0, 255, 1])), "delivered");
  const { nextCursor: cursor } = await api.get(`/triggers/${trigger.id}/wait`);

  const verifier = { provider: "token", header: "x-token", secrets: ["a wrong token"] };
  const tokens = await api.post("/sources", { name: "tokens", verifier });
  const { body } = await send(tokens.ingestUrl, { headers: { "x-token": "the right token" }, body: {} });
  await api.admitted(body.id);
  await api.post(`/sources/${tokens.id}/destinations`, { url: receiver.url, name: "held", paused: true });

  return {
    gateway,
    api,
    receiver,
    source,
    destination,
    waitPath: `/triggers/${trigger.id}/wait?waitSeconds=0&cursor=${cursor}`,
    /** Whether the credential that was sealed at capture can still be opened, and verifies. */
    async reverified(client = api) {
      await client.patch("/sources/tokens", { verifier: { provider: "token", secrets: ["the right token"] } });
      return (await client.finished(await client.post("/sources/tokens/reverify"))).affected === 1;
    },
  };
}

/** Every row that a restore must bring back as it was. */
export async function historyOf(settings: Settings) {
  const tables = ["events", "claims", "deliveries", "attempts", "sequences", "sourceStates", "stats"];
  const history: Record<string, unknown> = {};
  for (const table of tables) history[table] = await sqlOn(settings, `select * from "${table}" order by 1, 2, 3`);
  const requests = [...(await packedRequests(settings)), ...(await sqlOn(settings, "select * from requests"))];
  return { ...history, requests: requests.sort((a, b) => (a.id < b.id ? -1 : 1)) };
}
