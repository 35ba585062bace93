export { answer, type Inspection, inspect, reply, suppliedSecret } from "./answers.ts";
export { describeProviders, type ProviderInfo, providerInfoSchema } from "./describe.ts";
export { guessProvider } from "./guess.ts";
export { type EventId, eventIdOf, eventTypeOf } from "./identify.ts";
export { cachedKeyFetcher } from "./key-cache.ts";
export { verifierProblems } from "./problems.ts";
export type { Answer, Credentials, KeyFetcher, Problem, ResignOptions, VerifyContext } from "./provider.ts";
export { credentialsOf, resign, sampleRequest, secretFromSeed, signRequest } from "./signing.ts";
export { verify } from "./verify.ts";
