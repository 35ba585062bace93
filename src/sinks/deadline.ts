/** The time limit of an attempt that makes several requests. Like the egress guard's timers, it runs in real time. */
export class Deadline {
  readonly #endsAt: number;

  constructor(timeoutMs: number) {
    this.#endsAt = performance.now() + timeoutMs;
  }

  /** At least 1, so that a request which starts too late ends as a timeout. */
  get leftMs(): number {
    return Math.max(1, Math.ceil(this.#endsAt - performance.now()));
  }

  /** Undefined if the time runs out first. The work itself goes on, because other attempts may share it. */
  async race<Result>(work: Promise<Result>): Promise<Result | undefined> {
    let timer: NodeJS.Timeout | undefined;
    const expired = new Promise<undefined>((resolve) => {
      timer = setTimeout(() => resolve(undefined), this.leftMs);
    });
    return Promise.race([work, expired]).finally(() => clearTimeout(timer));
  }
}
