import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { apiClient } from "../support/api.ts";
import { githubSource } from "../support/github.ts";
import { freePort } from "../support/postgres.ts";

/** Each broker's sink loads its library. Only a sink that has loaded can be refused a connection. */
export async function expectSinksLoad({ url, cwd }: { url: string; cwd: string }) {
  const api = apiClient(() => url, readFileSync(join(cwd, "hookhold-data", "admin.key"), "utf8").trim());
  const port = await freePort();
  for (const [type, field] of Object.entries({ amqp: "routingKey", redis: "stream", nats: "subject" })) {
    const source = await githubSource(api);
    await source.addDestination(`${type}://127.0.0.1:${port}`, { type, [field]: "events" });
    expect((await api.delivery(await source.send({}), "retrying")).lastError).toContain("ECONNREFUSED");
  }
}
