// Reads who someone is from an issuer's claims. The differences between issuers are all here.
import { foldEmail } from "../../model/access.ts";

export type Claims = Record<string, unknown>;

export interface Profile {
  subject: string;
  /** Only if the issuer vouches for it. */
  email: string | null;
  /** What the person calls themselves, such as an unverified address. It is shown, and never trusted. */
  label: string | undefined;
  /** Undefined if the issuer sent no such claim. */
  groups: string[] | undefined;
  /** Entra ID leaves the claim out for a person in more than 200 groups. */
  hasTooManyGroups: boolean;
}

const GOOGLE = "https://accounts.google.com";

/** Some issuers, such as Amazon Cognito, send a boolean as text. */
const isTrue = (claim: unknown): boolean => claim === true || claim === "true";
const textOf = (claim: unknown): string | undefined => (typeof claim === "string" && claim ? claim : undefined);

/** `userInfo` fills in what the ID token lacks. An address counts as verified only by a claim that came with it. */
export function profileOf(idToken: Claims, groupsClaim: string, userInfo: Claims = {}): Profile {
  const all = { ...userInfo, ...idToken };
  const groups = all[groupsClaim];
  const verified = [idToken, userInfo].map((claims) => verifiedEmailOf(claims, idToken.iss)).find(Boolean);
  return {
    subject: String(idToken.sub),
    email: verified ?? null,
    label: textOf(all.email) ?? textOf(all.preferred_username) ?? textOf(all.name),
    groups: groups === undefined ? undefined : [groups].flat().filter((group) => typeof group === "string"),
    hasTooManyGroups: groupsClaim in { ...(idToken._claim_names as object) },
  };
}

function verifiedEmailOf(claims: Claims, issuer: unknown): string | undefined {
  const email = foldEmail(textOf(claims.email) ?? "");
  // Entra ID sends no email_verified. Its optional claim xms_edov says that the domain's owner vouches for the address.
  if (!email || !isTrue(claims.email_verified ?? claims.xms_edov)) return undefined;
  // Anyone can open a Google account with an address from elsewhere, and keep it after they have lost that mailbox.
  if (issuer === GOOGLE && !email.endsWith("@gmail.com") && !textOf(claims.hd)) return undefined;
  return email;
}
