// Emscripten lays memory out as static data, then the stack, then the heap. Between calls the stack is empty, so the
// static data and the used part of the heap are the engine's whole state: about 200 KiB.
import type { WasmMemory } from "./webassembly.ts";

/** The stack's size in the pinned build of QuickJS. */
const STACK_BYTES = 5 * 1024 * 1024;
/** Covers the allocator's headers around a block, and whatever it allocated before the first probe. */
const MARGIN_BYTES = 4096;
/** No free block inside the heap is this large, so the allocator takes it from the heap's end. */
const END_PROBE_BYTES = 1024 * 1024;

export interface Allocator {
  _malloc(bytes: number): number;
  _free(address: number): void;
}

/** Restores an engine to an earlier state. That takes microseconds, where a new runtime takes hundreds of them. */
export class Snapshot {
  readonly #memory: WasmMemory;
  readonly #allocator: Allocator;
  readonly #heapStart: number;
  #regions: { start: number; bytes: Uint8Array }[] = [];

  /** Call it before the engine allocates anything. */
  constructor(memory: WasmMemory, allocator: Allocator) {
    this.#memory = memory;
    this.#allocator = allocator;
    this.#heapStart = this.#probe(1);
  }

  take(): void {
    const heapEnd = this.#probe(END_PROBE_BYTES);
    const all = new Uint8Array(this.#memory.buffer);
    const copy = (start: number, end: number): { start: number; bytes: Uint8Array } => ({
      start,
      bytes: all.slice(start, end + MARGIN_BYTES),
    });
    this.#regions = [copy(0, this.#heapStart - STACK_BYTES), copy(this.#heapStart - MARGIN_BYTES, heapEnd)];
  }

  /** With `wipe`, freed memory is zeroed too, so that not even a bug in the engine could read what was there. */
  restore(wipe: boolean): void {
    const all = new Uint8Array(this.#memory.buffer);
    if (wipe) all.fill(0);
    for (const { start, bytes } of this.#regions) all.set(bytes, start);
  }

  #probe(bytes: number): number {
    const address = this.#allocator._malloc(bytes);
    this.#allocator._free(address);
    return address;
  }
}
