import type { Source } from "../model/settings.ts";
import type { Interaction } from "../providers/index.ts";

/** Short enough for Slack, the least patient common sender. */
const DEFAULT_WAIT_MS = 2500;

/** How long this request's sender waits for the handler's answer. Undefined if it does not wait. */
export function waitMsOf(
  { respondWith }: Pick<Source, "respondWith">,
  interaction: Pick<Interaction, "waitMs"> | undefined,
): number | undefined {
  if (respondWith === false) return undefined;
  if (respondWith === "auto") return interaction?.waitMs;
  const { timeoutMs = interaction?.waitMs ?? DEFAULT_WAIT_MS } = respondWith;
  // Past its provider's deadline a sender has given up, and shows its user an error.
  return Math.min(timeoutMs, interaction?.waitMs ?? timeoutMs);
}
