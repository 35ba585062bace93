import { z } from "zod";
import type { EventFilter } from "../../model/event.ts";
import { isQuarantined } from "../../model/event.ts";
import type { Source } from "../../model/settings.ts";
import { find } from "../find.ts";
import { type Context, operation } from "../operation.ts";
import { idOrNameOf, receivedRange } from "../schemas.ts";
import { verifierOf } from "../sources/secrets.ts";
import { jobSchema } from "./present.ts";
import { countedBy, dryRun, startJob } from "./start.ts";

const FAILED_EVENTS_LOOKED_AT = 200;

export const reverify = operation({
  summary: "Run a source's verifier again over its failed events",
  description: "Those that now pass are deduplicated, routed and delivered, once. It runs as a job.",
  method: "POST",
  path: "/sources/{id}/reverify",
  scopes: ["operate"],
  bySource: true,
  creates: true,
  input: z.strictObject({ id: idOrNameOf("source"), ...receivedRange, dryRun, countedBy }),
  output: jobSchema,
  async run(context, { id, since, until, ...mode }) {
    const source = find(context, "source", id);
    if (!(await hasQuarantined(context, source))) verifierOf(source);
    return startJob(context, "reverify", { sourceId: source.id, since, until }, mode);
  },
});

/** A source without a verifier can still have quarantined events, which a re-verify processes again. */
async function hasQuarantined({ store }: Context, { id, workspaceId }: Source): Promise<boolean> {
  const failed = {
    workspaceId,
    sourceIds: [id],
    outcomes: ["blocked"],
    verificationState: "failed",
  } satisfies EventFilter;
  return (await store.events.list(failed, { order: "desc", limit: FAILED_EVENTS_LOOKED_AT })).some(isQuarantined);
}
