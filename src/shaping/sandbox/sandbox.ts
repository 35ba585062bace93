import { randomFillSync, randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import {
  newQuickJSWASMModuleFromVariant,
  newVariant,
  type QuickJSContext,
  type QuickJSHandle,
  type QuickJSSyncVariant,
  type QuickJSWASMModule,
} from "quickjs-emscripten-core";
import { ShapingError, TIME_LIMIT_MS, TIMED_OUT } from "../protocol.ts";
import { MAX_LOG_LENGTH, MAY_HOLD_BIG_INTEGER, PRELUDE } from "./prelude.ts";
import { type Allocator, Snapshot } from "./snapshot.ts";
import { CODE_FILE, errorOf, OUT_OF_MEMORY, type Thrown, TOO_DEEP } from "./thrown.ts";
import { type WasmMemory, wasm } from "./webassembly.ts";

const PAGE_BYTES = 64 * 1024;
const INITIAL_BYTES = 16 * 1024 * 1024;
/** QuickJS's own memory limit misses large allocations, so the cap is on the WebAssembly memory. */
const MAX_BYTES = 128 * 1024 * 1024;
const MAX_STACK_BYTES = 512 * 1024;
const MAX_LOG_LINES = 100;
/** A longer gap between two polls is a pause of the machine or one slow built-in. The watchdog stops the latter. */
const MAX_COUNTED_GAP_MS = 200;
/** Hookdeck's transforms are sloppy-mode scripts, so only code that exports or imports is run as a module. */
const IS_MODULE = /^[ \t\ufeff]*(?:export|import)\b|\bexport\s*(?:default\b|\{)/m;
const NO_HANDLER = "the code defines no transform. Write export default (request, context) => request";

export interface Call {
  code: string;
  request: object;
  bodyJson: string;
  context: { env: Record<string, string> };
  maxBodyBytes: number;
  /** Collects what the code logs. Without it, nothing is kept. */
  logs: string[] | undefined;
}

type Entry = "begin" | "choose" | "hasReadEnv" | "run" | "describe";

let compiled: object | undefined;

/**
 * A QuickJS engine in a WebAssembly memory of its own, with no I/O. Each call starts from a snapshot that was taken
 * before any user's code ran. So a call sees nothing of an earlier one, and no handle needs to be freed.
 */
export class Sandbox {
  readonly #memory: WasmMemory;
  readonly #snapshot: Snapshot;
  readonly #vm: QuickJSContext;
  readonly #entries: Record<Entry, QuickJSHandle>;
  #logs: string[] | undefined;
  #usedMs = 0;
  #polledAt = 0;
  #isOutOfMemory = false;
  #hasTrapped = false;
  #workspaceId: string | undefined;

  static async create(): Promise<Sandbox> {
    // This package loads files of its own, so it stays out of the bundle.
    const load = createRequire(__filename);
    const variant: QuickJSSyncVariant = load("@jitl/quickjs-wasmfile-release-sync").default;
    compiled ??= await wasm.compile(readFileSync(load.resolve("@jitl/quickjs-wasmfile-release-sync/wasm")));
    const memory = new wasm.Memory({ initial: INITIAL_BYTES / PAGE_BYTES, maximum: MAX_BYTES / PAGE_BYTES });
    // The engine prints to the process's streams when it aborts, and a transform must not write to the log.
    const emscriptenModule = { print: () => {}, printErr: () => {} } as object;
    const options = { wasmMemory: memory, wasmModule: compiled, emscriptenModule };
    const engine = await newQuickJSWASMModuleFromVariant(newVariant(variant, options));
    // The cap and the snapshot both depend on this, and would fail silently without it.
    if (engine.getWasmMemory() !== memory) throw new Error("QuickJS did not take the memory that it was given.");
    return new Sandbox(engine, memory);
  }

  private constructor(engine: QuickJSWASMModule, memory: WasmMemory) {
    this.#memory = memory;
    this.#snapshot = new Snapshot(memory, (engine as unknown as { module: Allocator }).module);
    // With no memory left, QuickJS cannot even make an error to say so.
    const grow = memory.grow.bind(memory);
    memory.grow = (pages) => {
      this.#isOutOfMemory = true;
      const before = grow(pages);
      this.#isOutOfMemory = false;
      return before;
    };
    const vm = engine.newRuntime({ maxStackSizeBytes: MAX_STACK_BYTES }).newContext();
    this.#vm = vm;
    const log = vm.newFunction("log", (line) => {
      // The prelude shortens a line too, but with built-ins that the code can replace.
      if (this.#logs && this.#logs.length < MAX_LOG_LINES) this.#logs.push(vm.getString(line).slice(0, MAX_LOG_LENGTH));
    });
    const entries = vm.callFunction(vm.evalCode(PRELUDE, "prelude").unwrap(), vm.undefined, log).unwrap();
    const names: Entry[] = ["begin", "choose", "hasReadEnv", "run", "describe"];
    this.#entries = Object.fromEntries(names.map((name) => [name, vm.getProp(entries, name)])) as never;
    vm.runtime.setInterruptHandler(() => this.#poll());
    this.#snapshot.take();
  }

  /** A WebAssembly memory cannot shrink, and a trap leaves the stack in use. Either calls for a new sandbox. */
  get isSpent(): boolean {
    return this.#hasTrapped || this.#memory.buffer.byteLength > INITIAL_BYTES;
  }

  /** Returns the prelude's `output` of what the transform returned. Throws a `ShapingError`. */
  run(workspaceId: string, call: Call): string {
    return this.#afresh(workspaceId, call, () => {
      this.#load(call.code, call.context.env);
      const result = this.#vm.callFunction(this.#entries.run, this.#vm.undefined, this.#vm.newString(call.bodyJson));
      return this.#textOf(this.#settle(result, call.context.env));
    });
  }

  /** Throws a `ShapingError` unless the code compiles and defines a transform. It runs the code's top level. */
  check(workspaceId: string, code: string): void {
    const call = { code, request: {}, bodyJson: "", context: { env: {} }, maxBodyBytes: 0, logs: undefined };
    this.#afresh(workspaceId, call, () => {
      try {
        this.#load(code, {});
      } catch (error) {
        // The check runs without variables, so code that reads them may fail here and still work.
        if (!(error instanceof ShapingError) || this.#isOverLimit() || !this.#ask("hasReadEnv")) throw error;
      }
    });
  }

  #afresh<Result>(workspaceId: string, call: Call, work: () => Result): Result {
    const { request, bodyJson, context, maxBodyBytes, logs } = call;
    this.#snapshot.restore(this.#workspaceId !== undefined && this.#workspaceId !== workspaceId);
    this.#workspaceId = workspaceId;
    this.#logs = logs;
    this.#usedMs = 0;
    this.#polledAt = performance.now();
    this.#isOutOfMemory = false;
    const random = { marker: randomUUID(), seed: [...randomFillSync(new Int32Array(4))] };
    const flags = { keepsLogs: logs !== undefined, mayHoldBigInteger: MAY_HOLD_BIG_INTEGER.test(bodyJson) };
    try {
      this.#ask("begin", this.#vm.newString(JSON.stringify({ request, context, maxBodyBytes, ...random, ...flags })));
      const result = work();
      // A promise's handler can swallow the interruption.
      if (this.#usedMs > TIME_LIMIT_MS) throw new ShapingError(TIMED_OUT);
      return result;
    } catch (error) {
      if (error instanceof ShapingError) throw error;
      this.#hasTrapped = true;
      if (this.#isOutOfMemory) throw new ShapingError(OUT_OF_MEMORY);
      throw new ShapingError(error instanceof RangeError ? TOO_DEEP : "the transform crashed its sandbox");
    }
  }

  #load(code: string, env: Record<string, string>): void {
    const vm = this.#vm;
    const isModule = IS_MODULE.test(code);
    const exports = this.#settle(vm.evalCode(code, CODE_FILE, { type: isModule ? "module" : "global" }), env);
    if (!this.#ask("choose", isModule ? exports : vm.undefined)) throw new ShapingError(NO_HANDLER);
  }

  /** The value of a call or of the promise that it returned. */
  #settle(result: { error?: QuickJSHandle; value?: QuickJSHandle }, env: Record<string, string>): QuickJSHandle {
    const vm = this.#vm;
    if (result.error) throw this.#errorOf(result.error, env);
    // One job at a time, so that an endless chain of promises ends at the time limit.
    while (vm.runtime.hasPendingJob() && !this.#poll()) vm.runtime.executePendingJobs(1);
    const state = vm.getPromiseState(result.value as QuickJSHandle);
    if (state.type === "fulfilled") return state.value;
    if (state.type === "rejected") throw this.#errorOf(state.error, env);
    if (this.#usedMs > TIME_LIMIT_MS) throw new ShapingError(TIMED_OUT);
    throw new ShapingError(this.#isOutOfMemory ? OUT_OF_MEMORY : "the transform awaits a promise that never settles");
  }

  #errorOf(error: QuickJSHandle, env: Record<string, string>): ShapingError {
    const limits = { timedOut: this.#usedMs > TIME_LIMIT_MS, outOfMemory: this.#isOutOfMemory };
    // Describing the error may run the user's getters, so it gets a little time of its own.
    const usedMs = this.#usedMs;
    this.#usedMs = TIME_LIMIT_MS - MAX_COUNTED_GAP_MS - 50;
    const described = this.#ask("describe", error);
    this.#usedMs = usedMs;
    const [name = "", message = "", stack = ""] = described ? (JSON.parse(described) as unknown[]).map(String) : [];
    return errorOf({ name, message, stack } satisfies Thrown, limits, env);
  }

  /** Calls one of the prelude's functions that return text. Empty if it throws. */
  #ask(entry: Entry, ...args: QuickJSHandle[]): string {
    const result = this.#vm.callFunction(this.#entries[entry], this.#vm.undefined, args);
    return result.error ? "" : this.#textOf(result.value);
  }

  #textOf(value: QuickJSHandle): string {
    return this.#vm.typeof(value) === "string" ? this.#vm.getString(value) : "";
  }

  #isOverLimit(): boolean {
    return this.#usedMs > TIME_LIMIT_MS || this.#isOutOfMemory;
  }

  /** Whether the call has used up its time. */
  #poll(): boolean {
    const now = performance.now();
    this.#usedMs += Math.min(now - this.#polledAt, MAX_COUNTED_GAP_MS);
    this.#polledAt = now;
    return this.#usedMs > TIME_LIMIT_MS;
  }
}
