import { expect, test } from "vitest";
import { AWS_AUTH, isSignedForAws } from "../../../test/support/aws.ts";
import { headerPairs } from "../../requests/request.ts";
import type { AwsAuth } from "./scope.ts";
import { awsSigner } from "./sign.ts";

test("a repeated header keeps every value, and every printable character of a path is signed as it is sent", async () => {
  const sign = awsSigner("https://api.example.com", AWS_AUTH as AwsAuth, "lambda");
  const request = { method: "POST", body: Buffer.from("{}") } as const;
  for (const mark of "!\"$'()*+,:;<=>@[\\]^`{|}~") {
    const given = ["x-amz-sns-tag", "a", "X-Amz-Sns-Tag", "b"];
    const signed = sign({ ...request, path: `/a%2F${mark}?to=a%40b`, headers: given }, 0);
    const headers = Object.fromEntries(headerPairs(signed.headers).map(([name, value]) => [name.toLowerCase(), value]));
    expect(headers["x-amz-sns-tag"]).toBe("a,b");
    expect(decodeURIComponent(signed.path)).toBe(`/a/${mark}?to=a@b`);
    expect(await isSignedForAws({ ...request, url: signed.path, headers }, "lambda"), mark).toBe(true);
  }
});
