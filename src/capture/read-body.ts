import type { IncomingMessage } from "node:http";
import type { ByteBudget } from "../runtime/byte-budget.ts";

const LARGE_BODY_BYTES = 1024 * 1024;
/** Large bodies leave this share of the budget to ordinary webhooks. */
const SHARE_KEPT_FOR_SMALL = 0.25;
const NO_BYTES = Buffer.alloc(0);

/**
 * Reads a whole body into one buffer, since a list of tiny chunks would take hundreds of times their size. The buffer
 * counts against the budget as it grows, so a sender that stalls early holds at most twice what it has sent. One that
 * proves large takes room for all that it announced, or gives way at once: many large bodies creeping up together
 * would all fail late. The caller releases the bytes of a body that it gets.
 */
export function readBody(
  request: IncomingMessage,
  maxBytes: number,
  budget: ByteBudget,
): Promise<Buffer | "too_large" | "overloaded" | "aborted"> {
  return new Promise((resolve) => {
    const announced = Number(request.headers["content-length"] ?? 0);
    let room: Buffer | undefined = NO_BYTES;
    let size = 0;
    const finish = (result: Buffer | "too_large" | "overloaded" | "aborted"): void => {
      budget.release((room as Buffer).length - (typeof result === "string" ? 0 : size));
      room = undefined;
      resolve(result);
    };

    request.on("data", (chunk: Buffer) => {
      if (!room) return;
      const end = size + chunk.length;
      if (end > maxBytes) return finish("too_large");
      if (end > room.length) {
        const large = end > LARGE_BODY_BYTES;
        const doubled = Math.min(2 * size, announced || maxBytes);
        const length = Math.max(end, large && announced ? announced : doubled);
        const needed = length - room.length;
        const crowded = large && budget.freeBytes - needed < budget.totalBytes * SHARE_KEPT_FOR_SMALL;
        if (crowded || !budget.tryTake(needed)) return finish("overloaded");
        room = size === 0 && length === chunk.buffer.byteLength ? chunk : resized(room, length);
      }
      if (room !== chunk) chunk.copy(room, size);
      size = end;
    });
    request.on("end", () => room && finish(room.length === size ? room : resized(room, size)));
    request.on("close", () => room && finish("aborted"));
  });
}

/** Never a slice of a shared pool, all of which a message to the store would copy. */
function resized(bytes: Buffer, length: number): Buffer {
  const copy = Buffer.allocUnsafeSlow(length);
  bytes.copy(copy);
  return copy;
}
