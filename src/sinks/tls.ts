// The `tls` setting, which every kind of destination shares.
import { createSecureContext } from "node:tls";
import { z } from "zod";
import { secret, withSecretParts } from "./fields.ts";
import { CredentialError, holdsPrivateKey, privateKeyPem, readCertificates, readPrivateKey } from "./pem.ts";

const MAX_PEM_LENGTH = 32 * 1024;
/** Room for the bundles that cloud providers publish, which hold an authority for each region. */
const MAX_BUNDLE_LENGTH = 256 * 1024;

const pem = (maxLength: number): z.ZodString =>
  z.string().min(1).max(maxLength).meta({ contentMediaType: "application/x-pem-file" });

const tlsSchema = z.strictObject({
  ca: pem(MAX_BUNDLE_LENGTH).describe("The authorities to trust in place of the public ones, in PEM.").optional(),
  cert: pem(MAX_PEM_LENGTH).describe("The client certificate for mutual TLS, with its chain, in PEM.").optional(),
  key: secret(pem(MAX_PEM_LENGTH).describe("The client certificate's private key, in PEM.")).optional(),
});

export type TlsSettings = z.output<typeof tlsSchema>;

/** Pass its value to the egress guard as it is. */
export const tlsSetting = withSecretParts(tlsSchema, {
  description: "A private authority to trust, and a client certificate. Verification cannot be turned off.",
  keepsSecrets: (_before, { cert }) => cert !== undefined && !holdsPrivateKey(cert),
  clean({ ca, cert, key }, read) {
    const trust = ca === undefined ? {} : { ca: read("ca", () => readCertificates(ca).join("")) };
    if (cert === undefined && key === undefined) return ca === undefined ? null : trust;
    // One file often holds both the certificate and its key. Only the certificates are stored in `cert`, which is shown.
    const chain = read("cert", () => readCertificates(cert ?? missing("key")));
    const privateKey = read("key", () =>
      readPrivateKey(key ?? (cert && holdsPrivateKey(cert) ? cert : missing("cert"))),
    );
    const leaf = read("key", () => {
      const match = chain.find((certificate) => certificate.checkPrivateKey(privateKey));
      if (!match) throw new CredentialError("does not belong to the certificate");
      return match;
    });
    const identity = { cert: [leaf, ...chain.filter((one) => one !== leaf)].join(""), key: privateKeyPem(privateKey) };
    read("cert", () => requireUsable(identity));
    return { ...trust, ...identity };
  },
});

function missing(other: string): never {
  throw new CredentialError(`is required with ${other}`);
}

function requireUsable(identity: TlsSettings): void {
  try {
    createSecureContext(identity);
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    throw new CredentialError(`cannot be used for TLS: its key or signature may be too weak (${code})`);
  }
}
