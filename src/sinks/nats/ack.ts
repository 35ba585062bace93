import { z } from "zod";
import { BLOCKED, DELIVERED } from "../../model/outcome.ts";
import { failing, overloaded, rejected, tooLarge } from "../broker/protocol.ts";
import type { Message, SendResult } from "../sink.ts";

/** JetStream's error codes. */
const ACCOUNT_FULL = 10002;
const SERVER_FULL = 10023;
const MESSAGE_TOO_LARGE = 10054;
const STORE_FAILED = 10077;
const HEADERS_TOO_LARGE = 10097;
const STREAM_SEALED = 10109;
const TOO_MANY_REQUESTS = 10167;

const ackSchema = z.object({
  stream: z.string().optional(),
  seq: z.number().optional(),
  error: z.object({ code: z.int(), err_code: z.int().optional(), description: z.string().optional() }).optional(),
});

/** Any subscriber to the subject may answer, so only a stream's name with a place in it counts as an acknowledgement. */
export function resultOfAck(text: string, message: Message): SendResult {
  const { stream, seq = 0, error } = parse(text) ?? {};
  if (!error) {
    if (stream && seq > 0) return { outcome: DELIVERED };
    return failing("the answer is not a JetStream acknowledgement. Something other than a stream may take the subject");
  }
  switch (error.err_code) {
    case MESSAGE_TOO_LARGE:
      return tooLarge(message, { setting: "the stream's max_msg_size" });
    case HEADERS_TOO_LARGE:
      return { outcome: BLOCKED, error: "the message's headers are larger than the 64 KiB that JetStream takes" };
    case ACCOUNT_FULL:
    case SERVER_FULL:
      return overloaded("JetStream has run out of storage");
    case STORE_FAILED:
      return /maximum (messages|bytes)/.test(error.description ?? "")
        ? overloaded("the stream is full, and is set to refuse new messages")
        : failing("JetStream could not store the message");
    case STREAM_SEALED:
      return failing("the stream is sealed");
    case TOO_MANY_REQUESTS:
      return overloaded("the stream is getting more messages than it can store");
    default:
      return (error.code >= 500 ? failing : rejected)(`JetStream refused with error ${error.err_code ?? error.code}`);
  }
}

function parse(text: string): z.output<typeof ackSchema> | undefined {
  try {
    return ackSchema.parse(JSON.parse(text));
  } catch {
    return undefined;
  }
}
