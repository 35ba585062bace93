import { beforeEach, expect, onTestFinished, test, vi } from "vitest";
import { Pacing, type Turn } from "./pacing.ts";

const WINDOW_MS = 50;
let utilization = 0;

beforeEach(() => {
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
  const spy = vi.spyOn(performance, "eventLoopUtilization").mockImplementation(() => {
    return { utilization, active: WINDOW_MS * utilization, idle: WINDOW_MS * (1 - utilization) };
  });
  onTestFinished(() => {
    spy.mockRestore();
    vi.useRealTimers();
  });
});

/** One window in which this many senders were waiting throughout. */
function after(senders: number, loopUtilization: number) {
  const pacing = new Pacing();
  utilization = loopUtilization;
  for (let n = 0; n < senders; n++) pacing.captured(WINDOW_MS);
  vi.advanceTimersByTime(WINDOW_MS);
  return pacing;
}

/** Has lanes ask for a turn each, and returns the list of those that have had it. */
function queueLanes(pacing: Pacing, count: number, use: (turn: Turn) => void) {
  const gone: number[] = [];
  for (let lane = 0; lane < count; lane++) {
    pacing.turnFor({ eventsAhead: 0 }).then((turn) => {
      gone.push(lane);
      use(turn as Turn);
    });
  }
  return gone;
}

const admitAtOnce = (events: number) => (turn: Turn) => {
  turn.took(events);
  turn.end();
};
const settle = () => vi.advanceTimersByTimeAsync(0);

test.each([
  ["a busy node that nobody waits for", 4, 1],
  ["senders behind a slow disk", 64, 0.2],
])("admit is not held back for %s", async (_name, senders, loopUtilization) => {
  const gone = queueLanes(after(senders, loopUtilization), 1000, admitAtOnce(50));
  await settle();
  expect(gone).toHaveLength(1000);
});

test.each([
  [20, 10],
  [1, 12],
])("in a rush, lanes go in order: for 1,200 captures, batches of %i get about %i turns", async (events, turns) => {
  const pacing = after(64, 0.9);
  const gone = queueLanes(pacing, 1000, admitAtOnce(events));
  await settle();
  const before = gone.length;

  for (let n = 0; n < 10 * 1200; n++) {
    pacing.captured(0);
    await Promise.resolve();
  }

  expect(gone).toEqual(gone.toSorted((a, b) => a - b));
  expect(Math.abs((gone.length - before) / 10 - turns)).toBeLessThan(1.5);
});

test("a lane that withdraws in a rush is let go at once, and costs the others nothing", async () => {
  const pacing = after(64, 0.9);
  queueLanes(pacing, 8, admitAtOnce(100));
  await settle();
  const [leaving, staying] = [{ eventsAhead: 0 }, { eventsAhead: 0 }];
  const turns = [leaving, staying].map((lane) => pacing.turnFor(lane));

  pacing.withdraw(leaving);

  expect(await turns[0]).toBeUndefined();
  for (let n = 0; n < 6 * 800; n++) pacing.captured(0);
  expect(await turns[1]).toBeDefined();
});

test("a rush outlasts a window without a capture, and once captures stop, every waiting lane goes", async () => {
  const gone = queueLanes(after(64, 0.9), 1000, admitAtOnce(7));

  await vi.advanceTimersByTimeAsync(WINDOW_MS);
  expect(gone.length).toBeLessThan(20);

  await vi.advanceTimersByTimeAsync(2 * WINDOW_MS);
  expect(gone).toHaveLength(1000);
});

test("admit waits for delivery to catch up, and goes on as it does", async () => {
  const turns: Turn[] = [];
  queueLanes(new Pacing(), 100, (turn) => {
    turn.took(turn.maxEvents);
    turns.push(turn);
  });
  await settle();
  const ahead = turns.length;
  expect(ahead).toBeGreaterThan(1);
  expect(ahead).toBeLessThan(10);

  turns[0]?.end();
  turns[0]?.end();
  await settle();

  expect(turns).toHaveLength(ahead + 1);
});

test("a lane that is far ahead of its deliveries lets the others pass", async () => {
  const pacing = new Pacing();
  const busy = { eventsAhead: 0 };
  const first = await pacing.turnFor(busy);
  await pacing.turnFor(busy);
  const onThird = vi.fn();
  pacing.turnFor(busy).then(onThird);

  expect(await pacing.turnFor({ eventsAhead: 0 })).toBeDefined();
  expect(onThird).not.toHaveBeenCalled();

  first?.end();
  await settle();
  expect(onThird).toHaveBeenCalled();
});

test("batches that never end keep the others waiting only for a moment", async () => {
  const gone = queueLanes(new Pacing(), 8, (turn) => turn.took(turn.maxEvents));
  await settle();
  expect(gone.length).toBeLessThan(8);

  await vi.advanceTimersByTimeAsync(200);

  expect(gone).toHaveLength(8);
});
