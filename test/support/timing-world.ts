import { setTimeout as sleep } from "node:timers/promises";
import { expect, vi } from "vitest";
import { StoreUnavailableError } from "../../src/store/errors.ts";
import type { FakeClock } from "./fake-clock.ts";
import type { TestGateway } from "./gateway.ts";
import { GITHUB_SECRET, githubSource } from "./github.ts";
import { runJob } from "./jobs.ts";
import { startReceiver } from "./receiver.ts";
import { ADMIN_KEY } from "./settings.ts";

const QUIET_SECONDS = 10;
const debounce = { key: "body.key", seconds: QUIET_SECONDS };
const skipStale = { key: "body.key", version: "body.version" };
const RULES: Record<string, any>[] = [
  { debounce },
  { skipStale },
  { debounce: { ...debounce, maxSeconds: 15 }, skipStale },
  { skipStale, delaySeconds: 5, maxAgeSeconds: 60 },
];
/** Under the last, the events of one key are spread over several lines, so FIFO alone does not order them. */
const ORDERINGS = [{}, { ordering: "fifo" }, { ordering: "fifo", orderingKey: "body.line" }];

export interface TimingStep {
  action: "capture" | "wait" | "answer" | "pause" | "replay job" | "kill";
  /** A stranger posts to the first source while its verifier is removed. */
  sender: "first" | "second" | "stranger";
  key: string;
  line: number;
  /** How far the version lies from the key's highest so far. */
  versionStep: number;
  /** How many attempts each receiver refuses. Three use up a schedule. */
  failures: number;
  /** The receivers leave its first attempt unanswered until an `answer` step. */
  slow: boolean;
  seconds: number;
  destination: number;
}

interface TimedEvent extends Pick<TimingStep, "key" | "line" | "failures" | "slow"> {
  n: number;
  id: string;
  version: number;
  source: number;
  vouched: boolean;
  sentAt: number;
}

/** Whether `a` is allowed to supersede or outdate `b`. */
const mayBeat = (a: TimedEvent, b: TimedEvent) =>
  a !== b && a.source === b.source && a.key === b.key && (a.vouched || !b.vouched);

/**
 * Two sources, fanned in to a destination for each set of timing rules. Steps do not wait for each other's deliveries,
 * so attempts, admissions and kills overlap, and each receiver judges every request by what it has seen before.
 */
