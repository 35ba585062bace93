import { readFileSync } from "node:fs";

/** The first eight counters of /proc/stat add up to all CPU time, and the eighth is what the host kept. */
function ticks(): { all: number; stolen: number } {
  const counters = readFileSync("/proc/stat", "utf8").split(/\s+/).slice(1, 9).map(Number);
  return { all: counters.reduce((sum, count) => sum + count), stolen: counters[7] ?? 0 };
}

/** Returns a function that gives the percentage of CPU time that a virtual machine's host has withheld since now. */
export function watchStolenTime(): () => number {
  const before = ticks();
  return () => {
    const now = ticks();
    return (100 * (now.stolen - before.stolen)) / (now.all - before.all);
  };
}
