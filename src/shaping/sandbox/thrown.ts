// Turns what a transform threw into an error for users.
import { withQuotedMessage } from "../../model/quoted-in-errors.ts";
import { MASK } from "../../model/stored-request.ts";
import { spellingsOf } from "../../secrets/body-mask.ts";
import { ShapingError, TIMED_OUT } from "../protocol.ts";

export const CODE_FILE = "transform.js";
export const OUT_OF_MEMORY = "the transform used more than 128 MiB of memory";
export const TOO_DEEP = "the transform recursed too deeply";

const STANDARD_ERROR = /^(?:Eval|Range|Reference|Syntax|Type|URI|Aggregate|Internal)?Error$/;
const PLACE_IN_CODE = /transform\.js:(\d{1,7})/;
const MAX_MESSAGE_LENGTH = 300;
/** A shorter value turns up in other text by chance, and is no secret. */
const MIN_MASKED_LENGTH = 4;

export interface Thrown {
  name: string;
  message: string;
  stack: string;
}

export function errorOf(
  { name, message, stack }: Thrown,
  limits: { timedOut: boolean; outOfMemory: boolean },
  env: Record<string, string>,
): ShapingError {
  const line = Number(PLACE_IN_CODE.exec(stack)?.[1]) || undefined;
  const at = (cause: string): string => (line ? `${cause} at line ${line}` : cause);
  if (limits.timedOut)
    return new ShapingError(line ? `${TIMED_OUT}, and was stopped near line ${line}` : TIMED_OUT, line);
  if (limits.outOfMemory || (name === "InternalError" && /^(out of memory|string too long)$/.test(message)))
    return new ShapingError(at(OUT_OF_MEMORY), line);
  if (message === "stack overflow") return new ShapingError(at(TOO_DEEP), line);
  if (name === "ReferenceError" && message.startsWith("could not load module"))
    return new ShapingError("the transform imports a module, and there are none. Bundle it into the code");
  // The name is shown in alerts, so one that the code made up stays with the message.
  const isStandard = STANDARD_ERROR.test(name);
  const text = withoutValues(isStandard || name === "" ? message : `${name}: ${message}`, env);
  const cause = at(`the transform threw ${isStandard ? name : "an error"}`);
  return new ShapingError(withQuotedMessage(cause, storable(text)), line);
}

function withoutValues(text: string, env: Record<string, string>): string {
  return Object.values(env)
    .filter(({ length }) => length >= MIN_MASKED_LENGTH)
    .flatMap(spellingsOf)
    .sort((a, b) => b.length - a.length)
    .reduce((rest, value) => rest.split(value).join(MASK), text);
}

/** PostgreSQL accepts neither a NUL nor a lone surrogate. */
function storable(text: string): string {
  return text.slice(0, MAX_MESSAGE_LENGTH).replace(/[\p{Cc}\p{Cs}]/gu, " ");
}
