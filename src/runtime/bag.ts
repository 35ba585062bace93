/**
 * Holds short-lived things, in no order. Not a `Set` or `Map`: V8 chains the old tables of a busy one together, so
 * whatever passed through it is kept until a full collection.
 */
export class Bag<Item> {
  readonly #slots: (Item | undefined)[] = [];
  readonly #free: number[] = [];

  /** Returns the item's slot. Once the item is removed, that goes to another. */
  add(item: Item): number {
    const slot = this.#free.pop() ?? this.#slots.length;
    this.#slots[slot] = item;
    return slot;
  }

  remove(slot: number): Item | undefined {
    const item = this.#slots[slot];
    if (item === undefined) return undefined;
    this.#slots[slot] = undefined;
    this.#free.push(slot);
    return item;
  }

  removeAll(): Item[] {
    return this.#slots.flatMap((_item, slot) => this.remove(slot) ?? []);
  }

  items(): Item[] {
    return this.#slots.filter((item) => item !== undefined);
  }
}
