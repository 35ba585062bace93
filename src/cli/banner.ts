import { join } from "node:path";
import type { Config } from "../config/config.ts";
import { ADMIN_KEY_FILE } from "../config/defaults.ts";
import type { Gateway } from "../gateway/gateway.ts";
import { DEFAULT_WORKSPACE_NAME, ingestUrlOf } from "../model/settings.ts";
import { STARTER_SOURCE_NAME } from "../operations/first-start.ts";
import { VERSION } from "../runtime/version.ts";
import { describeDatabase } from "../store/postgres/url.ts";

/** What `serve` prints once it is ready. URLs that hold a secret appear only on the first start, or on a terminal. */
export async function banner(gateway: Gateway, config: Config, isTerminal: boolean): Promise<string> {
  const { url, apiUrl, firstStart, services } = gateway;
  const lines = [
    `Hookhold ${VERSION} is listening on ${url}`,
    `  Dashboard  ${apiUrl}/`,
    `  API        ${apiUrl}/v1`,
    `  Data       ${config.databaseUrl ? `PostgreSQL at ${describeDatabase(config.databaseUrl)}` : config.dataDir}`,
    `  Admin key  ${config.adminKey ? "as you set it" : `in ${join(config.dataDir, ADMIN_KEY_FILE)}`}`,
  ];
  if (config.oidcIssuer) {
    lines.push(`  Sign-on    ${config.oidcIssuer}, with the redirect URI ${gateway.dashboardUrl}/sign-in/callback`);
  }
  if (config.roles.has("api") && (firstStart || isTerminal)) {
    // Making a link writes to the store. If the store cannot be written to, start without the link.
    const link = await gateway.newSignInLink().catch(() => undefined);
    if (link)
      lines.push(
        "",
        "Sign in with this link. It works once, for 15 minutes, and `hookhold open` makes another:",
        `  ${link}`,
      );
  }
  const workspace = services.catalog.workspaceNamed(DEFAULT_WORKSPACE_NAME);
  const starter = services.catalog
    .all("source")
    .find(
      ({ name, workspaceId, archivedAt }) =>
        name === STARTER_SOURCE_NAME && workspaceId === workspace?.id && archivedAt === null,
    );
  if (starter && (firstStart || isTerminal)) {
    const ingestUrl = ingestUrlOf(services.publicUrl, starter.token);
    lines.push(
      "",
      `The source "${STARTER_SOURCE_NAME}" takes webhooks at ${ingestUrl}`,
      "Send it one:",
      `  curl ${ingestUrl} -H 'content-type: application/json' -d '{"type":"hello"}'`,
    );
  }
  return `${lines.join("\n")}\n\n`;
}
