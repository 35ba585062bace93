export { type EgressAllow, parseEgressAllow } from "./allow.ts";
export { EgressClient, type EgressOptions } from "./client.ts";
export type { Dial } from "./dial.ts";
export type { EgressRequest, EgressResponse, EgressResult } from "./exchange.ts";
export { describeFailure, EgressFailure, EgressRefusal } from "./failure.ts";
export { parseNoProxy } from "./no-proxy.ts";
export { checkUrl, type EgressRule, type Refusal, type Schemes } from "./policy.ts";
export type { Resolve } from "./resolver.ts";
export type { TlsOptions } from "./tls-contexts.ts";
