// An attempt's error may end by quoting text that can hold parts of the event: a redirect's Location, or the message
// that a transform threw. Erasure removes that ending, and alerts leave it out.

const QUOTATION = / \((?:Location|Message): .*/s;

/** The same endings, as patterns for SQL's `like`. */
export const QUOTATION_PATTERNS = ["%(Location: %", "%(Message: %"];

export function withQuotedMessage(cause: string, message: string): string {
  return message === "" ? cause : `${cause} (Message: ${message})`;
}

export function withoutQuotation<Text extends string | null>(error: Text): Text {
  return (error?.replace(QUOTATION, "") ?? null) as Text;
}
