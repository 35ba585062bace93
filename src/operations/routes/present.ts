import type { z } from "zod";
import { timeOfId } from "../../model/ids.ts";
import type { Route } from "../../model/settings.ts";
import { rfc3339 } from "../../runtime/time.ts";
import { maskedTransform } from "../../secrets/masked-transform.ts";
import type { Context } from "../operation.ts";
import { UNSIGNED_HINT } from "../sources/present.ts";
import type { routeSchema } from "./schemas.ts";

export function presentRoute({ catalog }: Context, route: Route): z.output<typeof routeSchema> {
  const { id, sourceId, destinationId, filter, delaySeconds, debounce, skipStale, maxAgeSeconds, redact, transform } =
    route;
  const signed = catalog.require("source", sourceId).verifier !== null;
  return {
    id,
    sourceId,
    destinationId,
    filter,
    delaySeconds,
    debounce,
    skipStale,
    maxAgeSeconds,
    redact,
    transform: transform && maskedTransform(transform),
    signed,
    signedHint: signed ? null : UNSIGNED_HINT,
    createdAt: rfc3339(timeOfId(id)),
  };
}
