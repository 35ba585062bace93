import { type Address, classify, parseAddress } from "./address.ts";
import { type EgressAllow, parseEgressAllow } from "./allow.ts";
import { EgressClient, type EgressOptions } from "./client.ts";
import { checkUrl } from "./policy.ts";

/** The `workspaceName` of an operator's request. `parseEgressAllow` files entries without a workspace under it. */
export const OPERATOR = "default";

/**
 * A client for a service that the operator names at start-up. It alone allows the service's host and port, beside
 * `allow`. So a private address needs no allow entry, and no workspace gains a way to reach it. Throws if the policy
 * refuses the address outright, as it does a metadata address.
 */
export function operatorClient(url: URL, options: Omit<EgressOptions, "allow">, allow?: EgressAllow): EgressClient {
  const refusal = checkUrl(url.origin, new Map(), OPERATOR);
  if (refusal?.rule === "link_local_or_metadata" || refusal?.rule === "invalid_url") throw new Error(refusal.message);
  const own = parseEgressAllow(`${url.hostname}:${url.port || (url.protocol === "https:" ? 443 : 80)}`);
  return new EgressClient({
    ...options,
    allow: new Map([[OPERATOR, [own, allow].flatMap((entries) => entries?.get(OPERATOR) ?? [])]]),
    // A forward proxy is the way out of the network, and usually refuses private addresses.
    noProxy: (host, port, address) =>
      classify(parseAddress(address) as Address) !== "public" || options.noProxy?.(host, port, address) === true,
  });
}
