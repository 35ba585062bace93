import { DEFAULT_SINK_TYPE, kindOf } from "../../sinks/index.ts";
import { invalid } from "../problem.ts";

/**
 * Moves credentials that were pasted inside a broker's URL to `auth`, which is write-only. Call it before anything else
 * reads the input, because a URL is shown to every key that may write.
 */
export function withUrlCredentials<Input extends { url?: string; auth?: unknown }>(
  type: string | undefined,
  input: Input,
): Input {
  const found = input.url === undefined ? undefined : kindOf({ type: type ?? DEFAULT_SINK_TYPE }).readUrl?.(input.url);
  if (!found) return input;
  if (input.auth)
    throw invalid([{ field: "url", message: "holds credentials, and so does auth. Give them only once" }]);
  return { ...input, ...found };
}
