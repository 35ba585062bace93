import { pastedSecretProblem } from "../../providers/pasted-secret.ts";
import { tokenUrlOf } from "../auth.ts";
import { scopeProblem } from "../aws/scope.ts";
import type { FieldProblem } from "../fields.ts";
import type { SinkSettings } from "../sink.ts";
import type { HttpSettings } from "./settings.ts";

export function check(settings: SinkSettings<HttpSettings>, before: Partial<HttpSettings>): FieldProblem | undefined {
  const { url, tls, auth, providerSecret } = settings;
  // Only a new secret is checked, so that a secret which an earlier release saved does not prevent other changes.
  const pasted =
    providerSecret !== null && providerSecret !== before.providerSecret && pastedSecretProblem(providerSecret);
  if (pasted) return { field: "providerSecret", message: pasted };
  // A private `ca` may be meant for the token endpoint alone.
  if (tls && new URL(url).protocol !== "https:" && (tls.cert || !tokenUrlOf(auth)))
    return { field: "tls", message: "needs a URL that starts with https://" };
  return authProblem(settings);
}

function authProblem({ url, auth, headers }: SinkSettings<HttpSettings>): FieldProblem | undefined {
  if (!auth) return undefined;
  const taken =
    auth.type === "aws_sigv4" ? /^(authorization|x-amz-(date|security-token|content-sha256))$/i : /^authorization$/i;
  const name = Object.keys(headers).find((one) => taken.test(one));
  if (name) return { field: `headers.${name}`, message: "is set by `auth`. Remove one of the two" };
  if (auth.type === "basic" && auth.username?.includes(":"))
    return { field: "auth.username", message: "must not hold a colon, which Basic authentication forbids" };
  return auth.type === "aws_sigv4" ? scopeProblem(url, auth) : undefined;
}
