import { gzipSync } from "node:zlib";
import fc from "fast-check";
import { expect, test } from "vitest";
import { redactPathProblem } from "../../filters/redact-path.ts";
import { RequestView } from "../../requests/request.ts";
import { redact } from "./index.ts";

const [JSON_TYPE, FORM, XML] = ["application/json", "application/x-www-form-urlencoded", "text/xml"];
const viewOf = (type: string, body: string | Buffer, headers: string[] = [], query = "") =>
  new RequestView({
    method: "POST",
    path: "",
    query,
    headers: ["Content-Type", type, ...headers],
    body: Buffer.from(body),
  });

test.each([
  [
    JSON_TYPE,
    "body.a",
    '{"a":1,"b":1.10,"c":12345678901234567890,"d":1E400}',
    '{"b":1.10,"c":12345678901234567890,"d":1E400}',
  ],
  [JSON_TYPE, "body.**.email", '{"email":1,"a":[{"email":{"b":2},"c":"\\u00e9"}]}', '{"a":[{"c":"\\u00e9"}]}'],
  [JSON_TYPE, "body.email", '{"\\u0065mail":1,"b":"}\\"","email":2}', '{"b":"}\\""}'],
  [JSON_TYPE, "body.b", '{\n  "a": 1,\n  "b": 2\n}', '{\n  "a": 1\n}'],
  [JSON_TYPE, "body.a[1]", '{"a":[1,2,3]}', '{"a":[1,3]}'],
  [JSON_TYPE, "body.a[*].b", '{"a":[{"b":1},{"b":2,"c":3}]}', '{"a":[{},{"c":3}]}'],
  [JSON_TYPE, "body.email", '[{"email":1},{"email":2,"id":3}]', '[{},{"id":3}]'],
  [JSON_TYPE, "body.*.b", '{"b":0,"x":{"b":1},"y":{"b":2}}', '{"b":0,"x":{},"y":{}}'],
  [JSON_TYPE, "body.a.**", '{"a":{"b":1},"c":2}', '{"a":{},"c":2}'],
  [JSON_TYPE, "body.__proto__", '{"__proto__":1,"a":2}', '{"a":2}'],
  [FORM, "body.From", "From=%2B1555&Body=a+b&From=2", "Body=a+b"],
  [FORM, "body.**.email", "type=x&data%5Bemail%5D=a&data[list][0][email]=b", "type=x"],
  [
    FORM,
    "body.user.name",
    `payload=${encodeURIComponent('{"user":{"name":"x"}}')}`,
    `payload=${encodeURIComponent('{"user":{}}')}`,
  ],
  [FORM, "body.**.name", `a=1&b=${encodeURIComponent('{"name":"x"}')}`, "a=1&b=%7B%7D"],
  [
    XML,
    "body.**.email",
    '<a email="x" id="1"><s:email xmlns:s="u">x<email/></s:email><b>é</b></a>',
    '<a id="1"><b>é</b></a>',
  ],
  [XML, "body.a.b[1]", "<a>\r\n<b>1</b>😀<b><![CDATA[<]]></b><b/></a>", "<a>\r\n<b>1</b>😀<b/></a>"],
  [XML, "body.a.@id", "<a x=\" id='1'\" id='2'><b id='3'/></a>", "<a x=\" id='1'\"><b id='3'/></a>"],
  [XML, "body.a.#text", "<a id='1'>x<![CDATA[<y>]]></a>", "<a id='1'></a>"],
])("%s without %s", (type, path, body, expected) => {
  expect(redact(viewOf(type, body), [path]).body.toString()).toBe(expected);
});

test("XML that is labelled as a form is withheld", () => {
  expect(() => redact(viewOf(FORM, "<a><email>ann</email></a>"), ["body.**.email"])).toThrow("looks like XML");
});

test("a multipart body loses the named parts, files too, and keeps the bytes of the others", () => {
  const part = (disposition: string, content: string) =>
    `--b\r\nContent-Disposition: form-data; ${disposition}\r\n\r\n${content}\r\n`;
  const parts = [
    part('name="from"', "ann"),
    part('name="scan"; filename="a"', "ann"),
    part('name="logo"; filename="b"', "\xff\0"),
  ];
  const body = Buffer.from(`${parts.join("")}${part('name="meta"', '{"from":"ann","n":1.0}')}--b--\r\n`, "latin1");
  const redacted = redact(viewOf("multipart/form-data; boundary=b", body), ["body.**.from", "body.scan"]);
  expect({ ...(redacted.decoded.fields as object) }).toEqual({ meta: '{"n":1.0}' });
  expect(redacted.body.toString("latin1")).toContain("\xff\0");
  expect(redacted.body.toString("latin1")).not.toContain("ann");
});

test("a changed body is plain UTF-8, and says so. One that no path matches keeps its bytes", () => {
  const bytes = gzipSync(Buffer.from('{"a":1,"b":"é"}', "latin1"));
  const request = viewOf(`${JSON_TYPE}; charset=iso-8859-1`, bytes, ["Content-Encoding", "gzip"]);
  const redacted = redact(request, ["body.a"]);
  expect(redacted.body.toString()).toBe('{"b":"é"}');
  expect(redacted.headers).toEqual(["content-type", `${JSON_TYPE}; charset=utf-8`]);
  expect(redact(request, ["body.c"]).body).toBe(request.body);
});

test("headers and query parameters go, however they are spelled", () => {
  const request = viewOf("text/plain", "x", ["X-Shop", "1", "x-shop", "2", "X-Id", "3"], "%65mail=a&b=%20&email");
  const { headers, query } = redact(request, ["headers.X-SHOP", "query.email"]);
  expect({ headers, query }).toEqual({ headers: ["Content-Type", "text/plain", "X-Id", "3"], query: "b=%20" });
});

test.each([
  ["text/plain", "email: ann", "not JSON, XML or a form"],
  [JSON_TYPE, '{"email":"ann"', "not valid JSON"],
  [FORM, `a=1&b=${"[".repeat(300)}`, "nested deeper"],
])("a %s body whose fields cannot be read is refused", (type, body, cause) => {
  expect(() => redact(viewOf(type, body), ["body.**.email"])).toThrow(cause);
});

test.each(["email", "body.email*", "body.***.a", "headers.x-*", "headers.Content-Type"])("%s is no path", (path) => {
  expect(redactPathProblem(path)).toBeDefined();
});

test("in any JSON, ** removes the name everywhere and nothing else", () => {
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 4 },
      fc.jsonValue({ maxDepth: 1 }),
      fc.array(tie("value"), { maxLength: 3 }),
      fc.dictionary(fc.constantFrom("email", "a", '"', "b:"), tie("value")),
    ),
  }));
  fc.assert(
    fc.property(value, fc.constantFrom(0, 2), (json, indent) => {
      const text = JSON.stringify([json], null, indent);
      const expected = JSON.parse(text, (key, member) => (key === "email" ? undefined : member));
      expect(JSON.parse(redact(viewOf(JSON_TYPE, text), ["body.**.email"]).body.toString())).toEqual(expected);
    }),
    { seed: 19, numRuns: 300 },
  );
});
