import { MASK } from "../../model/stored-request.ts";
import { spellingsOf } from "../../secrets/body-mask.ts";

/** A shorter value turns up in other text by chance, so masking it would garble the response. */
const MIN_MASKED_LENGTH = 8;

/** Masks the credentials that were sent in a response body, in case the receiver echoes its request. */
export function maskEchoedSecrets(values: string[], body: Buffer): Buffer {
  // The credential in "Bearer abc" may be quoted without its scheme.
  const secrets = values.flatMap((value) => [value, value.slice(value.indexOf(" ") + 1)]);
  const spellings = secrets.filter((secret) => secret.length >= MIN_MASKED_LENGTH).flatMap(spellingsOf);
  const mask = Buffer.from(MASK).toString("latin1");
  const masked = spellings.reduce((rest, spelling) => rest.replaceAll(spelling, mask), body.toString("latin1"));
  // The body was truncated before it got here, perhaps in the middle of a credential.
  const cutAt = Math.min(...spellings.map((spelling) => startOfTruncatedSecret(masked, spelling)), masked.length);
  return Buffer.from(cutAt < masked.length ? masked.slice(0, cutAt) + mask : masked, "latin1");
}

/** If `text` ends with a prefix of `secret`, the index where that prefix starts. Otherwise the length of `text`. */
function startOfTruncatedSecret(text: string, secret: string): number {
  const start = secret.slice(0, MIN_MASKED_LENGTH / 2);
  for (let at = text.indexOf(start, text.length - secret.length); at >= 0; at = text.indexOf(start, at + 1)) {
    if (secret.startsWith(text.slice(at))) return at;
  }
  return text.length;
}
