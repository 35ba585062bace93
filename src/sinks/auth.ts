// The `auth` setting. Each kind of destination lists the methods that it takes.
import { z } from "zod";
import { MASK } from "../model/stored-request.ts";
import { originOf } from "../secrets/origin-only.ts";
import { type PartedSetting, secret, withSecretParts } from "./fields.ts";
import { readNatsCredentials } from "./nats-credentials.ts";
import { readServiceAccountKey, type ServiceAccountKey } from "./service-account-key.ts";

const MAX_SECRET_LENGTH = 8192;

const text = (maxLength: number): z.ZodString => z.string().trim().min(1).max(maxLength);
/** These values go into a header, or into the scope of a signature. */
const word = (maxLength: number): z.ZodString =>
  text(maxLength).regex(/^[!-~]*$/, "expected printable ASCII without spaces");
/** The mask that the API shows may be sent back, and then stands for the stored secret. */
const secretWord = (maxLength: number): z.ZodString =>
  text(maxLength).regex(new RegExp(`^([!-~]*|${MASK})$`), "expected printable ASCII without spaces");
const awsName = text(60).regex(/^[a-z\d-]*$/, "expected lower-case letters, digits and hyphens");

export const basicAuth = z
  .strictObject({
    type: z.literal("basic"),
    username: z.string().max(1000).describe("The user name.").optional(),
    password: secret(z.string().min(1).max(MAX_SECRET_LENGTH).describe("The password.")),
  })
  .meta({ title: "User name and password" });

export const tokenAuth = z
  .strictObject({
    type: z.literal("token"),
    token: secret(secretWord(MAX_SECRET_LENGTH).describe("The token that the broker asks for.")),
  })
  .meta({ title: "Token" });

export const oauth2Auth = z
  .strictObject({
    type: z.literal("oauth2"),
    tokenUrl: text(2000).describe("The OAuth2 token endpoint. It must pass the egress policy."),
    clientId: text(1000).describe("The OAuth2 client's id."),
    clientSecret: secret(text(MAX_SECRET_LENGTH).describe("The OAuth2 client's secret.")),
    scope: text(2000).describe("The scopes to ask for, separated by spaces.").optional(),
    audience: text(2000).describe("Whom the token is for.").optional(),
  })
  .meta({ title: "OAuth2 client credentials" });

export const awsAuth = z
  .strictObject({
    type: z.literal("aws_sigv4"),
    accessKeyId: word(128).describe("The AWS access key's id."),
    secretAccessKey: secret(secretWord(1000).describe("The AWS access key's secret.")),
    sessionToken: secret(secretWord(MAX_SECRET_LENGTH).describe("Only for temporary AWS credentials.")).optional(),
    region: awsName.describe("Such as eu-west-1. Needed unless the URL's host names it.").optional(),
    service: awsName.describe("Such as execute-api or lambda. Needed unless the URL's host names it.").optional(),
  })
  .meta({ title: "AWS Signature Version 4" });

export const googleAuth = z
  .strictObject({
    type: z.literal("gcp_id_token"),
    serviceAccountKey: secret(
      z
        .union([text(2 * MAX_SECRET_LENGTH), z.record(z.string(), z.unknown())])
        .meta({ description: "The JSON key of a Google service account.", contentMediaType: "application/json" }),
    ),
    audience: text(2000).describe("Whom the token is for.").optional(),
  })
  .meta({ title: "Google ID token" });

export const natsAuth = z
  .strictObject({
    type: z.literal("nats_credentials"),
    credentials: secret(
      text(2 * MAX_SECRET_LENGTH).meta({
        description: "The contents of a NATS .creds file, or an NKey seed.",
        contentMediaType: "text/plain",
      }),
    ),
  })
  .meta({ title: "Credentials file or NKey" });

type Method =
  typeof natsAuth | typeof basicAuth | typeof tokenAuth | typeof oauth2Auth | typeof awsAuth | typeof googleAuth;
export type Auth = z.output<Method>;
export type AuthOf<Type extends Auth["type"]> = Extract<Auth, { type: Type }>;

export function authSetting<const Methods extends readonly [Method, ...Method[]]>(
  ...methods: Methods
): PartedSetting<z.output<Methods[number]>> {
  return withSecretParts(z.discriminatedUnion("type", methods) as z.ZodType<Auth>, {
    description: "How Hookhold proves who it is. A secret that is left out stays as it is.",
    keepsSecrets: (before, given) => ownerOf(before) === ownerOf(given),
    clean(auth, read) {
      if (auth.type === "nats_credentials") read("credentials", () => readNatsCredentials(auth.credentials));
      if (auth.type !== "gcp_id_token") return auth;
      const key = read("serviceAccountKey", () => readServiceAccountKey(auth.serviceAccountKey));
      return { ...auth, serviceAccountKey: JSON.stringify(key) };
    },
  }) as PartedSetting<z.output<Methods[number]>>;
}

/** Where the method gets its tokens, if it uses any. */
export function tokenUrlOf(auth: Auth | null): string | undefined {
  if (auth?.type === "gcp_id_token")
    return (JSON.parse(auth.serviceAccountKey as string) as ServiceAccountKey).token_uri;
  return auth?.type === "oauth2" ? auth.tokenUrl : undefined;
}

/**
 * Whose the secrets are. A client secret stays with its token endpoint's origin. Otherwise anyone who can change
 * `tokenUrl` could read the secret at a server of their own. A secret also stays with its audience, or the receiver
 * could be handed a token that opens another service.
 */
function ownerOf(auth: Partial<Auth>): string {
  if (auth.type === "oauth2")
    return `oauth2 ${URL.canParse(auth.tokenUrl ?? "") && originOf(auth.tokenUrl ?? "")} ${auth.audience ?? ""}`;
  if (auth.type === "gcp_id_token") return `gcp_id_token ${auth.audience ?? ""}`;
  return auth.type === "aws_sigv4" ? `aws_sigv4 ${auth.accessKeyId}` : String(auth.type);
}
