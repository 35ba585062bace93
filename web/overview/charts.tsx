import type { ReactNode } from "react";
import type { Stats } from "../api/types.ts";
import { type Counted, deliveryCount, eventCount, type Scope } from "../ui/count-links.ts";
import { count, duration } from "../ui/format.ts";
import { Backlog } from "./backlog.tsx";
import { Chart, type Series } from "./chart.tsx";
import { COLOURS } from "./colours.ts";

type Counts = Stats["totals"];

/** When each bucket starts. A day's bucket is a UTC day, so it gets its UTC date. */
function timesOf({ series, bucketSeconds }: Stats): string[] {
  const clock = { hour: "2-digit", minute: "2-digit", hourCycle: "h23" } as const;
  const date = { month: "short", day: "numeric" } as const;
  return series.map(({ startsAt }) => {
    const start = new Date(startsAt);
    if (bucketSeconds >= 86_400) return `${start.toLocaleString(undefined, { ...date, timeZone: "UTC" })} (UTC)`;
    return start.toLocaleString(undefined, bucketSeconds <= 3600 ? clock : { ...date, ...clock });
  });
}

export function Charts({ stats }: { stats: Stats }): ReactNode {
  const { series, totals, since } = stats;
  const times = timesOf(stats);
  const counted = (label: string, colour: string, pick: (counts: Counts, scope: Scope) => Counted): Series => ({
    label,
    colour,
    points: series.map((bucket, at) => pick(bucket, { since: bucket.startsAt, until: series[at + 1]?.startsAt })),
    total: pick(totals, { since }),
  });
  const mean = (label: string, colour: string, name: "meanLatencyMs" | "meanAttemptMs"): Series => ({
    label,
    colour,
    points: series.map((bucket) => ({ value: bucket[name] })),
    total: { value: totals[name] },
  });
  return (
    <div className="columns">
      <Chart
        title="Events by verification"
        kind="bars"
        times={times}
        format={count}
        series={[
          counted("Verified", COLOURS.green, (...of) => eventCount("verified", ...of)),
          counted("Authenticated", COLOURS.blue, (...of) => eventCount("authenticated", ...of)),
          counted("Unattempted", COLOURS.grey, (...of) => eventCount("unattempted", ...of)),
          counted("Failed", COLOURS.red, (...of) => eventCount("failed", ...of)),
        ]}
      />
      <Chart
        title="Deliveries of those events"
        kind="bars"
        times={times}
        format={count}
        series={[
          counted("Delivered", COLOURS.green, (...of) => deliveryCount("delivered", ...of)),
          counted("To be retried", COLOURS.amber, (...of) => deliveryCount("retrying", ...of)),
          counted("Dead", COLOURS.red, (...of) => deliveryCount("dead", ...of)),
          counted("Blocked", COLOURS.purple, (...of) => deliveryCount("blocked", ...of)),
          counted("Skipped", COLOURS.grey, (...of) => deliveryCount("skipped", ...of)),
        ]}
      />
      <Chart
        title="Mean latency"
        kind="lines"
        times={times}
        format={duration}
        series={[
          mean("Capture to delivery", COLOURS.blue, "meanLatencyMs"),
          mean("Receiver's response", COLOURS.grey, "meanAttemptMs"),
        ]}
      />
      <Backlog totals={stats.backlog} />
    </div>
  );
}
