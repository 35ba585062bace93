import { z } from "zod";
import type { Destination } from "../../model/settings.ts";
import { allOf } from "../find.ts";
import { operation } from "../operation.ts";

const named = z.array(z.object({ id: z.string(), name: z.string() }));

export const resumeRestored = operation({
  summary: "Resume the destinations that restoring a backup paused",
  description: "Those that are archived, or were paused before the restore or by hand since, stay paused.",
  method: "POST",
  path: "/destinations/resume-restored",
  scopes: ["operate"],
  input: z.strictObject({}),
  output: z.object({ resumed: named }),
  run: (context) =>
    context.catalog.change((draft) => {
      const resumed = allOf(context, "destination")
        .filter(({ paused, pausedByRestore, archivedAt }) => paused && pausedByRestore && archivedAt === null)
        .map(({ pausedByRestore: _, ...rest }): Destination => draft.put("destination", { ...rest, paused: false }));
      return { resumed: resumed.map(({ id, name }) => ({ id, name })) };
    }),
});
