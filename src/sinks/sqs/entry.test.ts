import { expect, test } from "vitest";
import { entryOf } from "./entry.ts";

test("traceparent stays an attribute of its own when it is the eleventh header", () => {
  const names = [...Array.from({ length: 10 }, (_, n) => `x-relay-${n}`), "traceparent"];
  const message: any = { body: Buffer.from("{}"), headers: names.flatMap((name) => [name, "value"]) };
  const { MessageAttributes } = (entryOf(message, false) as any).fields;
  expect(Object.keys(MessageAttributes)).toHaveLength(10);
  expect(MessageAttributes.traceparent.StringValue).toBe("value");
});
