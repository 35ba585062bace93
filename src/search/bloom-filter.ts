// A Bloom filter of terms: its bits, and then a random salt without which the bits say nothing.
import { randomFillSync } from "node:crypto";
import type { TermSet } from "./terms.ts";

/** With these two, a filter claims an absent term about once in 120 times. */
const BITS_PER_TERM = 10;
const PROBES = 7;
const SALT_BYTES = 8;

export function buildFilter(terms: TermSet, minBytes: number): Uint8Array {
  const filter = new Uint8Array(Math.max(Math.ceil((terms.hashes.length * BITS_PER_TERM) / 8), minBytes) + SALT_BYTES);
  randomFillSync(filter, filter.length - SALT_BYTES);
  everyBit(filter, terms.hashes, (byte, mask) => {
    filter[byte] = (filter[byte] as number) | mask;
    return true;
  });
  return filter;
}

/** False only if one of these terms is certainly not in the filter. */
export function mayHoldAll(filter: Uint8Array, hashes: number[]): boolean {
  return everyBit(filter, hashes, (byte, mask) => ((filter[byte] as number) & mask) !== 0);
}

/** Double hashing: each term's bits are evenly spaced, from a start and with a step that both depend on the salt. */
function everyBit(filter: Uint8Array, hashes: number[], visit: (byte: number, mask: number) => boolean): boolean {
  const saltAt = filter.length - SALT_BYTES;
  const salt = new DataView(filter.buffer, filter.byteOffset + saltAt);
  const [startSalt, stepSalt, bits] = [salt.getInt32(0), salt.getInt32(4), saltAt * 8];
  for (const hash of hashes) {
    const step = ((mix(hash ^ stepSalt) >>> 1) % (bits - 1)) + 1;
    let bit = (mix(hash ^ startSalt) >>> 1) % bits;
    for (let probe = 0; probe < PROBES; probe++) {
      if (!visit(bit >>> 3, 1 << (bit & 7))) return false;
      bit += bit + step < bits ? step : step - bits;
    }
  }
  return true;
}

/** Spreads every bit of a 32-bit number over the result, by multiplying and shifting. */
function mix(value: number): number {
  const once = Math.imul(value ^ (value >>> 16), 0x45d9f3b);
  const twice = Math.imul(once ^ (once >>> 16), 0x45d9f3b);
  return twice ^ (twice >>> 16);
}
