import { ActionIcon, Group, SegmentedControl } from "@mantine/core";
import { IconDownload } from "@tabler/icons-react";
import { useQuery } from "@tanstack/react-query";
import { memo, type ReactNode, useState } from "react";
import { call } from "../../api/request.ts";
import type { EventDetail } from "../../api/types.ts";
import { Code } from "../../ui/code.tsx";
import { CopyIcon } from "../../ui/copy.tsx";
import { saveFile } from "../../ui/download.ts";
import { bytes } from "../../ui/format.ts";
import { Loaded } from "../../ui/states.tsx";
import { reportError } from "../../ui/toast.ts";
import { bodyFileName } from "../curl.ts";
import { colouredJson } from "./coloured-json.tsx";
import { formPairs } from "./form-pairs.ts";
import { hexDump } from "./hex-dump.ts";

type View = "Pretty" | "Raw" | "Hex";

/** A page cannot lay out megabytes of text and stay usable. */
const MAX_SHOWN_BYTES = { Pretty: 256 * 1024, Raw: 256 * 1024, Hex: 16 * 1024 };
const VIEWS: Record<string, [View, ...View[]]> = {
  json: ["Pretty", "Raw"],
  form: ["Pretty", "Raw"],
  multipart: ["Raw", "Hex"],
  xml: ["Raw", "Hex"],
  text: ["Raw", "Hex"],
};

export function BodyView({ event }: { event: EventDetail }): ReactNode {
  const views = VIEWS[event.bodyFormat ?? ""] ?? ["Hex", "Raw"];
  const [view, setView] = useState(views[0]);
  // Ask for one byte more than is shown, to learn whether the body was cut short.
  const input = { id: event.id, decompress: true, maxBytes: MAX_SHOWN_BYTES.Raw + 1 };
  const body = useQuery({
    queryKey: ["events.body", input],
    queryFn: ({ signal }) => call("events.body", input, signal),
    enabled: event.sizeBytes > 0,
    staleTime: "static",
    gcTime: 0,
  });
  const encoding = event.headers.find(([name]) => name.toLowerCase() === "content-encoding")?.[1];
  const isWholeText =
    body.data &&
    body.data.length <= MAX_SHOWN_BYTES.Raw &&
    !["undecodable", "multipart"].includes(event.bodyFormat ?? "");
  return (
    <div className="detail-part">
      <Group justify="space-between" gap={4}>
        <h3>Body</h3>
        {event.sizeBytes > 0 && (
          <Group gap={4}>
            <SegmentedControl
              aria-label="How to show the body"
              data={views}
              value={view}
              onChange={(chosen) => setView(chosen as View)}
            />
            {isWholeText && <CopyIcon text={new TextDecoder().decode(body.data)} label="the body" />}
            <ActionIcon
              variant="subtle"
              color="gray"
              size={26}
              aria-label="Download the body"
              title="Download the exact bytes"
              onClick={() => download(event).catch(reportError)}
            >
              <IconDownload size={15} />
            </ActionIcon>
          </Group>
        )}
      </Group>
      {event.sizeBytes === 0 ? (
        <p className="muted">The request has no body.</p>
      ) : (
        <Loaded query={body}>{(content) => <Content content={content} view={view} event={event} />}</Loaded>
      )}
      {event.decodeError ? (
        <p className="muted small">Filters and dedup see no fields in this body: {event.decodeError}</p>
      ) : (
        encoding && <p className="muted small">Shown decompressed. It was sent as {encoding}.</p>
      )}
      {event.bodyCharset && !event.decodeError && (
        <p className="muted small">
          Read as {event.bodyCharset}, the charset that it declares. Its bytes are stored unchanged.
        </p>
      )}
      {event.bodyWrappedIn !== null && (
        <p className="muted small">
          It is a form with JSON in the field <code>{event.bodyWrappedIn}</code>. Filters and dedup read that JSON as
          the body.
        </p>
      )}
    </div>
  );
}

const Content = memo(({ content, view, event }: { content: Uint8Array; view: View; event: EventDetail }): ReactNode => {
  const shown = content.subarray(0, MAX_SHOWN_BYTES[view]);
  const text = view === "Hex" ? hexDump(shown) : new TextDecoder().decode(shown);
  return (
    <>
      <Code label="Body" wrap={view !== "Hex"}>
        {view === "Pretty" ? pretty(text, event) : text}
      </Code>
      {shown.length < content.length && (
        <p className="muted small">This is the first {bytes(shown.length)}. Download the body to see all of it.</p>
      )}
    </>
  );
});

function pretty(text: string, { bodyFormat, bodyCharset, bodyWrappedIn }: EventDetail): ReactNode {
  if (bodyFormat !== "form") return colouredJson(text);
  const pairs = formPairs(text, bodyCharset);
  if (bodyWrappedIn !== null) return colouredJson(pairs[0]?.[1] ?? "");
  return pairs.map(([name, value]) => `${name} = ${value}`).join("\n");
}

async function download(event: EventDetail): Promise<void> {
  const content = await call("events.body", { id: event.id });
  saveFile(new Blob([content], { type: "application/octet-stream" }), bodyFileName(event));
}
