import { readdirSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";

test.each(["ioredis", "@nats-io/nats-core", "amqplib"])("%s loads only with its own sink", (library) => {
  const chunks = readdirSync("dist/cli")
    .filter((name) => /^main\.js$|-[A-Z\d]{8}\.js$/.test(name))
    .map((name) => ({ name, code: readFileSync(`dist/cli/${name}`, "utf8") }));
  const loads = (code: string) =>
    code.includes(`// node_modules/${library}/`) || code.includes(`resolve("${library}")`);
  const [holder, ...others] = chunks.filter(({ code }) => loads(code));
  expect([holder.name, ...others]).toEqual([expect.stringMatching(/^sink-/)]);
  expect(chunks.filter(({ code }) => code.includes(`from "./${holder.name}"`))).toEqual([]);
});
