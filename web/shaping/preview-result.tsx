import { Stack } from "@mantine/core";
import type { UseQueryResult } from "@tanstack/react-query";
import type { ReactNode } from "react";
import type { Output } from "../api/operations.ts";
import { colouredJson } from "../events/body/coloured-json.tsx";
import { Code } from "../ui/code.tsx";
import { bytes, capitalised } from "../ui/format.ts";
import { Notice } from "../ui/notice.tsx";
import { Loading } from "../ui/states.tsx";

type Preview = Output<"routes.preview">;

const TITLES = {
  blocked: "It would be blocked",
  dropped: "It would be skipped",
  filtered: "The route's filter does not take this event",
  not_accepted: "It would not be routed",
};

export function PreviewResult({
  preview: { data, error, isFetching },
}: {
  preview: UseQueryResult<Preview>;
}): ReactNode {
  return (
    <section aria-label="Result" aria-busy={isFetching}>
      <Stack gap={6}>
        <h3>What would be sent</h3>
        {error ? <Notice tone="bad">{error.message}</Notice> : data ? <Outcome preview={data} /> : <Loading />}
      </Stack>
    </section>
  );
}

function Outcome({ preview }: { preview: Preview }): ReactNode {
  const { outcome, reason, timing, request, logs, placeholders } = preview;
  return (
    <>
      {outcome !== "send" && (
        <Notice tone={outcome === "blocked" ? "bad" : "plain"} title={TITLES[outcome]}>
          {capitalised(reason ?? "")}
        </Notice>
      )}
      {timing && <p className="muted small">If it were routed now: {timing.notes.join(" ")}</p>}
      {request && <Request request={request} />}
      {logs.length > 0 && (
        <>
          <h3>Console</h3>
          <Code label="Console" wrap>
            {logs.join("\n")}
          </Code>
        </>
      )}
      {placeholders.length > 0 && (
        <p className="muted small">
          Saved values are write-only, so here the code gets{" "}
          <code>{placeholders.map((name) => `[${name}]`).join(", ")}</code>.
        </p>
      )}
    </>
  );
}

function Request({ request }: { request: NonNullable<Preview["request"]> }): ReactNode {
  const { url, headers, body, bodyEncoding, bodyBytes, bodyTruncated } = request;
  const isJson = headers.some(([name, value]) => /^content-type$/i.test(name) && /json/i.test(value));
  return (
    <>
      <Code label="Resulting body" wrap>
        {isJson && bodyEncoding === "utf8" && /^\s*[[{]/.test(body) ? colouredJson(body) : body}
      </Code>
      {bodyEncoding === "base64" && <p className="muted small">The body is not text, so it is shown in base64.</p>}
      {bodyTruncated && <p className="muted small">This is the start of {bytes(bodyBytes)}.</p>}
      <details className="small">
        <summary>URL and headers</summary>
        <Code label="Resulting URL and headers" wrap>
          {[url, ...headers.map(([name, value]) => `${name}: ${value}`)].join("\n")}
        </Code>
      </details>
    </>
  );
}
