import { MASK } from "../../model/stored-request.ts";
import { spellingsOf } from "../../secrets/body-mask.ts";

/** A shorter value turns up in other text by chance, so masking it would garble the response. */
const MIN_MASKED_LENGTH = 8;

const MASK_AS_LATIN1 = Buffer.from(MASK).toString("latin1");
const CREDENTIAL_NAME = /auth|key|token|secret|cookie|password|credential/i;

/** Masks the credentials that were sent in a response body, in case the receiver echoes its request. */
export function maskEchoedSecrets(values: string[], body: Buffer): Buffer {
  const spellings = spellingsToMask(values);
  const masked = maskWhole(spellings, body);
  // The body was truncated before it got here, perhaps in the middle of a credential.
  const cutAt = Math.min(...spellings.map((spelling) => startOfTruncatedSecret(masked, spelling)), masked.length);
  return Buffer.from(cutAt < masked.length ? masked.slice(0, cutAt) + MASK_AS_LATIN1 : masked, "latin1");
}

/**
 * Masks a handler's answer, which is never truncated. Only whole credentials are masked: if a credential's beginning
 * were too, a sender whose text the handler echoes could guess the credential one character at a time.
 */
export function maskAnswer(values: string[], body: Buffer): Buffer {
  return values.length === 0 ? body : Buffer.from(maskWhole(spellingsToMask(values), body), "latin1");
}

/** The headers or variables to mask in an answer. The value of any other may rightly be a word of the answer. */
export function credentialsAmong(named: Record<string, string>): string[] {
  return Object.entries(named).flatMap(([name, value]) => (CREDENTIAL_NAME.test(name) ? value : []));
}

function spellingsToMask(values: string[]): string[] {
  // The credential in "Bearer abc" may be quoted without its scheme.
  const secrets = values.flatMap((value) => [value, value.slice(value.indexOf(" ") + 1)]);
  return secrets.filter((secret) => secret.length >= MIN_MASKED_LENGTH).flatMap(spellingsOf);
}

function maskWhole(spellings: string[], body: Buffer): string {
  return spellings.reduce((rest, spelling) => rest.replaceAll(spelling, MASK_AS_LATIN1), body.toString("latin1"));
}

/** If `text` ends with a prefix of `secret`, the index where that prefix starts. Otherwise the length of `text`. */
function startOfTruncatedSecret(text: string, secret: string): number {
  const start = secret.slice(0, MIN_MASKED_LENGTH / 2);
  for (let at = text.indexOf(start, text.length - secret.length); at >= 0; at = text.indexOf(start, at + 1)) {
    if (secret.startsWith(text.slice(at))) return at;
  }
  return text.length;
}
