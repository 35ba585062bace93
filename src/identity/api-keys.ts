import { hash, randomBytes } from "node:crypto";
import type { ApiKey } from "../model/access.ts";

const PREFIX_LENGTH = 9;

export function newKey(): string {
  return `hh_${randomBytes(24).toString("hex")}`;
}

/** Keys are long and random, so they need no slow password hash. */
export function hashKey(key: string): string {
  return hash("sha256", key, "hex");
}

/** The only parts of a key that are stored. */
export function storedPartsOf(key: string): Pick<ApiKey, "hash" | "prefix"> {
  return { hash: hashKey(key), prefix: key.slice(0, PREFIX_LENGTH) };
}

export function hasExpired({ expiresAt }: ApiKey, now: number): boolean {
  return expiresAt !== null && expiresAt <= now;
}
