import { checkBrokerUrl, credentialsIn, MAX_BATCH, pathOf } from "../broker/url.ts";
import { sinkKind } from "../kind.ts";
import { amqpSettings, MAX_NAME_BYTES, SCHEMES, TLS_SCHEME } from "./settings.ts";

export const amqp = sinkKind({
  type: "amqp",
  label: "RabbitMQ (AMQP)",
  settings: amqpSettings,
  schemes: SCHEMES,
  form: { exampleUrl: "amqps://rabbit.example.com/vhost" },
  readUrl(pasted) {
    const found = credentialsIn(pasted);
    return found && { url: found.url, auth: { type: "basic", username: found.user, password: found.password } };
  },
  check(settings) {
    const { url, exchange, routingKey, auth } = settings;
    if (!exchange && !routingKey)
      return { field: "routingKey", message: "is required without an exchange. Give the name of a queue" };
    if (auth && !auth.username) return { field: "auth.username", message: "is required" };
    if (Buffer.byteLength(pathOf(url)) > MAX_NAME_BYTES)
      return { field: "url", message: `names a virtual host of more than ${MAX_NAME_BYTES} bytes` };
    return checkBrokerUrl(settings, TLS_SCHEME);
  },
  maxBatch: () => MAX_BATCH,
  load: () => import("./sink.ts"),
});
