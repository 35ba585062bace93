// A destination URL's path or query may be its credential, as with a Slack webhook, so a caller who may not see
// credentials gets only the origin. Every answer to such a caller passes through here, so no presenter can forget it.
import { unescape as percentDecode } from "node:querystring";
import { MASK } from "../../model/stored-request.ts";
import { ERROR_FIELDS, maskRedirect, originOnly } from "../../secrets/origin-only.ts";
import type { Context } from "../operation.ts";

type Fields = Record<string, unknown>;

/** These answers hold no destination's URL, or mask it themselves. A `url` in them may be part of a sender's event. */
const UNTOUCHED = /^(triggers|listeners|audit|providers|sources|routes)\.|^events\.(?!get$)/;
/** These fields hold what a sender or a user wrote, and are passed through as they are. */
const OPAQUE_FIELDS = new Set(["body", "headers", "filter", "transform", "verifier", "response", "handshake", "dedup"]);
/** Shorter parts of a URL, such as `v1` or `hooks`, are no secret, and masking them would garble the text. */
const MIN_SECRET_LENGTH = 6;

export function hideUrls(context: Context, action: string, output: unknown): unknown {
  if (UNTOUCHED.test(action)) return output;
  if (action === "config.export") noteWithheldUrls(output as Exported);
  return hide(context, output, undefined);
}

function hide(context: Context, value: unknown, outerUrl: string | undefined): unknown {
  if (Array.isArray(value)) return value.map((item) => hide(context, item, outerUrl));
  if (value === null || typeof value !== "object") return value;
  const { destinationId } = value as Fields;
  const url = typeof destinationId === "string" ? context.catalog.get("destination", destinationId)?.url : outerUrl;
  // A plan shows a changed URL as `{ field: "url", from, to }`.
  const urlFields = (value as Fields).field === "url" ? ["from", "to"] : ["url"];
  const hideField = (field: string, member: unknown): unknown => {
    if (OPAQUE_FIELDS.has(field)) return member;
    if (typeof member !== "string") return hide(context, member, url);
    if (urlFields.includes(field) && URL.canParse(member)) return originOnly(member);
    if (ERROR_FIELDS.has(field)) return maskRedirect(member);
    return field === "responseBody" && url ? maskEchoes(member, url) : member;
  };
  return Object.fromEntries(Object.entries(value).map(([field, member]) => [field, hideField(field, member)]));
}

/** A receiver's error page may quote the request line, as in "Cannot POST /hooks/…". */
function maskEchoes(text: string, url: string): string {
  const { pathname, search } = new URL(url);
  const parts = (pathname + search).split(/[/?&=]/).flatMap((part) => [part, percentDecode(part)]);
  const secrets = [pathname + search, pathname, ...parts].filter(({ length }) => length >= MIN_SECRET_LENGTH);
  return secrets.sort((a, b) => b.length - a.length).reduce((masked, secret) => masked.replaceAll(secret, MASK), text);
}

interface Exported {
  config: { destinations?: { url: string }[] };
  withheld: Record<string, string[]>;
}

function noteWithheldUrls({ config, withheld }: Exported): void {
  for (const [at, { url }] of (config.destinations ?? []).entries())
    if (originOnly(url).endsWith(MASK)) withheld[`destinations[${at}]`]?.push("url");
}
