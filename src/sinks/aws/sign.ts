import { hash } from "node:crypto";
import aws4 from "aws4";
import type { EgressRequest } from "../../egress/index.ts";
import { type AwsAuth, scopeOf } from "./scope.ts";

type Signable = Pick<EgressRequest, "method" | "path" | "headers" | "body">;
export type Sign = (request: Signable, now: number) => Pick<EgressRequest, "path" | "headers">;

/** Proxies may rewrite other headers, which would break the signature. */
const SIGNED_HEADER = /^(x-amz-|content-type$|content-md5$)/;
/** Given one of these, aws4 would escape the whole path again, and so turn a `%40` elsewhere in it into `%2540`. */
const UNESCAPED = /["<>[\\\]^`{|}]/g;

/** Signs with Signature Version 4. The path that is returned is the one that was signed, and must be sent. */
export function awsSigner(url: string, auth: AwsAuth, service?: string): Sign {
  const { host } = new URL(url);
  const scope = scopeOf(url, auth, service);
  // aws4 reads the machine's own credentials only if it is given none.
  const { accessKeyId, secretAccessKey, sessionToken } = auth;
  const credentials = { accessKeyId, secretAccessKey, sessionToken };

  return ({ method, path, headers, body }, now) => {
    const unsigned: string[] = [];
    const signed: Record<string, string> = {
      "x-amz-date": new Date(now).toISOString().replace(/[-:]|\.\d+/g, ""),
      "x-amz-content-sha256": hash("sha256", body ?? "", "hex"),
    };
    const toSign = new Map<string, string>();
    for (let at = 0; at < headers.length; at += 2) {
      const [name, value] = [headers[at] as string, headers[at + 1] as string];
      const lower = name.toLowerCase();
      if (SIGNED_HEADER.test(lower)) toSign.set(lower, toSign.has(lower) ? `${toSign.get(lower)},${value}` : value);
      else unsigned.push(name, value);
    }
    for (const [name, value] of toSign) {
      // HTTP sends Latin-1 and aws4 hashes UTF-8, so only ASCII can be signed.
      if (/^[ -~]*$/.test(value)) signed[name] = value;
      else unsigned.push(name, value);
    }
    const escaped = path.replace(UNESCAPED, encodeURIComponent);
    const result = aws4.sign({ ...scope, host, method, path: escaped, headers: signed }, credentials);
    return {
      path: result.path as string,
      headers: [
        ...unsigned,
        ...Object.entries(result.headers ?? {})
          .flat()
          .map(String),
      ],
    };
  };
}
