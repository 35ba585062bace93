// Splits text into the terms that a pack's Bloom filter holds. Stored filters depend on these rules and on the hash.
import { charsetOf, decodeText } from "../formats/charset.ts";
import type { RequestView } from "../requests/request.ts";
import { plainText, textOfByteString } from "./request-texts.ts";

const MIN_WORD_LENGTH = 3;
const FNV_OFFSET = 0x811c9dc5 | 0;
const FNV_PRIME = 0x01000193;

/** Letters beyond ASCII, up to where the symbols and the scripts without spaces begin. */
const [FIRST_OTHER_LETTER, END_OF_LETTERS] = [0xc0, 0x2000];
const [SEPARATOR, JOINER] = [0, 1];
/** For each ASCII code: a letter or digit in lower case, `JOINER` for the punctuation inside ids, or `SEPARATOR`. */
const ASCII = Uint8Array.from({ length: 128 }, (_, code) => {
  const character = String.fromCharCode(code).toLowerCase();
  if (/[a-z\d]/.test(character)) return character.charCodeAt(0);
  return /[._@-]/.test(character) ? JOINER : SEPARATOR;
});

/** A set of terms, each as a 32-bit hash. Packing adds every word of every body, for which a `Set` is too slow. */
export class TermSet {
  #slots = new Int32Array(1024);
  #size = 0;

  get size(): number {
    return this.#size;
  }

  get hashes(): Int32Array {
    return this.#slots.filter((hash) => hash !== 0);
  }

  /**
   * Adds each word, and each pair of words that one joiner connects. The pairs make an address such as
   * "ann.lee@shop.test" rare even where each of its words is common.
   */
  addText(text: string): this {
    const plain = plainText(text).toLowerCase();
    let hash = FNV_OFFSET;
    let length = 0;
    let joinedTo = 0;
    for (let at = 0; at <= plain.length; at++) {
      const code = at < plain.length ? plain.charCodeAt(at) : SEPARATOR;
      const isOtherLetter = code >= FIRST_OTHER_LETTER && code < END_OF_LETTERS;
      const letter = code < 128 ? (ASCII[code] as number) : isOtherLetter ? code : SEPARATOR;
      if (letter > JOINER) {
        hash = Math.imul(hash ^ letter, FNV_PRIME);
        length++;
        continue;
      }
      if (length >= MIN_WORD_LENGTH) this.#add(hash);
      if (length > 0 && joinedTo !== 0) this.#add(Math.imul(joinedTo, FNV_PRIME) ^ hash);
      joinedTo = length > 0 && letter === JOINER ? hash : 0;
      hash = FNV_OFFSET;
      length = 0;
    }
    return this;
  }

  /** A body that cannot be decompressed within the view's limit adds nothing. */
  addRequest(request: RequestView): void {
    this.addText(textOfByteString(`${request.path} ${request.query} ${request.headers.join(" ")}`));
    const bytes = request.body.length <= request.maxDecodedBytes ? request.inflated() : undefined;
    if (!bytes) return;
    const charset = charsetOf(bytes, request.header("content-type") ?? "");
    this.addText(decodeText(bytes, charset) ?? textOfByteString(bytes.toString("latin1")));
  }

  /** Open addressing with linear probing. Zero marks an empty slot, so that hash is stored as 1. */
  #add(term: number): void {
    const hash = term || 1;
    const slots = this.#slots;
    let at = mix(hash) & (slots.length - 1);
    for (; slots[at] !== 0; at = (at + 1) & (slots.length - 1)) if (slots[at] === hash) return;
    slots[at] = hash;
    if (++this.#size * 2 < slots.length) return;
    this.#slots = new Int32Array(slots.length * 4);
    this.#size = 0;
    for (const kept of slots) if (kept !== 0) this.#add(kept);
  }
}

/** Spreads every bit of a 32-bit number over the result, by multiplying and shifting. */
export function mix(value: number): number {
  const once = Math.imul(value ^ (value >>> 16), 0x45d9f3b);
  const twice = Math.imul(once ^ (once >>> 16), 0x45d9f3b);
  return twice ^ (twice >>> 16);
}
