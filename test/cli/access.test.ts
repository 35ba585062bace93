import { expect, test } from "vitest";
import { DAY_MS } from "../../src/runtime/time.ts";
import { cliOf } from "../support/cli.ts";
import { startTestGateway } from "../support/gateway.ts";
import { tempDir } from "../support/temp-dir.ts";

test("keys and members take sources by name, an expiry is a time from now, and login needs an issuer", async () => {
  const cli = cliOf(await startTestGateway());
  const before = Date.now();
  const key = await cli.json("keys create contractor --scope read --source starter --expires 30d");
  expect(Date.parse(key.expiresAt) - 30 * DAY_MS).toSatisfy((at: number) => at >= before && at <= Date.now());
  const { stdout } = await cli.ok("members create developer --group /eng/web --source starter");
  expect(stdout).toMatch(/Sources +starter/);
  expect(await cli.json("members update /eng/web --no-source")).toMatchObject({ role: "developer", sources: null });
  expect(await cli.run("login", { env: { XDG_CONFIG_HOME: tempDir() } })).toMatchObject({
    code: 4,
    stderr: expect.stringContaining("has no single sign-on"),
  });
});
