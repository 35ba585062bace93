import { readdirSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";

test.each(["@nats-io/nats-core", "amqplib"])("%s loads only with its own sink", (library) => {
  const chunks = readdirSync("dist/cli")
    .filter((name) => /^main\.js$|-[A-Z\d]{8}\.js$/.test(name))
    .map((name) => ({ name, code: readFileSync(`dist/cli/${name}`, "utf8") }));
  const loads = (code: string) =>
    code.includes(`// node_modules/${library}/`) || code.includes(`resolve("${library}")`);
  const [holder, ...others] = chunks.filter(({ code }) => loads(code));
  expect([holder.name, ...others]).toEqual([expect.stringMatching(/^sink-/)]);
  expect(chunks.filter(({ code }) => code.includes(`from "./${holder.name}"`))).toEqual([]);
});

test("a start loads neither the AWS signer nor the code that fetches tokens", () => {
  const codeOf = (name: string) => readFileSync(`dist/cli/${name}`, "utf8");
  const names = readdirSync("dist/cli").filter((name) => /^main\.js$|-[A-Z\d]{8}\.js$/.test(name));
  const loaded = new Set(names.filter((name) => /^(main\.js|serve-|gateway-)/.test(name)));
  for (const name of loaded)
    for (const [, imported] of codeOf(name).matchAll(/(?:from|import) "\.\/([\w-]+\.js)"/g)) loaded.add(imported);
  const atStart = [...loaded].map(codeOf).join("");
  expect(atStart).toContain("// dist/sinks/http/sink.js");
  expect(atStart).not.toMatch(/node_modules\/aws4|dist\/sinks\/(http\/auth\/|s3\/sink|sqs\/sink)/);
});
