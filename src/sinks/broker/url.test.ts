import fc from "fast-check";
import { expect, test } from "vitest";
import { advertisedMember, credentialsIn } from "./url.ts";

test("any escaped user name and password are read back exactly, and leave nothing in the URL", () => {
  const text = fc.string({ unit: "grapheme" });
  const property = fc.property(text, text, (user, password) => {
    const pasted = `amqps://${encodeURIComponent(user)}:${encodeURIComponent(password)}@host:5671/a%40b`;
    expect(credentialsIn(pasted)).toEqual({ url: "amqps://host:5671/a%40b", user, password });
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});

test.each(["a/b+c=", "6379/x", "a?b#c", "a@b:c", "100%"])("the unescaped password %s is read whole", (password) => {
  expect(credentialsIn(`redis://me:${password}@host/0`)).toEqual({ url: "redis://host/0", user: "me", password });
});

test.each([
  ["node-2.internal:6380", "node-2.internal"],
  [":6380", "seed"],
  ["[::1]:6380", "::1"],
  ["::1:6380", "::1"],
  ["?:6380", undefined],
  ["user@host:6380", undefined],
  [6380, undefined],
])("the advertised member %s has the host %s", (text, host) => {
  expect(advertisedMember(text, "seed")).toEqual(host && { host, port: 6380, isAdvertised: true });
});
