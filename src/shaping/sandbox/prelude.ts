export const MAX_LOG_LENGTH = 4000;

/**
 * JavaScript that runs inside the sandbox, once, before any user's code. It evaluates to a function that takes the
 * host's `log`, and returns the functions that the host calls. A transform can tamper with everything here, so the host
 * checks whatever comes out.
 */
export const PRELUDE = String.raw`(log) => {
  "use strict";
  const { parse, stringify } = JSON;
  const MAY_HOLD_BIG_INTEGER = /(?:^|[\s:,[-])\d{16}/;
  const TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d+(?:\.\d+)?(?:[eE][+-]?\d+)?/g;
  let call, handler, isHookdeckForm, hasReadEnv, wroteBigInteger;

  // An integer past 2^53 is read as a BigInt, and a BigInt is written as its digits. In between it is a string that
  // starts with a random marker, which no sender can guess.
  function parseExactly(text, reviver) {
    const { marker } = call;
    const marked = text.replace(TOKEN, (token) =>
      token.length > 15 && /^-?\d+$/.test(token) && !Number.isSafeInteger(Number(token))
        ? '"' + marker + token + '"'
        : token,
    );
    return parse(marked, function (key, value) {
      const exact = typeof value === "string" && value.startsWith(marker) ? BigInt(value.slice(marker.length)) : value;
      return typeof reviver === "function" ? reviver.call(this, key, exact) : exact;
    });
  }
  JSON.parse = (text, reviver) =>
    MAY_HOLD_BIG_INTEGER.test(text) ? parseExactly(String(text), reviver) : parse(text, reviver);
  Object.defineProperty(BigInt.prototype, "toJSON", {
    configurable: true,
    writable: true,
    value() {
      wroteBigInteger = true;
      return call.marker + this;
    },
  });
  function stringifyExactly(value, replacer, space) {
    const text = stringify(value, replacer, space);
    return wroteBigInteger && text ? text.replace(new RegExp('"' + call.marker + '(-?\\d+)"', "g"), "$1") : text;
  }
  JSON.stringify = stringifyExactly;

  // Every call starts from one snapshot, so the engine's own generator would repeat its numbers. This is xorshift128.
  function nextWord() {
    const [first, second, third, last] = call.seed;
    const mixed = first ^ (first << 11);
    call.seed = [second, third, last, last ^ (last >>> 19) ^ mixed ^ (mixed >>> 8)];
    return call.seed[3] >>> 0;
  }
  Math.random = () => ((nextWord() >>> 5) * 2 ** 26 + (nextWord() >>> 6)) / 2 ** 53;

  function shown(value) {
    if (typeof value !== "object" || value === null || value instanceof Error) return String(value);
    try {
      return stringifyExactly(value);
    } catch {
      return String(value);
    }
  }
  const write = (...values) => void (call.keepsLogs && log(values.map(shown).join(" ").slice(0, ${MAX_LOG_LENGTH})));
  globalThis.console = { log: write, info: write, warn: write, error: write, debug: write };

  globalThis.addHandler = (name, given) => {
    if (name !== "transform") throw new TypeError('addHandler takes "transform" and a function');
    handler = given;
    isHookdeckForm = true;
  };
  globalThis.process = {
    get env() {
      hasReadEnv = true;
      return call.context.env;
    },
  };

  const refusal = (kind) => stringify({ refusal: kind });

  function output(request) {
    if (request === null) return "null";
    if (request === undefined) return refusal("nothing");
    const { body, headers, path, query, parsed_query } = request;
    if (body === undefined) return refusal("noBody");
    const isText = typeof body === "string";
    const text = isText ? body : body === null ? "" : stringifyExactly(body);
    if (typeof text !== "string") return refusal("badBody");
    if (text.length > call.maxBodyBytes) return stringify({ isTooLarge: true });
    const head = stringifyExactly({ headers, path, query, parsed_query, isText: isText || body === null });
    return head + "\n" + (isText || body === null ? stringify(text) : text);
  }

  return {
    begin(given) {
      call = parse(given);
    },
    choose(exports) {
      if (typeof exports?.default === "function") [handler, isHookdeckForm] = [exports.default, false];
      return typeof handler === "function" ? "found" : "";
    },
    hasReadEnv: () => (hasReadEnv ? "yes" : ""),
    run(bodyJson) {
      const { headers, path, queryText, queryFields } = call.request;
      const body = call.mayHoldBigInteger ? parseExactly(bodyJson) : parse(bodyJson);
      const query = isHookdeckForm ? { query: queryText, parsed_query: queryFields } : { query: queryFields };
      const result = handler({ body, headers, path, ...query }, call.context);
      return result instanceof Promise ? result.then(output) : output(result);
    },
    describe(error) {
      const isError = error instanceof Error;
      const parts = isError ? [error.name, error.message, error.stack] : ["", shown(error), ""];
      return stringify(parts.map((part) => String(part).slice(0, 20000)));
    },
  };
}`;

/** The same test as the prelude's. V8 runs it on a body much faster than QuickJS could. */
export const MAY_HOLD_BIG_INTEGER = /(?:^|[\s:,[-])\d{16}/;
