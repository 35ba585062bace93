import type { IncomingMessage } from "node:http";
import type { ByteBudget } from "../runtime/byte-budget.ts";

const LARGE_BODY_BYTES = 1024 * 1024;
/** Large bodies leave this share of the budget to ordinary webhooks. */
const SHARE_KEPT_FOR_SMALL = 0.25;

/**
 * Reads a whole body. Its bytes count against the budget as they arrive, so a sender that stalls early holds only
 * what it has sent. One that proves large takes room for all that it announced, or gives way at once: many large
 * bodies creeping up together would all fail late. The caller releases the bytes of a body that it gets.
 */
export function readBody(
  request: IncomingMessage,
  maxBytes: number,
  budget: ByteBudget,
): Promise<Buffer | "too_large" | "overloaded" | "aborted"> {
  return new Promise((resolve) => {
    let chunks: Buffer[] | undefined = [];
    let whole: Buffer | undefined;
    let size = 0;
    const giveUp = (reason: "too_large" | "overloaded" | "aborted"): void => {
      budget.release(whole?.length ?? size);
      chunks = whole = undefined;
      resolve(reason);
    };

    request.on("data", (chunk: Buffer) => {
      if (!chunks) return;
      if (size + chunk.length > maxBytes) return giveUp("too_large");
      if (!whole) {
        const large = size + chunk.length > LARGE_BODY_BYTES;
        const announced = large ? Number(request.headers["content-length"] ?? 0) : 0;
        const needed = Math.max(announced - size, chunk.length);
        const crowded = large && budget.freeBytes - needed < budget.totalBytes * SHARE_KEPT_FOR_SMALL;
        if (crowded || !budget.tryTake(needed)) return giveUp("overloaded");
        if (announced > 0) whole = join(chunks.splice(0), announced);
      }
      if (whole) chunk.copy(whole, size);
      else chunks.push(chunk);
      size += chunk.length;
    });
    request.on("end", () => {
      if (chunks) resolve(whole ?? join(chunks, size));
      chunks = whole = undefined;
    });
    request.on("close", () => chunks && giveUp("aborted"));
  });
}

/** Not `Buffer.concat`: its result may be a slice of a shared pool, all of which a message to the store would copy. */
function join(chunks: Buffer[], size: number): Buffer {
  if (chunks.length === 1 && chunks[0]?.length === size && chunks[0].buffer.byteLength === size) return chunks[0];
  const body = Buffer.allocUnsafeSlow(size);
  chunks.reduce((offset, chunk) => offset + chunk.copy(body, offset), 0);
  return body;
}
