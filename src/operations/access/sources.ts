import { z } from "zod";
import type { SourceId } from "../../model/ids.ts";
import { distinct } from "../../runtime/collections.ts";
import { find } from "../find.ts";
import type { Context } from "../operation.ts";
import { idOrNameOf } from "../schemas.ts";

const MAX_SOURCES = 100;

export const sourcesInput = z
  .array(idOrNameOf("source"))
  .min(1)
  .max(MAX_SOURCES)
  .nullable()
  .optional()
  .describe("Limits it to these sources, by id or name. By default it covers them all.");

export const sourcesOutput = z
  .array(z.string())
  .nullable()
  .describe("The ids of the only sources that it covers. Null means all.");

export function findSourceIds(context: Context, idsOrNames: string[] | null | undefined): SourceId[] | null {
  return idsOrNames ? distinct(idsOrNames.map((idOrName) => find(context, "source", idOrName).id)) : null;
}
