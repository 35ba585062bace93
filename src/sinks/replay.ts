import type { Message } from "./sink.ts";

/** Which replay of its delivery the message is. Undefined if it is not a replay. */
export function replayOf({ headers }: Message): string | undefined {
  return headers.find((_value, at) => at % 2 === 1 && headers[at - 1] === "x-relay-replay");
}

/** For a target that drops a message whose id it has seen lately. A retry keeps its id, but a replay must arrive again. */
export function deduplicationIdOf(message: Message): string {
  const replay = replayOf(message);
  return replay ? `${message.webhookId}.replay-${replay}` : message.webhookId;
}
