import { isIP } from "node:net";
import { SECOND_MS } from "../../runtime/time.ts";
import { scopeProblem } from "../aws/scope.ts";
import { sinkKind } from "../kind.ts";
import { s3Settings } from "./settings.ts";

/** A lane has at most 1,024 attempts whose results are not yet recorded. */
const MAX_LINES = 1000;
/** A key has at most 1,024 bytes, and Hookhold's own part of it takes fewer than 100. */
const MAX_PATH_LENGTH = 900;
/** A host that serves many buckets. Without a bucket in the path, the year would be taken for the bucket's name. */
const SHARED_HOST = /^(s3([.-][a-z\d-]+){0,2}\.amazonaws\.com(\.cn)?|storage\.googleapis\.com|[^.]+)$/;
const EXAMPLE_URL = "https://my-bucket.s3.eu-west-1.amazonaws.com/webhooks/";
const EXAMPLE = `as in ${EXAMPLE_URL}`;

export const s3 = sinkKind({
  type: "s3",
  label: "Amazon S3",
  settings: s3Settings,
  form: {
    exampleUrl: EXAMPLE_URL,
    urlHelp: "The bucket's URL, and a prefix. The access key needs the permission s3:PutObject on it.",
    requires: ["auth"],
    hides: ["auth.service"],
  },
  check({ url, auth }) {
    const message = urlProblem(new URL(url));
    return message ? { field: "url", message } : scopeProblem(url, auth, "s3");
  },
  maxBatch: () => MAX_LINES,
  fill: ({ batch }) => ({ waitMs: batch.seconds * SECOND_MS, maxBytes: batch.maxBytes }),
  takesExportLines: true,
  load: () => import("./sink.ts"),
});

function urlProblem({ hostname, pathname, search, hash }: URL): string | undefined {
  if (search + hash !== "") return `expected the bucket's URL and a prefix, with no query, ${EXAMPLE}`;
  if (pathname === "/" && (isIP(hostname) || SHARED_HOST.test(hostname))) return `must name the bucket, ${EXAMPLE}`;
  if (pathname.length > MAX_PATH_LENGTH) return `its prefix must have at most ${MAX_PATH_LENGTH} characters`;
  try {
    decodeURIComponent(pathname);
    return undefined;
  } catch {
    return "its prefix has a % that starts no escape. Write it as %25";
  }
}
