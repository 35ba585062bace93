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
  if ((key.asymmetricKeyDetails?.modulusLength ?? 0) <= MAX_RSA_BITS) return key;
  throw new CredentialError(`has more than ${MAX_RSA_BITS} bits. Use a shorter key`);
}

function parsePrivateKey(block: Block): KeyObject {
  try {
    return createPrivateKey(pemOf(block));
  } catch {
    throw new CredentialError("the private key is damaged. Copy it again, whole");
  }
}

export function holdsPrivateKey(text: string): boolean {
  return /-----BEGIN [A-Z\d ]{0,28}PRIVATE KEY-----/.test(text);
}

export function privateKeyPem(key: KeyObject): string {
  return key.export({ type: "pkcs8", format: "pem" }) as string;
}

function isPrivateKey({ label }: Block): boolean {
  return label.endsWith("PRIVATE KEY");
}

function blocksOf(pasted: string): Block[] {
  // Kubernetes secrets and kubeconfig files hold the base64 of the whole PEM file.
  const text = pasted.trimStart().startsWith("LS0t") ? Buffer.from(pasted, "base64").toString() : pasted;
  const boundaries = [...text.matchAll(BOUNDARY)];
  return boundaries.flatMap(({ 0: line, 1: edge, 2: label = "", index }, at) => {
    if (edge === "END") return [];
    const end = boundaries[at + 1];
    if (end?.[1] !== "END") throw new CredentialError(`is cut short: it lacks the line -----END ${label}-----`);
    return [{ label, body: text.slice(index + line.length, end.index) }];
  });
}

function pemOf({ label, body }: Block): string {
  const lines = body.replace(/\\+[rn]|\s/g, "").match(/.{1,64}/g) ?? [];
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
