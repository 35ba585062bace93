import { createHash } from "node:crypto";
import type { IncomingHttpHeaders } from "node:http";
import { Sha256 } from "@aws-crypto/sha256-js";
import { SignatureV4 } from "@smithy/signature-v4";

/** Credentials that no account has. */
export const AWS_AUTH = {
  type: "aws_sigv4",
  region: "eu-west-1",
  accessKeyId: "AKIAFAKEFORTESTS0000",
  secretAccessKey: "fake/secret+for/tests0123456789abcdefghi",
};

interface Request {
  method: string;
  url: string;
  headers: IncomingHttpHeaders;
  body: Buffer;
}

/** Signs the request again, as it arrived, with AWS's own signer. True if that gives the same Authorization header. */
export async function isSignedForAws({ method, url, headers, body }: Request, service: string, auth = AWS_AUTH) {
  const names = /SignedHeaders=([^,]+)/.exec(headers.authorization ?? "")?.[1].split(";");
  if (!names || Object.keys(headers).some((name) => /^x-amz-(?!sns-)/.test(name) && !names.includes(name)))
    return false;
  if (headers["x-amz-content-sha256"] !== createHash("sha256").update(body).digest("hex")) return false;
  const [path, search] = url.split(/\?(.*)/);
  const parameters = new URLSearchParams(search);
  const signer = new SignatureV4({
    credentials: auth,
    region: auth.region,
    service,
    sha256: Sha256,
    uriEscapePath: service !== "s3",
  });
  const signingDate = new Date(String(headers["x-amz-date"]).replace(/(....)(..)(..)T(..)(..)/, "$1-$2-$3T$4:$5:"));
  const signed = await signer.sign(
    {
      method,
      protocol: "http:",
      hostname: "127.0.0.1",
      path,
      query: Object.fromEntries([...parameters.keys()].map((name) => [name, parameters.getAll(name)])),
      headers: Object.fromEntries(names.map((name) => [name, headers[name] as string])),
      body,
    },
    { signingDate },
  );
  return signed.headers.authorization === headers.authorization;
}
