import { checkUrl, OPERATOR } from "../egress/index.ts";
import type { SignOnSettings } from "../identity/sign-on/sign-on.ts";

interface Given {
  oidcIssuer?: string;
  oidcClientId?: string;
  oidcClientSecret?: string;
  oidcScopes: string;
  oidcGroupsClaim: string;
}

const REQUIRED = {
  oidcIssuer: "HOOKHOLD_OIDC_ISSUER",
  oidcClientId: "HOOKHOLD_OIDC_CLIENT_ID",
  oidcClientSecret: "HOOKHOLD_OIDC_CLIENT_SECRET",
} as const;

export function parseIssuer(text: string): string {
  const bare = text.replace(/\/\.well-known\/openid-configuration$/, "");
  const url = /^https?:\/\/[^\s?#@]+$/i.test(bare) && URL.canParse(bare) ? new URL(bare) : undefined;
  if (!url || (url.protocol === "http:" && !/^(localhost|127(\.\d+){3}|\[::1\])$/.test(url.hostname))) {
    throw new Error("expected an https:// URL, such as https://accounts.google.com. Only loopback may use http://");
  }
  if (url.hostname === "login.microsoftonline.com" && /^\/(common|organizations|consumers)\b/i.test(url.pathname)) {
    throw new Error("that issuer speaks for every tenant. Use https://login.microsoftonline.com/<tenant id>/v2.0");
  }
  const refusal = checkUrl(url.origin, new Map(), OPERATOR);
  if (refusal?.rule === "link_local_or_metadata")
    throw new Error("an issuer cannot have a link-local or metadata address");
  return url.href;
}

export function parseScopes(text: string): string {
  return [...new Set(["openid", ...text.split(/[\s,]+/).filter(Boolean)])].join(" ");
}

export function requireWholeSignOn(given: Given): void {
  const missing = Object.entries(REQUIRED).flatMap(([name, variable]) => (given[name as keyof Given] ? [] : variable));
  const isPartial = missing.length > 0 && missing.length < Object.keys(REQUIRED).length;
  if (isPartial) throw new Error(`Single sign-on also needs ${missing.join(" and ")}.`);
}

/** Undefined while single sign-on is off. */
export function signOnSettingsOf(given: Given, dashboardUrl: string): SignOnSettings | undefined {
  const { oidcIssuer: issuer, oidcClientId: clientId, oidcClientSecret: clientSecret } = given;
  if (!issuer || !clientId || !clientSecret) return undefined;
  return { issuer, clientId, clientSecret, scopes: given.oidcScopes, groupsClaim: given.oidcGroupsClaim, dashboardUrl };
}
