import { gunzipSync } from "node:zlib";
import { buildApp } from "fauxqs";
import { isSignedForAws } from "../../support/aws.ts";
import { onCleanup } from "../../support/cleanup.ts";
import { startReceiver } from "../../support/receiver.ts";
import { restartable } from "./http.ts";

const SQS_TYPE = "application/x-amz-json-1.0";

// SQS takes characters past U+FFFF, such as emoji, but fauxqs refuses them. They pass through it as private-use ones.
const shift = (by: number) => (unit: string) => String.fromCharCode(unit.charCodeAt(0) + by);
const hideSurrogates = (text: string) => text.replace(/[\ud800-\udfff]/g, shift(0x800));
const restoreSurrogates = (text: string) => text.replace(/[\ue000-\ue7ff]/g, shift(-0x800));

/** fauxqs, which accepts any signature, behind a server that has AWS's own signer check each request. */
export async function startAws() {
  const app = buildApp({ logger: false });
  onCleanup(() => app.close());
  const front = await startReceiver(async (request, response) => {
    const { url, headers, body } = request;
    const method = response.req.method as "POST";
    const isSqs = headers["content-type"] === SQS_TYPE;
    if (await isSignedForAws({ ...request, method }, isSqs ? "sqs" : "s3")) {
      // fauxqs knows a queue by its whole URL, while the tests reach it on several ports.
      const payload = isSqs
        ? hideSurrogates(request.text).replace(/"QueueUrl":"http:..[^/]+/, `"QueueUrl":"${queueOrigin}`)
        : body;
      const answer = await app.inject({
        method,
        url,
        headers: { ...headers, "content-length": String(Buffer.byteLength(payload)) },
        payload,
      });
      if (!isSqs && answer.statusCode === 200) storedPaths.add(url);
      response.writeHead(answer.statusCode, answer.headers).end(answer.rawPayload);
    } else if (isSqs) response.writeHead(403).end('{"__type":"com.amazon.coral.service#SignatureDoesNotMatch"}');
    else response.writeHead(403).end("<Error><Code>SignatureDoesNotMatch</Code></Error>");
    return undefined;
  });
  const storedPaths = new Set<string>();
  const sqs = async (action: string, input: object) => {
    const headers = { "content-type": SQS_TYPE, "x-amz-target": `AmazonSQS.${action}` };
    return (await app.inject({ method: "POST", url: "/", headers, payload: JSON.stringify(input) })).json();
  };
  let made = 0;
  let queueOrigin = "";

  return {
    ...restartable(front),
    front,

    async newQueue(Attributes: Record<string, string> = {}) {
      const { QueueUrl } = await sqs("CreateQueue", {
        QueueName: `q${++made}${Attributes.FifoQueue ? ".fifo" : ""}`,
        Attributes,
      });
      queueOrigin = QueueUrl.split("/").slice(0, 3).join("/");
      const messages: any[] = [];
      return {
        path: new URL(QueueUrl).pathname,
        /** Consumes the queue, and returns every message that it has had so far. */
        async read() {
          for (;;) {
            const all = { MessageAttributeNames: ["All"], AttributeNames: ["All"], MaxNumberOfMessages: 10 };
            const { Messages = [] } = await sqs("ReceiveMessage", { QueueUrl, ...all });
            if (Messages.length === 0) break;
            for (const { ReceiptHandle } of Messages) await sqs("DeleteMessage", { QueueUrl, ReceiptHandle });
            messages.push(...Messages);
          }
          return messages.map(({ Body, MessageAttributes, Attributes }) => {
            const headers = Object.fromEntries(
              Object.entries<any>(MessageAttributes).map(([name, { StringValue }]) => [name, StringValue]),
            );
            return {
              eventId: headers["x-relay-event-id"],
              body: Buffer.from(restoreSurrogates(Body)),
              headers,
              system: Attributes,
            };
          });
        },
      };
    },

    async newBucket() {
      const path = `/bucket-${++made}`;
      await app.inject({ method: "PUT", url: path });
      /** The bucket's objects, in the order in which they were first stored. */
      const objects = () =>
        Promise.all(
          [...storedPaths]
            .filter((url) => url.startsWith(`${path}/`))
            .map(async (url) => {
              const text = gunzipSync((await app.inject({ method: "GET", url })).rawPayload).toString();
              const lines = text.split("\n").slice(0, -1);
              return {
                key: decodeURIComponent(url.slice(path.length + 1)),
                text,
                lines: lines.map((line) => JSON.parse(line)),
              };
            }),
        );
      return { path, objects };
    },
  };
}
