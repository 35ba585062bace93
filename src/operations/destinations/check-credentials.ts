// Checks on new credentials that need more than the kind's schema knows: the egress policy, and the time.
import { X509Certificate } from "node:crypto";
import { checkUrl } from "../../egress/index.ts";
import type { Destination } from "../../model/settings.ts";
import { type Auth, tokenUrlOf } from "../../sinks/auth.ts";
import { settingOf } from "../../sinks/index.ts";
import type { TlsSettings } from "../../sinks/tls.ts";
import type { Context } from "../operation.ts";
import { invalid } from "../problem.ts";

export function authOf(destination: Destination): Auth | null {
  return (settingOf(destination, { name: "auth" }) ?? null) as Auth | null;
}

export function clientCertificateOf(destination: Destination): string | undefined {
  return (settingOf(destination, { name: "tls" }) as TlsSettings | null | undefined)?.cert;
}

/** Only what has changed is checked, so that an expired certificate does not prevent other changes. */
export function checkCredentials({ egressAllow, caller }: Context, before: Destination, after: Destination): void {
  const tokenUrl = tokenUrlOf(authOf(after));
  const isNewUrl = tokenUrl !== undefined && tokenUrl !== tokenUrlOf(authOf(before));
  const refusal = isNewUrl && checkUrl(tokenUrl, egressAllow, caller.workspace.name);
  if (refusal) {
    const [field, part] =
      authOf(after)?.type === "oauth2" ? ["auth.tokenUrl", ""] : ["auth.serviceAccountKey", "its token_uri: "];
    throw invalid([{ field, message: `${part}${refusal.message} (rule: ${refusal.rule})` }], "egress_policy");
  }

  const cert = clientCertificateOf(after);
  if (cert === undefined || cert === clientCertificateOf(before)) return;
  const validTo = new Date(new X509Certificate(cert).validTo);
  if (validTo.getTime() < Date.now())
    throw invalid([{ field: "tls.cert", message: `expired on ${validTo.toISOString().slice(0, 10)}` }]);
}
