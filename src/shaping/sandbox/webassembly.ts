// The part of the WebAssembly API that the sandbox uses. TypeScript declares it only in its library for browsers.

export interface WasmMemory {
  readonly buffer: ArrayBuffer;
  grow(pages: number): number;
}

export const wasm = Reflect.get(globalThis, "WebAssembly") as {
  Memory: new (pages: { initial: number; maximum: number }) => WasmMemory;
  compile(bytes: Uint8Array): Promise<object>;
};
