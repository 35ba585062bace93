/**
 * Writes Prometheus's text format directly. The series by source and destination number thousands, and prom-client
 * would build and hash an object for each.
 */
export class Exposition {
  #text = "";

  family(name: string, type: "counter" | "gauge" | "histogram", help: string): void {
    this.#text += `# HELP ${name} ${help}\n# TYPE ${name} ${type}\n`;
  }

  sample(name: string, labels: string, value: number): void {
    this.#text += `${name}{${labels}} ${value}\n`;
  }

  toString(): string {
    return this.#text;
  }
}

/** Names come from users, so each is escaped to stay the value of one label. */
export function labelsOf(values: Record<string, string>): string {
  return Object.entries(values)
    .map(([name, value]) => `${name}="${value.replace(/[\\"]/g, "\\$&").replaceAll("\n", "\\n")}"`)
    .join();
}
