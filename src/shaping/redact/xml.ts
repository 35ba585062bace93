import { SaxesParser } from "saxes";
import { localName, XML_TEXT } from "../../formats/xml.ts";
import { type Matcher, occurrenceCounter } from "./matcher.ts";

const ATTRIBUTE = /\s([^\s=]+)\s*=\s*(?:"[^"]*"|'[^']*')/g;
const DECLARED_ENCODING = /^(<\?xml\s[^>]*?encoding\s*=\s*["'])[^"']+/;

interface OpenElement {
  matcher: Matcher;
  indexOf(name: string): number;
  /** Where the element starts, if it is being removed. */
  removedFrom?: number;
}

/** Valid XML without the matching elements, attributes and text, declared as UTF-8. Undefined if nothing matches. */
export function redactXml(document: string, root: Matcher): string | undefined {
  const text = document.trimStart();
  const parser = new SaxesParser();
  const open: OpenElement[] = [{ matcher: root, indexOf: occurrenceCounter() }];
  const kept: string[] = [];
  let copiedTo = 0;
  let previousTagEnd = 0;
  let removedDepth = 0;
  const cut = (from: number, to: number): void => {
    kept.push(text.slice(copiedTo, from));
    copiedTo = to;
  };
  /** Handles the text up to the tag that has just been read, and returns where that tag starts. */
  const startOfTag = ({ matcher }: OpenElement): number => {
    const start = text.lastIndexOf("<", parser.position - 1);
    const hasText = removedDepth === 0 && open.length > 1 && text.slice(previousTagEnd, start).trim() !== "";
    if (hasText && matcher.field(XML_TEXT).isMatch) cut(previousTagEnd, start);
    previousTagEnd = parser.position;
    return start;
  };

  parser.on("opentag", (tag) => {
    const parent = open.at(-1) as OpenElement;
    const start = startOfTag(parent);
    const name = localName(tag.name);
    const matcher = parent.matcher.field(name, localName).occurrence(parent.indexOf(name));
    open.push({ matcher, indexOf: occurrenceCounter(), removedFrom: matcher.isMatch ? start : undefined });
    if (matcher.isMatch) removedDepth++;
    if (removedDepth > 0 || matcher.isExhausted) return;
    for (const { 0: whole, 1: attribute = "", index } of text.slice(start, parser.position).matchAll(ATTRIBUTE)) {
      if (!/^xmlns(:|$)/.test(attribute) && namesAttribute(matcher, localName(attribute)))
        cut(start + index, start + index + whole.length);
    }
  });
  parser.on("closetag", () => {
    startOfTag(open.at(-1) as OpenElement);
    const { removedFrom } = open.pop() as OpenElement;
    if (removedFrom !== undefined && --removedDepth === 0) cut(removedFrom, parser.position);
  });
  parser.write(text).close();
  return kept.length === 0 ? undefined : (kept.join("") + text.slice(copiedTo)).replace(DECLARED_ENCODING, "$1UTF-8");
}

/** `body.**.email` removes an attribute of that name too, as does `@email`. */
function namesAttribute(matcher: Matcher, name: string): boolean {
  return matcher.field(name, (written) => localName(written.replace(/^@/, ""))).isMatch;
}
