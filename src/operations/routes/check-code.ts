import type { Context } from "../operation.ts";
import { type FieldError, invalid } from "../problem.ts";

/** Each check may take a second, so a config with many faulty transforms is refused after the first few. */
const MAX_REPORTED = 5;

/**
 * Refuses code that does not compile, or that defines no transform. Call it before `catalog.change`, which holds up
 * every workspace's changes while it runs. `codes` pairs each field's name with its code.
 */
export async function checkCode(context: Context, codes: [field: string, code: string | undefined][]): Promise<void> {
  const { shaper, caller, catalog, signal } = context;
  const workspaceId = caller.workspace.id;
  const given = codes.filter((pair): pair is [string, string] => pair[1] !== undefined);
  if (given.length === 0) return;
  const saved = catalog.all("route").filter((route) => route.workspaceId === workspaceId);
  const passed = new Set(saved.map(({ transform }) => transform?.code));
  const errors: FieldError[] = [];
  for (const [field, code] of given) {
    if (passed.has(code) || errors.length === MAX_REPORTED) continue;
    const result = await shaper.run({ workspaceId, ownerId: "checks" }, { code }, () => !signal.aborted);
    signal.throwIfAborted();
    if (result?.status === "failed") errors.push({ field, message: result.error });
    else passed.add(code);
  }
  if (errors.length > 0) throw invalid(errors);
}
