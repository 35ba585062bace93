import { scopeProblem } from "../aws/scope.ts";
import { sinkKind } from "../kind.ts";
import { MAX_ENTRIES, sqsSettings } from "./settings.ts";

const QUEUE_PATH = /\/[\w-]{1,80}(\.fifo)?$/;

export const sqs = sinkKind({
  type: "sqs",
  label: "Amazon SQS",
  settings: sqsSettings,
  check({ url, auth }) {
    const { pathname, search, hash } = new URL(url);
    if (QUEUE_PATH.test(pathname) && search + hash === "") return scopeProblem(url, auth, "sqs");
    const message = "expected the queue's URL, as in https://sqs.eu-west-1.amazonaws.com/123456789012/orders";
    return { field: "url", message };
  },
  maxBatch: () => MAX_ENTRIES,
  load: () => import("./sink.ts"),
});
