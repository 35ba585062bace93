// What the brokers' URLs have in common.
import { unescape as decodePercents } from "node:querystring";
import type { Schemes, TlsOptions } from "../../egress/index.ts";
import type { FieldProblem } from "../fields.ts";
import type { Member } from "./protocol.ts";

/** Enough to fill a connection's pipeline, and few enough that a batch is answered well within the timeout. */
export const MAX_BATCH = 32;

interface Addressed {
  url: string;
  tls: TlsOptions | null;
}

export interface UrlCredentials {
  /** The URL without them. */
  url: string;
  user: string;
  /** Undefined if there is no colon. */
  password: string | undefined;
}

/**
 * Splits off `user:password@`. It cuts at the last "@" and not where a URL parser would, because providers hand out
 * passwords with "/", "?" or "#" in them, and people paste those unescaped.
 */
export function credentialsIn(url: string): UrlCredentials | undefined {
  const [, scheme, userInfo = "", rest] = /^([a-z]+:\/\/)(.*)@([^@]*)$/is.exec(url) ?? [];
  // With a second scheme this is a list of URLs, which the egress policy refuses.
  if (!scheme || userInfo.includes("://")) return undefined;
  const colonAt = userInfo.indexOf(":");
  return {
    url: `${scheme}${rest}`,
    user: decodePercents(colonAt < 0 ? userInfo : userInfo.slice(0, colonAt)),
    password: colonAt < 0 ? undefined : decodePercents(userInfo.slice(colonAt + 1)),
  };
}

export function memberOf(url: string, schemes: Schemes): Member {
  const { protocol, hostname, port } = new URL(url);
  return { host: hostname, port: Number(port || schemes[protocol.slice(0, -1)]) };
}

/** Reads the `host:port` that a broker advertises. The host may be empty, or an IPv6 address with or without brackets. */
export function advertisedMember(text: unknown, defaultHost: string): Member | undefined {
  const [, host, port] = (typeof text === "string" && /^\[?([\w.:-]{0,253})\]?:(\d{1,5})$/.exec(text)) || [];
  return port ? { host: host || defaultHost, port: Number(port), isAdvertised: true } : undefined;
}

/** The URL's path, decoded, without its first slash. */
export function pathOf(url: string): string {
  return decodePercents(new URL(url).pathname.slice(1));
}

/** Undefined if the URL's scheme is the plain one. */
export function tlsOf({ url, tls }: Addressed, tlsScheme: string): TlsOptions | undefined {
  return new URL(url).protocol === `${tlsScheme}:` ? (tls ?? {}) : undefined;
}

export function checkBrokerUrl(settings: Addressed, tlsScheme: string): FieldProblem | undefined {
  // Other clients read options there, some of them secret, and ignoring those would mislead.
  if (/[?#]/.test(settings.url))
    return { field: "url", message: 'takes no options. Remove all from the "?" or "#" on' };
  if (settings.tls && !tlsOf(settings, tlsScheme))
    return { field: "tls", message: `needs a URL that starts with ${tlsScheme}://` };
  return undefined;
}
