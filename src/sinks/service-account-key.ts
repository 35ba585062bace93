import { CredentialError, privateKeyPem, readPrivateKey } from "./pem.ts";

/** The members of Google's key file that Hookhold uses, under Google's names. */
export interface ServiceAccountKey {
  type: "service_account";
  client_email: string;
  private_key: string;
  private_key_id?: string;
  token_uri: string;
}

const GOOGLE_TOKEN_URL = "https://oauth2.googleapis.com/token";
const MIN_RSA_BITS = 2048;

/** Takes the key file's text, its base64 (which Terraform and Google's API give), or the parsed object. */
export function readServiceAccountKey(given: string | Record<string, unknown>): ServiceAccountKey {
  const file = typeof given === "string" ? parse(given) : given;
  // The other types tell a client to fetch a credential from a file, a program or a metadata server.
  if (file.type !== undefined && file.type !== "service_account")
    throw new CredentialError('is another kind of credential. Its "type" must be "service_account"');
  const member = (name: string): string | undefined => {
    const value = file[name];
    return typeof value === "string" && value !== "" ? value : undefined;
  };
  const [email, pem] = [member("client_email"), member("private_key")];
  if (!email || !pem)
    throw new CredentialError(`lacks "${email ? "private_key" : "client_email"}". Give a service account's key file`);
  const key = readPrivateKey(pem);
  if (key.asymmetricKeyType !== "rsa" || (key.asymmetricKeyDetails?.modulusLength ?? 0) < MIN_RSA_BITS)
    throw new CredentialError(`its "private_key" must be an RSA key of at least ${MIN_RSA_BITS} bits`);
  return {
    type: "service_account",
    client_email: email,
    private_key: privateKeyPem(key),
    private_key_id: member("private_key_id"),
    token_uri: member("token_uri") ?? GOOGLE_TOKEN_URL,
  };
}

function parse(pasted: string): Record<string, unknown> {
  const text = pasted.trim();
  const json = /^(ey|ew)/.test(text) ? Buffer.from(text, "base64").toString() : text;
  try {
    // A shell or a .env file may have turned the key's "\n" into line breaks, which JSON forbids inside a string.
    const file: unknown = JSON.parse(json.replace(/[\r\n\t\u00a0]/g, " "));
    if (file !== null && typeof file === "object") return file as Record<string, unknown>;
  } catch {
    // The parser's own message would quote the key.
  }
  throw new CredentialError("is not valid JSON. Give the contents of the service account's key file, whole");
}
