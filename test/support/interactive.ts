// Senders and unchanged handlers of interactive requests.
import { createHmac, randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { parse, stringify } from "node:querystring";
import { App, HTTPReceiver, LogLevel } from "@slack/bolt";
import twilio from "twilio";
import { expect } from "vitest";
import { slack } from "../../src/providers/rows/slack.ts";
import { type Api, send } from "./api.ts";
import { onCleanup } from "./cleanup.ts";
import { type Received, startReceiver } from "./receiver.ts";

export const SECRET = "the secret";
const FORM = { "content-type": "application/x-www-form-urlencoded" };

export function sendSlack(url: string, fields: Record<string, string>, secret = SECRET, now = Date.now()) {
  const [body, time] = [stringify(fields), `${Math.floor(now / 1000)}`];
  const mac = createHmac("sha256", secret).update(`v0:${time}:${body}`).digest("hex");
  return send(url, { headers: { ...FORM, "x-slack-request-timestamp": time, "x-slack-signature": `v0=${mac}` }, body });
}

export function sendTwilio(url: string, fields: Record<string, string>, token: string = randomUUID()) {
  const signature = twilio.getExpectedTwilioSignature(SECRET, url, fields);
  const headers = { ...FORM, "x-twilio-signature": signature, "i-twilio-idempotency-token": token };
  return send(url, { headers, body: stringify(fields) });
}

export const CALL = { CallSid: "CA1", CallStatus: "ringing", From: "+15555550101" };

/** Slack's deadline is in real time, and a starved machine could miss it. This lifts it until the test ends. */
function giveSlackTime() {
  const real = slack.interactions;
  slack.interactions = real?.map((interaction) => ({ ...interaction, waitMs: 30_000 }));
  onCleanup(() => {
    slack.interactions = real;
  });
}

export async function sourceOf(api: Api, provider: string, settings: object = {}) {
  if (provider === "slack") giveSlackTime();
  const source = await api.post("/sources", {
    name: randomUUID(),
    verifier: { provider, secrets: [SECRET] },
    ...settings,
  });
  const addDestination = (url: string, more: object = {}) =>
    api.post(`/sources/${source.id}/destinations`, { name: randomUUID(), url, ...more });
  /** The source's newest event, once the end of its sender's wait is on record. */
  async function waited() {
    const { data } = await api.get(`/events?sourceId=${source.id}&includeDuplicates=true`);
    return api.until(`/events/${data[0].id}`, ({ handlerAnswer }) => handlerAnswer !== null);
  }
  return { id: source.id as string, ingestUrl: source.ingestUrl as string, addDestination, waited };
}

export function answerWith(response: ServerResponse, body: string | Buffer, headers: object = {}, status = 200) {
  response.writeHead(status, { "content-type": "text/xml", ...headers }).end(body);
  return undefined;
}

/** A Bolt app that knows nothing of Hookhold. It never calls Slack's API. */
export async function startBoltApp() {
  const receiver = new HTTPReceiver({ signingSecret: SECRET, logLevel: LogLevel.ERROR });
  const authorize = async () => ({ botToken: "xoxb-test", botId: "B1", botUserId: "U0" });
  const clientOptions = { slackApiUrl: "http://127.0.0.1:1/" };
  const app = new App({ receiver, authorize, clientOptions, logLevel: LogLevel.ERROR });
  app.command("/deploy", ({ command, ack }) => ack({ response_type: "in_channel", text: `Deploying ${command.text}` }));
  app.view("signup", ({ ack }) => ack({ response_action: "errors", errors: { email: "Not an address" } }));
  app.options("pick", ({ options, ack }) =>
    ack({ options: [{ text: { type: "plain_text", text: options.value }, value: "1" }] }),
  );
  const server = createServer(receiver.requestListener);
  await once(server.listen(0, "127.0.0.1"), "listening");
  onCleanup(() => {
    server.close();
    server.closeAllConnections();
  });
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}/slack/events`;
}

export async function expectBoltAnswers(url: string) {
  const who = { team: { id: "T1" }, user: { id: "U1" } };
  const interact = (payload: object) => sendSlack(url, { payload: JSON.stringify({ ...who, ...payload }) });
  const command = await sendSlack(url, { command: "/deploy", text: "café", team_id: "T1", user_id: "U1" });
  expect(command.body).toEqual({ response_type: "in_channel", text: "Deploying café" });
  const modal = await interact({ type: "view_submission", view: { callback_id: "signup", state: { values: {} } } });
  expect(modal.body).toEqual({ response_action: "errors", errors: { email: "Not an address" } });
  // Typing the same letters again sends the same bytes, and needs an answer again.
  for (const value of ["ab", "abc", "ab"]) {
    const list = await interact({ type: "block_suggestion", action_id: "pick", block_id: "b", value });
    expect(list.body).toEqual({ options: [{ text: { type: "plain_text", text: value }, value: "1" }] });
  }
}

/** A handler that checks Twilio's signature, and answers with TwiML, both through Twilio's SDK. */
export function startTwimlHandler() {
  return startReceiver(({ text, headers, url }: Received, response) => {
    const fields = parse(text);
    if (!twilio.validateRequest(SECRET, headers["x-twilio-signature"], `http://${headers.host}${url}`, fields))
      return 403;
    const [voice, messaging] = [new twilio.twiml.VoiceResponse(), new twilio.twiml.MessagingResponse()];
    voice.say(`Hello ${fields.From}`);
    messaging.message(`You said ${fields.Body}`);
    return answerWith(response, (fields.CallSid ? voice : messaging).toString());
  });
}

export async function expectTwiml(url: string) {
  const call = await sendTwilio(url, CALL);
  expect([call.status, call.headers["content-type"]]).toEqual([200, "text/xml"]);
  expect(call.text).toContain("<Response><Say>Hello +15555550101</Say></Response>");
  const message = await sendTwilio(url, { MessageSid: "SM1", SmsStatus: "received", Body: "hi" });
  expect(message.text).toContain("<Message>You said hi</Message>");
}