export async function startTimingWorld(gateway: TestGateway, clock: FakeClock, name: string, firstOrdering: number) {
  await gateway.api.post("/workspaces", { name });
  const api = gateway.as(ADMIN_KEY, name);
  const sources = [await githubSource(api), await githubSource(api, { name: "second" })];
  const events: TimedEvent[] = [];
  const violations: string[] = [];
  const unanswered = new Set<{ at: number; event: TimedEvent; answer(): void }>();
  const destinations: Awaited<ReturnType<typeof addDestination>>[] = [];

  async function addDestination(at: number, rules: Record<string, any>, ordering: Record<string, string>) {
    const arrived: TimedEvent[] = [];
    const accepted = new Set<TimedEvent>();
    const isNewer = (a: TimedEvent, b: TimedEvent) =>
      mayBeat(a, b) && (rules.skipStale ? a.version > b.version : a.n > b.n);
    const sharesLine = (a: TimedEvent, b: TimedEvent) =>
      ordering.ordering === "fifo" && a.source === b.source && (!ordering.orderingKey || a.line === b.line);

    function objection(event: TimedEvent, ageSeconds: number) {
      const waitSeconds = rules.delaySeconds ?? (rules.debounce && !rules.debounce.maxSeconds ? QUIET_SECONDS : 0);
      const isInFlight = (other: TimedEvent) => [...unanswered].some((one) => one.at === at && one.event === other);
      const followsAtOnce = (other: TimedEvent) => other.sentAt - event.sentAt < QUIET_SECONDS * 1000;
      if (ageSeconds < waitSeconds) return "before its wait was over";
      if (ageSeconds > rules.maxAgeSeconds) return "past its maximum age";
      if (arrived.some((other) => isNewer(other, event))) return "after a newer one";
      if (events.some((other) => isNewer(event, other) && isInFlight(other))) return "while an older one was in flight";
      if (rules.skipStale && events.some((other) => other.n < event.n && isNewer(other, event)))
        return "although stale";
      if (!rules.skipStale && events.some((other) => isNewer(other, event) && followsAtOnce(other)))
        return "although its key was not quiet";
      if (arrived.some((other) => other.n > event.n && sharesLine(other, event))) return "out of FIFO order";
      return undefined;
    }

    const receiver = await startReceiver(async ({ text, headers }) => {
      const event = events[JSON.parse(text).n] as TimedEvent;
      const fault = objection(event, Number(headers["webhook-timestamp"]) - event.sentAt / 1000);
      if (fault)
        violations.push(`Event ${event.n} arrived ${fault}, under ${JSON.stringify({ ...rules, ...ordering })}.`);
      const earlier = arrived.filter((one) => one === event).length;
      arrived.push(event);
      if (event.slow && earlier === 0) await new Promise<void>((answer) => unanswered.add({ at, event, answer }));
      if (earlier < event.failures) return 400;
      accepted.add(event);
      return 200;
    });
    const settings = { ...ordering, retryScheduleSeconds: [7, 7], timeoutMs: 30_000 };
    const { id } = await sources[0].addDestination(receiver.url, settings);
    const [route] = await api.all(`/routes?destinationId=${id}`);
    await api.patch(`/routes/${route.id}`, rules);
    await api.post("/routes", { sourceId: sources[1].id, destinationId: id, ...rules });
    /** Whether the rules allow `winner` to be sent in place of `event`. */
    const replaces = (winner: TimedEvent, event: TimedEvent) =>
      isNewer(winner, event) ||
      (rules.debounce !== undefined &&
        mayBeat(winner, event) &&
        winner.n > event.n &&
        (winner.version >= event.version || winner.vouched !== event.vouched));
    return { id, rules, accepted, replaces, paused: false };
  }
  for (const [at, rules] of RULES.entries())
    destinations.push(await addDestination(at, rules, ORDERINGS[(firstOrdering + at) % ORDERINGS.length] as never));

  const allAdmitted = () => api.until("/events?outcome=pending", ({ data }) => data.length === 0);

  async function capture({ sender, key, line, versionStep, failures, slow }: TimingStep) {
    const source = sender === "second" ? 1 : 0;
    const version = Math.max(0, ...events.filter((one) => one.key === key).map((one) => one.version)) + versionStep;
    const vouched = sender !== "stranger";
    const event = {
      n: events.length,
      id: "",
      key,
      line,
      version,
      failures,
      slow,
      source,
      vouched,
      sentAt: clock.now(),
    };
    const setVerifier = async (verifier: object | null) => {
      await allAdmitted();
      await api.patch(`/sources/${sources[0].id}`, { verifier });
    };
    if (!vouched) await setVerifier(null);
    events.push(event);
    event.id = await sources[source].send({ n: event.n, key, line, version });
    if (!vouched) await setVerifier({ provider: "github", secrets: [GITHUB_SECRET] });
  }

  function answerAll() {
    for (const { answer } of unanswered) answer();
    unanswered.clear();
  }

  /** The store sees what a kill would leave: nothing more is committed, although the attempts in flight do arrive. */
  async function kill() {
    const { queue, intake } = gateway.services.store;
    const writes = [
      ...["record", "skip", "startRanked"].map((name) => vi.spyOn(queue, name as never)),
      vi.spyOn(intake, "admit"),
    ];
    for (const write of writes) write.mockRejectedValue(new StoreUnavailableError("killed") as never);
    let hasRestarted = false;
    const restarted = gateway.restart().finally(() => (hasRestarted = true));
    // The dying node's lanes wait on the clock before they try the store again.
    for (const { services } = gateway; !hasRestarted; await sleep(5)) {
      if (gateway.services !== services) continue;
      answerAll();
      clock.fireAll();
    }
    await restarted;
  }

  async function take(step: TimingStep) {
    const destination = destinations[step.destination] as (typeof destinations)[number];
    if (step.action === "capture") return capture(step);
    if (step.action === "kill") return kill();
    await allAdmitted();
    if (step.action === "wait") clock.advance(step.seconds * 1000);
    else if (step.action === "answer") answerAll();
    else if (step.action === "replay job") await runJob(api, { action: "replay", status: "dead" });
    else
      destination.paused = (await api.patch(`/destinations/${destination.id}`, { paused: !destination.paused })).paused;
    // Long enough for most attempts that have fallen due to start. No check depends on that.
    await sleep(15);
  }

  /** Lets every delivery end, and checks each ending. Returns the reasons for which deliveries were skipped. */
  async function drain(): Promise<string[]> {
    await allAdmitted();
    for (const { id } of destinations) await api.patch(`/destinations/${id}`, { paused: false });
    const unsettled = async () => {
      answerAll();
      clock.advance(7000);
      const { backlog } = await api.get("/stats");
      if (backlog.dead > 0) await runJob(api, { action: "replay", status: "dead" });
      return backlog;
    };
    await expect.poll(unsettled, { interval: 10 }).toEqual({ queued: 0, retrying: 0, dead: 0, blocked: 0 });
    expect(violations).toEqual([]);

    const rows = await api.all("/deliveries");
    expect(rows).toHaveLength(events.length * destinations.length);
    for (const row of rows) {
      const { rules, accepted, replaces } = destinations.find(({ id }) => id === row.destinationId) as never as any;
      const event = events.find(({ id }) => id === row.eventId) as TimedEvent;
      const winner = events.find(({ id }) => id === row.supersededBy);
      // An event that no other may replace has to be delivered, so the last of each key always arrives.
      const isJustified =
        row.status === "delivered"
          ? accepted.has(event)
          : row.skipReason === "expired"
            ? rules.maxAgeSeconds !== undefined
            : winner !== undefined && replaces(winner, event);
      expect(isJustified, `${JSON.stringify({ event, winner, rules })} is ${row.skipReason ?? row.status}`).toBe(true);
    }
    return rows.flatMap(({ skipReason }) => skipReason ?? []);
  }

  return { take, drain };
}
