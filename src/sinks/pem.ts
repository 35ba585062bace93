// Reads certificates and private keys as people paste them. A form, a YAML file or a variable may have turned the line
// breaks into spaces or into "\n", and OpenSSL's own output has text between the blocks.
import { createPrivateKey, type KeyObject, X509Certificate } from "node:crypto";

/** Its message completes a sentence about the field, and never quotes the input. */
export class CredentialError extends Error {}

interface Block {
  label: string;
  body: string;
}

/** The main thread signs with the key for each new connection, and a longer key would hold up other work. */
const MAX_RSA_BITS = 4096;
/** A little more than an RSA key of that many bits takes. */
const MAX_KEY_BYTES = 2500;
const DER_LENGTH = "(?:[0-7].|81..|82....)";
const RSA_EC_OR_EDDSA = "06(?:092a864886f70d010101|072a8648ce3d0201|032b657[01])";
/** How a key starts, in hex: PKCS #1, SEC 1, or PKCS #8 with one of those algorithms. */
const KEY_START = new RegExp(`^30${DER_LENGTH}02010[01](?:02|04|30${DER_LENGTH}${RSA_EC_OR_EDDSA})`);
const TOO_LONG = `has more than ${MAX_RSA_BITS} bits. Use a shorter key`;
const DAMAGED_KEY = "the private key is damaged. Copy it again, whole";
const BOUNDARY = /-----(BEGIN|END) ([A-Z\d ]{1,40})-----/g;

export function readCertificates(text: string): X509Certificate[] {
  const blocks = blocksOf(text);
  const certificates = blocks.filter(({ label }) => label === "CERTIFICATE" || label === "TRUSTED CERTIFICATE");
  if (certificates.length === 0) throw new CredentialError(absence("CERTIFICATE", blocks, text));
  return certificates.map((block, at) => {
    try {
      return new X509Certificate(pemOf(block));
    } catch {
      const which = certificates.length > 1 ? `certificate number ${at + 1}` : "the certificate";
      throw new CredentialError(`${which} is damaged. Copy it again, whole`);
    }
  });
}

export function readPrivateKey(text: string): KeyObject {
  const blocks = blocksOf(text);
  const [block, another] = blocks.filter(isPrivateKey);
  if (!block) throw new CredentialError(absence("PRIVATE KEY", blocks, text));
  if (another) throw new CredentialError("holds several private keys. Give only one");
  if (block.label.startsWith("OPENSSH")) throw new CredentialError("is an SSH key. Give a key in PKCS #8 or PKCS #1");
  if (block.label.startsWith("ENCRYPTED") || block.body.includes("Proc-Type:"))
    throw new CredentialError("is protected by a passphrase. Remove that with `openssl pkey -in key.pem`");
  const key = parsePrivateKey(block);
  if ((key.asymmetricKeyDetails?.modulusLength ?? 0) > MAX_RSA_BITS) throw new CredentialError(TOO_LONG);
  if (key.asymmetricKeyType === "rsa" && hasOversizeFactors(key)) throw new CredentialError(DAMAGED_KEY);
  return key;
}

/** Checks the bytes first, because OpenSSL can take minutes just to read a large DSA or Diffie-Hellman key. */
function parsePrivateKey(block: Block): KeyObject {
  const der = Buffer.from(base64Of(block), "base64");
  if (!KEY_START.test(der.toString("hex", 0, 32)))
    throw new CredentialError("the private key is damaged, or is not an RSA, EC or EdDSA key");
  if (der.length > MAX_KEY_BYTES) throw new CredentialError(TOO_LONG);
  try {
    return createPrivateKey(pemOf(block));
  } catch {
    throw new CredentialError(DAMAGED_KEY);
  }
}

/** The factors set the cost of a signature, and OpenSSL does not check them against the modulus. */
function hasOversizeFactors(key: KeyObject): boolean {
  const { n = "", p, q, dp, dq } = key.export({ format: "jwk" });
  return [p, q, dp, dq].some((part = "") => part.length > n.length * 0.6);
}

export function holdsPrivateKey(text: string): boolean {
  return /-----BEGIN [A-Z\d ]{0,28}PRIVATE KEY-----/.test(unwrapped(text));
}

export function privateKeyPem(key: KeyObject): string {
  return key.export({ type: "pkcs8", format: "pem" }) as string;
}

function isPrivateKey({ label }: Block): boolean {
  return label.endsWith("PRIVATE KEY");
}

/** Kubernetes secrets and kubeconfig files hold the base64 of the whole PEM file. */
function unwrapped(pasted: string): string {
  return pasted.trimStart().startsWith("LS0t") ? Buffer.from(pasted, "base64").toString() : pasted;
}

function blocksOf(pasted: string): Block[] {
  const text = unwrapped(pasted);
  const boundaries = [...text.matchAll(BOUNDARY)];
  return boundaries.flatMap(({ 0: line, 1: edge, 2: label = "", index }, at) => {
    if (edge === "END") return [];
    const end = boundaries[at + 1];
    if (end?.[1] !== "END") throw new CredentialError(`is cut short: it lacks the line -----END ${label}-----`);
    return [{ label, body: text.slice(index + line.length, end.index) }];
  });
}

function base64Of({ body }: Block): string {
  return body.replace(/(?<!\\)\\+[rn]|\s/g, "");
}

function pemOf(block: Block): string {
  const { label } = block;
  const lines = base64Of(block).match(/.{1,64}/g) ?? [];
  return `-----BEGIN ${label}-----\n${lines.join("\n")}\n-----END ${label}-----\n`;
}

/** Says what the text holds in place of the wanted block. */
function absence(wanted: string, blocks: Block[], text: string): string {
  const expected = `expected PEM text, which starts with -----BEGIN ${wanted}-----`;
  if (blocks.length > 0)
    return `${expected}, but found only: ${[...new Set(blocks.map(({ label }) => label))].slice(0, 3).join(", ")}`;
  return /^\S{1,300}\.(pem|crt|cer|key|p12|pfx)$/i.test(text.trim())
    ? "is a file's name. Give the file's contents, in PEM"
    : expected;
}
