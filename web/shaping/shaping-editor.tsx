import { NativeSelect, Stack } from "@mantine/core";
import { useDebouncedValue } from "@mantine/hooks";
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { type ReactNode, useMemo, useState } from "react";
import { useApi } from "../api/queries.ts";
import { call } from "../api/request.ts";
import type { Event, Route } from "../api/types.ts";
import { BodyView } from "../events/body/body-view.tsx";
import { openDialog } from "../ui/dialog.tsx";
import { EditForm } from "../ui/edit-form.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { draftOf, readShaping, type Shaping, shapingOf } from "./draft.ts";
import { PreviewResult } from "./preview-result.tsx";
import { ShapingFields } from "./shaping-fields.tsx";

const RECENT_EVENTS = 20;
const TYPING_PAUSE_MS = 300;

export function editShaping(route: Route, sourceName: string): void {
  // Guarded, so that a stray Escape does not discard the code.
  openDialog({ title: `Shape the events of ${sourceName}`, size: 1280, guarded: true, body: <Editor route={route} /> });
}

function Editor({ route }: { route: Route }): ReactNode {
  const [draft, setDraft] = useState(draftOf(route));
  const [settled] = useDebouncedValue(draft, TYPING_PAUSE_MS);
  const [chosenId, setChosenId] = useState<string>();
  const recent = { sourceId: route.sourceId, outcome: "accepted" as const, limit: RECENT_EVENTS };
  const [hasEvents, setHasEvents] = useState(false);
  // Polling stops at the first event, so that the chosen one does not change under the user.
  const events = useApi("events.list", recent, hasEvents ? { pollMs: 0 } : {});
  const choices = events.data?.data.filter(({ erasedAt }) => erasedAt === null) ?? [];
  if (choices.length > 0 && !hasEvents) setHasEvents(true);
  const eventId = chosenId ?? choices[0]?.id;

  const preview = useQuery({
    queryKey: ["routes.preview", route.id, eventId, settled],
    queryFn: async ({ signal }) =>
      call("routes.preview", { id: route.id, eventId: eventId as string, ...shapingOf(settled) }, signal),
    enabled: eventId !== undefined,
    placeholderData: keepPreviousData,
    staleTime: "static",
    gcTime: 0,
    retry: false,
  });
  const { data } = preview;
  const problem = useMemo(() => (data?.line ? { line: data.line, message: data.reason ?? "" } : undefined), [data]);

  return (
    <EditForm operation="routes.update" before={route} read={readShaping} consequenceOf={consequenceOf}>
      <div className="shaping">
        <Stack gap="sm">
          <ShapingFields
            draft={draft}
            onChange={(changes) => setDraft((before) => ({ ...before, ...changes }))}
            problem={problem}
          />
        </Stack>
        <Loaded query={events}>
          {() =>
            eventId === undefined ? (
              <Empty title="No event to try it on">The source's next event will show here, with its result.</Empty>
            ) : (
              <Stack gap="sm">
                <section aria-label="Event" className="shaping-event">
                  <NativeSelect
                    label="Try it on"
                    data={choices.map((event) => ({ value: event.id, label: labelOf(event) }))}
                    value={eventId}
                    onChange={({ target }) => setChosenId(target.value)}
                  />
                  <EventBody key={eventId} id={eventId} />
                </section>
                <PreviewResult preview={preview} />
              </Stack>
            )
          }
        </Loaded>
      </div>
    </EditForm>
  );
}

function EventBody({ id }: { id: string }): ReactNode {
  return <Loaded query={useApi("events.get", { id }, { pollMs: 0 })}>{(event) => <BodyView event={event} />}</Loaded>;
}

function labelOf({ eventType, receivedAt }: Event): string {
  return `${eventType ?? "No type"} · ${new Date(receivedAt).toLocaleString()}`;
}

function consequenceOf({ transform }: { transform?: unknown }, latest: Shaping): string | undefined {
  const names = Object.keys(latest.transform?.env ?? {});
  return transform === null && names.length > 0 ? `The code will be deleted, with ${names.join(", ")}.` : undefined;
}
