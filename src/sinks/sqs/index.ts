import { scopeProblem } from "../aws/scope.ts";
import { sinkKind } from "../kind.ts";
import { MAX_ENTRIES, sqsSettings } from "./settings.ts";

const EXAMPLE_URL = "https://sqs.eu-west-1.amazonaws.com/123456789012/orders";
const QUEUE_PATH = /\/[\w-]{1,80}(\.fifo)?$/;

export const sqs = sinkKind({
  type: "sqs",
  label: "Amazon SQS",
  settings: sqsSettings,
  form: {
    exampleUrl: EXAMPLE_URL,
    urlHelp: "The queue's URL. The access key needs the permission sqs:SendMessage on it.",
    requires: ["auth"],
    hides: ["auth.service"],
  },
  check({ url, auth }) {
    const { pathname, search, hash } = new URL(url);
    if (QUEUE_PATH.test(pathname) && search + hash === "") return scopeProblem(url, auth, "sqs");
    return { field: "url", message: `expected the queue's URL, as in ${EXAMPLE_URL}` };
  },
  maxBatch: () => MAX_ENTRIES,
  load: () => import("./sink.ts"),
});
