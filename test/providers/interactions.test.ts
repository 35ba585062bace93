import { expect, test } from "vitest";
import { interactionOf } from "../../src/providers/index.ts";
import { RequestView } from "../../src/requests/request.ts";
import { verifierOf } from "./support.ts";

/** An object is a JSON body, text is a form, and text after a "?" is the query of a GET. */
function requestOf(content: string | object) {
  const isForm = typeof content === "string";
  const query = isForm && content.startsWith("?") ? content.slice(1) : "";
  const body = Buffer.from(query ? "" : isForm ? content : JSON.stringify(content));
  const headers = ["content-type", isForm ? "application/x-www-form-urlencoded" : "application/json"];
  return new RequestView({ method: query ? "GET" : "POST", path: "", query, headers, body });
}

test.each<[string, string | object, [waitMs: number, maxAgeSeconds?: number]?]>([
  ["slack", "command=%2Fdeploy", [2500, 1800]],
  ["slack", { type: "event_callback" }],
  ["twilio", "CallSid=CA1&CallStatus=ringing", [14_000, 900]],
  ["twilio", "?CallSid=CA1&CallStatus=in-progress&Digits=1", [14_000, 900]],
  ["twilio", "CallSid=CA1&CallStatus=in-progress&RecordingUrl=a", [14_000, undefined]],
  ["twilio", "MessageSid=SM1&SmsStatus=received", [14_000, undefined]],
  ["twilio", "CallSid=CA1&CallStatus=ringing&CallbackSource=call-progress-events"],
  ["twilio", "CallSid=CA1&CallStatus=in-progress&TranscriptionStatus=completed"],
  ["twilio", "CallSid=CA1&CallStatus=completed"],
  ["twilio", "MessageSid=SM1&SmsStatus=sent&MessageStatus=sent"],
  ["twilio", [{ specversion: "1.0", data: "SmsStatus=received" }]],
  ["discord", { type: 2, id: "1" }, [2500, 900]],
  ["discord", { type: 1 }],
  ["discord", { type: 1, event: { type: "ENTITLEMENT_CREATE" } }],
  ["microsoft_teams", { type: "message" }, [4500, 900]],
  ["plivo", "CallUUID=1&Event=StartApp", [14_000, undefined]],
  ["plivo", "CallUUID=1&Event=Transfer", [14_000, undefined]],
  ["plivo", "CallUUID=1&Event=Hangup"],
  ["vonage", "?from_user=a&to=2&uuid=a&conversation_uuid=CON-a", [4500, 900]],
  [
    "vonage",
    { from: "1", conversation_uuid: "CON-a", reason: "Closed", original_request: { type: "answer" } },
    [4500, 900],
  ],
  ["vonage", { from: "1", conversation_uuid: "CON-a", reason: "Syntax error in NCCO" }],
  ["vonage", "?from=1&to=2&uuid=a&conversation_uuid=CON-a", [4500, 900]],
  ["vonage", { from: "1", conversation_uuid: "CON-a", status: "answered" }],
  ["vonage", { from: "1", message_uuid: "a", text: "Hello" }],
  ["stripe", "command=%2Fdeploy"],
])("%s: %j", (provider, content, expected) => {
  const found = interactionOf(verifierOf(provider, "a"), requestOf(content));
  expect(found && [found.waitMs, found.maxAgeSeconds]).toEqual(expected);
});
