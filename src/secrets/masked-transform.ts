import type { Transform } from "../model/settings.ts";
import { MASK } from "../model/stored-request.ts";

/** A transform as users may see it: its code, and the names of its variables. */
export function maskedTransform({ code, env }: Transform): Transform {
  return { code, env: Object.fromEntries(Object.keys(env).map((name) => [name, MASK])) };
}
