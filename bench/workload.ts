import { createHmac, randomUUID } from "node:crypto";

export const SECRET = "the benchmark's secret";
export const CONNECTIONS = 64;
export const KIB = 1024;

/** A JSON body of exactly this size. `n` comes first, at a fixed width, so that the receiver can tell which it is. */
export function bodyOf(sizeBytes: number, n = 0): string {
  const fields = { n: String(n).padStart(8, "0"), action: "opened", pad: "" };
  return JSON.stringify({ ...fields, pad: "x".repeat(sizeBytes - JSON.stringify(fields).length) });
}

export function numberOf(body: Buffer): number {
  return Number(body.toString("latin1", '{"n":"'.length, '{"n":"'.length + 8));
}

/** GitHub's headers for a body, less the delivery id, which each request adds. */
export function headersOf(body: string | Buffer): Record<string, string> {
  return {
    "content-type": "application/json",
    "x-github-event": "issues",
    "x-hub-signature-256": `sha256=${createHmac("sha256", SECRET).update(body).digest("hex")}`,
  };
}

/** GitHub's delivery ids are version 1 UUIDs. They start with the time, in ticks of 100 ns, with its low 32 bits first. */
export function ticksNow(): number {
  return Number((BigInt(Math.floor((performance.timeOrigin + performance.now()) * 1000)) * 10n) % 2n ** 48n);
}

export function newDeliveryId(): string {
  const time = ticksNow().toString(16).padStart(12, "0");
  return `${time.slice(4)}-${time.slice(0, 4)}-11f1${randomUUID().slice(18)}`;
}
