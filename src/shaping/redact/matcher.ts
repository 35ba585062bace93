import { parseFieldPath } from "../../filters/field-path.ts";

const ANY_NAME = "*";
const ANY_DEPTH = "**";

/** One step of a path, linked to the next. A symbol is `[*]`. */
interface Step {
  test: string | number | symbol;
  next: Step | undefined;
}

/**
 * Matches body paths while a document is walked, as a nondeterministic automaton. A matcher stands for one place in the
 * document, and holds the steps that could match next.
 */
export class Matcher {
  readonly #steps = new Set<Step>();
  /** Most names and indexes are in no path, and all of those lead to one matcher. */
  #tests: Set<Step["test"]> | undefined;
  #otherField: Matcher | undefined;
  #otherItem: Matcher | undefined;
  /** A path ends here, so this value is removed. */
  isMatch = false;

  static of(paths: string[]): Matcher {
    const root = new Matcher();
    for (const path of paths) {
      const { steps } = parseFieldPath(path);
      // A final `**` removes everything inside a value, and so does `*`.
      const tests = steps.at(-1) === ANY_DEPTH ? steps.with(-1, ANY_NAME) : steps;
      root.#add(tests.reduceRight<Step | undefined>((next, test) => ({ test, next }), undefined));
    }
    return root;
  }

  /** No path can match anything inside this value. */
  get isExhausted(): boolean {
    return this.#steps.size === 0;
  }

  /** The matcher for a field of this value. `normalize` is applied to the names in the paths. */
  field(name: string, normalize?: (name: string) => string): Matcher {
    if (normalize || this.#mentions(name)) return this.#enterField(name, normalize);
    this.#otherField ??= this.#enterField(name);
    return this.#otherField;
  }

  /** The matcher for an item of this list. A name reaches into every item, so `body.users.email` misses no list. */
  item(index: number): Matcher {
    if (this.#mentions(index)) return this.#enterItem(index);
    this.#otherItem ??= this.#enterItem(index);
    return this.#otherItem;
  }

  /** The matcher for one occurrence of a field that may repeat. Forms and XML cannot tell a list of one from a value. */
  occurrence(index: number): Matcher {
    const inner = this.or(this);
    for (const { test, next } of this.#steps) if (test === index || typeof test === "symbol") inner.#add(next);
    return inner;
  }

  or(other: Matcher): Matcher {
    const either = new Matcher();
    for (const step of [...this.#steps, ...other.#steps]) either.#steps.add(step);
    either.isMatch = this.isMatch || other.isMatch;
    return either;
  }

  #mentions(test: string | number): boolean {
    this.#tests ??= new Set([...this.#steps].map((step) => step.test));
    return this.#tests.has(test);
  }

  #enterField(name: string, normalize?: (name: string) => string): Matcher {
    const inner = new Matcher();
    for (const step of this.#steps) {
      const { test, next } = step;
      if (test === ANY_DEPTH) inner.#add(step);
      else if (typeof test === "string" && (test === ANY_NAME || (normalize?.(test) ?? test) === name))
        inner.#add(next);
    }
    return this.#orSame(inner);
  }

  #enterItem(index: number): Matcher {
    const inner = new Matcher();
    for (const step of this.#steps) {
      const { test, next } = step;
      if (test === index || test === ANY_NAME || typeof test === "symbol") inner.#add(next);
      if (typeof test === "string") inner.#add(step);
    }
    return this.#orSame(inner);
  }

  /** Under `**`, every level has the same steps. Reusing the matcher keeps a deep document from making many. */
  #orSame(inner: Matcher): Matcher {
    const isSame = inner.isMatch === this.isMatch && inner.#steps.size === this.#steps.size;
    return isSame && [...inner.#steps].every((step) => this.#steps.has(step)) ? this : inner;
  }

  #add(step: Step | undefined): void {
    if (!step) this.isMatch = true;
    else {
      this.#steps.add(step);
      if (step.test === ANY_DEPTH) this.#add(step.next);
    }
  }
}

/** Numbers the occurrences of each name, from 0. */
export function occurrenceCounter(): (name: string) => number {
  const counts = new Map<string, number>();
  return (name) => {
    const index = counts.get(name) ?? 0;
    counts.set(name, index + 1);
    return index;
  };
}
