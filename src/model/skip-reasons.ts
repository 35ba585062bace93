export const SKIP_REASONS = ["superseded", "stale", "expired", "dropped"] as const;
export type SkipReason = (typeof SKIP_REASONS)[number];

/** What the API, the CLI and the dashboard say of each reason. */
export const SKIP_REASON_TEXTS: Record<SkipReason, string> = {
  superseded: "Superseded: the route's debounce chose another event with the same key.",
  stale: "Stale: an event with the same key and a higher version was routed.",
  expired: "Expired: the event passed its maximum age, after which no attempt starts.",
  dropped: "Dropped: the route's transform returned null.",
};
