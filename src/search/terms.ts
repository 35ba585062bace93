// Splits text into the terms that a pack's Bloom filter holds. Stored filters depend on these rules and on the hash.
import { isAscii } from "node:buffer";
import { randomInt } from "node:crypto";
import { charsetOf, decodeText, UTF8 } from "../formats/charset.ts";
import { plainText, textOfByteString } from "./request-texts.ts";

const MIN_WORD_BYTES = 3;
const FNV_OFFSET = 0x811c9dc5 | 0;
const FNV_PRIME = 0x01000193;
/** Random, so that a sender cannot choose words that all want the same slot. */
const SCATTER = randomInt(2 ** 32) | 1;

/** Symbols beyond ASCII, and the scripts that put no spaces between words. */
const NO_LETTERS = /[\x80-\xbf\u2000-\uffff]+/g;
const ESCAPE_STARTS = [...Buffer.from("%\\&")];
const SEPARATOR = 0;
const JOINER = 1;
/** For each byte of UTF-8: its lower case if it is part of a word, `JOINER` for the punctuation in ids, or `SEPARATOR`. */
const BYTE_KINDS = Uint8Array.from({ length: 256 }, (_, byte) => {
  const character = String.fromCharCode(byte);
  if (byte >= 0x80) return byte;
  if (/[a-z\d]/i.test(character)) return character.toLowerCase().charCodeAt(0);
  return /[._@-]/.test(character) ? JOINER : SEPARATOR;
});

/** A set of terms, each as a 32-bit hash. Packing adds every word of every body, for which a `Set` is too slow. */
export class TermSet {
  readonly hashes: number[] = [];
  #slots = new Int32Array(1024);

  addText(text: string): this {
    this.#addWords(Buffer.from(plainText(text).toLowerCase().replace(NO_LETTERS, " ")));
    return this;
  }

  /** Adds a decompressed body. Most are ASCII, and those with no escapes need not be turned into text first. */
  addBody(bytes: Buffer, contentType: string): void {
    const charset = charsetOf(bytes, contentType);
    if (charset === UTF8 && isAscii(bytes) && !ESCAPE_STARTS.some((byte) => bytes.includes(byte)))
      this.#addWords(bytes);
    else this.addText(decodeText(bytes, charset) ?? textOfByteString(bytes.toString("latin1")));
  }

  /**
   * Adds each word, and each pair of words that one joiner connects. The pairs make an address such as
   * "ann.lee@shop.test" rare even where each of its words is common.
   */
  #addWords(bytes: Buffer): void {
    const end = bytes.length;
    let joinedTo = 0;
    for (let at = 0; at < end; at++) {
      const start = at;
      let hash = FNV_OFFSET;
      let kind = SEPARATOR;
      for (; at < end; at++) {
        kind = BYTE_KINDS[bytes[at] as number] as number;
        if (kind <= JOINER) break;
        hash = Math.imul(hash ^ kind, FNV_PRIME);
      }
      if (at - start >= MIN_WORD_BYTES) this.#add(hash);
      if (at > start && joinedTo !== 0) this.#add(Math.imul(joinedTo, FNV_PRIME) ^ hash);
      joinedTo = at > start && kind === JOINER ? hash : 0;
    }
  }

  /** Zero marks an empty slot, so that hash is stored as 1. */
  #add(term: number): void {
    const hash = term || 1;
    if (!insert(this.#slots, hash) || this.hashes.push(hash) * 4 < this.#slots.length) return;
    this.#slots = new Int32Array(this.#slots.length * 8);
    for (const kept of this.hashes) insert(this.#slots, kept);
  }
}

/** Open addressing with linear probing. Returns false if the hash was there already. */
function insert(slots: Int32Array, hash: number): boolean {
  const mask = slots.length - 1;
  let at = (Math.imul(hash, SCATTER) >>> Math.clz32(mask)) & mask;
  for (; slots[at] !== 0; at = (at + 1) & mask) if (slots[at] === hash) return false;
  slots[at] = hash;
  return true;
}
