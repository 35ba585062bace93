import { passedVerification } from "../../requests/verdict.ts";
import { type Color, note, printJsonLine, printRow } from "../terminal/output.ts";
import { shorten } from "../terminal/text.ts";
import type { HandlerOutcome, RelayedEvent, Signing } from "./handler.ts";
import { signsInOurHeaders } from "./sign.ts";

const TYPE_WIDTH = 32;
const COLORS: Partial<Record<HandlerOutcome["result"], Color>> = { handled: "green", skipped: "dim" };

/** Prints one line for an event. `outcome` is undefined if there is no handler. */
export function showEvent(
  event: RelayedEvent,
  outcome: (HandlerOutcome & { durationMs: number }) | undefined,
  json: boolean,
): void {
  const { id, sourceId, receivedAt, eventType, verificationState } = event;
  const vouched = passedVerification(verificationState);
  if (json) {
    const { result, text, ...measured } = outcome ?? {};
    const handling = outcome && { handled: result === "handled", result: text, ...measured };
    printJsonLine({ id, sourceId, receivedAt, eventType, verificationState, vouched, ...handling });
    return;
  }
  printRow(
    [
      { text: new Date(receivedAt).toISOString().slice(11, 19), color: "dim" },
      id,
      shorten(eventType ?? "-", TYPE_WIDTH),
      vouched ? verificationState : { text: "unsigned", color: "yellow" },
      { text: outcome?.text ?? "", color: COLORS[outcome?.result ?? "failed"] ?? "red" },
      { text: outcome ? `${outcome.durationMs} ms` : "", color: "dim" },
    ],
    [0, 0, TYPE_WIDTH, "authenticated".length],
  );
}

export function showSecrets({ signingSecret, verifier }: Signing): void {
  if (!verifier) {
    note("The source has no verifier, so its new events are forwarded unsigned. Give it one to have them signed.");
    return;
  }
  const { provider, secrets } = verifier;
  note("Your handler's secrets. They are the same each time, and worthless in production:");
  if (secrets.length === 0) note(`  ${provider}: none. Only it can sign, so its own signature is passed on.`);
  else if (!signsInOurHeaders(verifier)) note(`  ${provider}: ${secrets[0]}`);
  note(`  Standard Webhooks: ${signingSecret}`);
}
