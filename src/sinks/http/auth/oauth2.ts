// The client credentials grant (RFC 6749, 4.4).
import type { EgressResult } from "../../../egress/index.ts";
import { SECOND_MS } from "../../../runtime/time.ts";
import type { AuthOf } from "../../auth.ts";
import { Deadline } from "../../deadline.ts";
import { jsonOf } from "../../results.ts";
import type { SendResult, SinkContext, SinkSettings } from "../../sink.ts";
import type { HttpSettings } from "../settings.ts";
import type { Token } from "./token-cache.ts";
import { TokenEndpoint } from "./token-endpoint.ts";

const NOT_FOR_THIS_CLIENT = "the client may not use the client credentials grant";
const CAUSES = {
  invalid_client: "the client id or the client secret is wrong",
  unauthorized_client: `${NOT_FOR_THIS_CLIENT}, or the client secret is wrong`,
  unsupported_grant_type: NOT_FOR_THIS_CLIENT,
  access_denied: "the client secret is wrong, or the client may not use this audience",
  invalid_scope: "the scope is not known, or the client may not have it",
  invalid_target: "the audience is not known, or the client may not have it",
  invalid_grant: "the server refused the client's credentials",
  invalid_request: "the server wants other parameters, such as a scope or an audience",
};
const MAY_WANT_OTHER_METHOD = new Set<unknown>(["invalid_client", "unauthorized_client", "invalid_request"]);

export function clientCredentials(
  { tokenUrl, clientId, clientSecret, scope, audience }: AuthOf<"oauth2">,
  settings: SinkSettings<HttpSettings>,
  { egress, clock }: SinkContext,
): (signal: AbortSignal) => Promise<Token | SendResult> {
  const endpoint = new TokenEndpoint(tokenUrl, settings, egress);
  const form = { grant_type: "client_credentials", scope, audience };
  const basic = Buffer.from(`${formEncoded(clientId)}:${formEncoded(clientSecret)}`);
  // A client is registered for one of these two methods, and users seldom know which. The one that works moves first.
  const methods = [
    { form, headers: ["authorization", `Basic ${basic.toString("base64")}`] },
    { form: { ...form, client_id: clientId, client_secret: clientSecret } },
  ];

  return async (signal) => {
    const deadline = new Deadline(settings.timeoutMs);
    const post = (at: number): Promise<EgressResult> =>
      endpoint.post({ form, ...methods[at], timeoutMs: deadline.leftMs, signal });
    let sent = await post(0);
    if (refusesClient(sent)) {
      const second = await post(1);
      if (!refusesClient(second)) sent = second;
      if (second.kind === "response" && second.statusCode < 300) methods.reverse();
    }
    const token = endpoint.read(sent, "access_token", CAUSES, clock.now());
    if ("outcome" in token) return token;
    // Some servers give the number as a string.
    const seconds = Number(token.answer.expires_in);
    return { value: token.value, lifetimeMs: seconds > 0 ? seconds * SECOND_MS : undefined };
  };
}

function refusesClient(sent: EgressResult): boolean {
  if (sent.kind !== "response") return false;
  const { error } = jsonOf(sent);
  return sent.statusCode === 401 || MAY_WANT_OTHER_METHOD.has(error) || (sent.statusCode === 400 && !error);
}

function formEncoded(text: string): string {
  return new URLSearchParams({ "": text }).toString().slice(1);
}
