import { X509Certificate } from "node:crypto";

const BEGIN = "-----BEGIN CERTIFICATE-----";

/** A certificate is shown by its subject, expiry and fingerprint, in place of its PEM. Any other value is unchanged. */
export function withCertificateSummary<Value>(value: Value): Value | string {
  if (typeof value !== "string" || !value.startsWith(BEGIN)) return value;
  try {
    const { subject, validTo, fingerprint256 } = new X509Certificate(value);
    const more = value.split(BEGIN).length - 2;
    const until = new Date(validTo).toISOString().slice(0, 10);
    return `${subject.replaceAll("\n", ", ")}, until ${until}, SHA-256 ${fingerprint256.slice(0, 11)}…${more > 0 ? `, and ${more} more` : ""}`;
  } catch {
    return value;
  }
}
