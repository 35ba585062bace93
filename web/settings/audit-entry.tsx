import { Anchor } from "@mantine/core";
import type { MouseEvent, ReactNode } from "react";
import { Link, useNavigate } from "react-router";
import { actorText, changesText, fieldChanges, fieldChangeText } from "../../src/audit/text.ts";
import type { AuditEntry } from "../api/types.ts";
import { plural } from "../ui/format.ts";
import { Time } from "../ui/time.tsx";
import { useUrlFilters } from "../ui/url-filters.tsx";

type Target = NonNullable<AuditEntry["target"]>;
type Change = AuditEntry["changes"][number];

const TARGETS_SHOWN = 3;
const CHANGES_SHOWN = 200;

const SCREENS: Record<string, string> = {
  key: "/settings/keys",
  trigger: "/settings/triggers",
  workspace: "/settings/usage",
  channel: "/alerts",
  job: "/deliveries",
};

export function AuditRow({ entry }: { entry: AuditEntry }): ReactNode {
  const { action, actor, at, target, changes } = entry;
  const navigate = useNavigate();
  const filters = useUrlFilters();
  const path = target && pathOf(target);
  const open = (click: MouseEvent): void => {
    const isOwn = !(click.target as Element).closest("a, button, details") && !getSelection()?.toString();
    if (path && isOwn) navigate(path);
  };
  // An apply may change thousands of objects, so show first the one that the user filtered by.
  const wanted = changes.filter(({ id }) => id === filters.get("targetId"));
  const ordered = [...wanted, ...changes.filter((change) => !wanted.includes(change))];
  const targets = target ? [target] : ordered.slice(0, TARGETS_SHOWN);
  const main = wanted[0] ?? changes.find(({ id }) => id === target?.id);
  return (
    // biome-ignore lint/a11y/useKeyWithClickEvents: the target's link leads to the same place.
    <li onClick={open} style={path ? { cursor: "pointer" } : undefined}>
      <div className="row-text">
        <code>{action}</code>{" "}
        {targets.map((one, place) => (
          <span key={one.id}>
            {place > 0 && ", "}
            <TargetLink target={one} />
          </span>
        ))}
        {!target && changes.length > targets.length && ` and ${changes.length - targets.length} more`}
        {main?.before && main.after ? <Values change={main} /> : <div className="muted small">{summaryOf(entry)}</div>}
        {(changes.length > 1 || changes.some(({ before, after }) => !before !== !after)) && (
          <Details changes={ordered} />
        )}
      </div>
      <div className="muted small" style={{ overflowWrap: "anywhere" }}>
        By{" "}
        <Anchor
          component="button"
          inherit
          c="var(--link)"
          title="Show only what they did"
          onClick={() => filters.set({ actor: actor.kind === "member" ? actor.name : (actor.keyId ?? actor.kind) })}
        >
          {actorText(actor)}
        </Anchor>
        , <Time at={at} />
      </div>
    </li>
  );
}

/** Empty if the entry created or removed its target, because the action's name already says so. */
function summaryOf(entry: AuditEntry): string {
  return entry.target && entry.changes.some(({ before, after }) => before || after) ? "" : changesText(entry);
}

function Details({ changes }: { changes: Change[] }): ReactNode {
  const more = changes.length - CHANGES_SHOWN;
  return (
    <details className="small">
      <summary>{changes.length > 1 ? `All ${plural(changes.length, "change")}` : "Its settings"}</summary>
      {changes.slice(0, CHANGES_SHOWN).map((change) => (
        <div key={change.id} style={{ marginTop: 6 }}>
          The {change.kind} <TargetLink target={change} /> was {change.change}
          <Values change={change} />
        </div>
      ))}
      {more > 0 && <p className="muted">{plural(more, "more change")}. Choose an object above to see its own.</p>}
    </details>
  );
}

function Values({ change }: { change: Change }): ReactNode {
  const lines = change.before || change.after ? fieldChanges(change).map(fieldChangeText) : change.fields;
  return lines.map((line) => (
    <div key={line} className="muted small">
      {line}
    </div>
  ));
}

function TargetLink({ target }: { target: Target }): ReactNode {
  const label = target.name ?? `${target.kind} …${target.id.slice(-8)}`;
  const path = pathOf(target);
  return path ? (
    <Link to={path} style={{ textDecoration: "underline" }}>
      {label}
    </Link>
  ) : (
    label
  );
}

function pathOf({ kind, id, destinationId, eventId }: Target): string | undefined {
  if (eventId) return `/events/${eventId}`;
  if (["source", "destination", "event"].includes(kind)) return `/${kind}s/${encodeURIComponent(id)}`;
  return destinationId ? `/destinations/${destinationId}` : SCREENS[kind];
}
