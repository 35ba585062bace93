import { MASK } from "../../model/stored-request.ts";
import { DEFAULT_SINK_TYPE, kindOf, secretFieldsOf, settingOf } from "../../sinks/index.ts";
import { invalid } from "../problem.ts";

/**
 * Moves credentials that were pasted inside a broker's URL to `auth`, which is write-only. Call it before anything else
 * reads the input, because a URL is shown to every key that may write.
 */
export function withUrlCredentials<Input extends { url?: string; auth?: object | null }>(
  givenType: string | undefined,
  input: Input,
): Input {
  const type = givenType ?? DEFAULT_SINK_TYPE;
  const found = input.url === undefined ? undefined : kindOf({ type }).readUrl?.(input.url);
  if (!found) return input;
  // A form or an exported file repeats `auth` without its secret. The URL's credentials replace that.
  const secretParts = secretFieldsOf({ type }).find(({ name }) => name === "auth")?.parts?.names ?? [];
  if (secretParts.some((name) => (settingOf(input.auth ?? {}, { name }) ?? MASK) !== MASK))
    throw invalid([{ field: "url", message: "holds credentials, and so does auth. Give them only once" }]);
  return { ...input, ...found };
}
