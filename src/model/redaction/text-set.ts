import { cached } from "../collections.ts";

/** The length of the shortest member. */
export const SHORTEST = 4;

/** Finds any of many texts in one pass over another. */
export class TextSet {
  readonly #texts = new Set<string>();
  readonly #lengthsByStart = new Map<string, Set<number>>();
  readonly #deferredByLength = new Map<number, (() => void)[]>();

  add(text: string): void {
    if (text.length < SHORTEST) return;
    this.#texts.add(text);
    const start = text.slice(0, SHORTEST);
    this.#lengthsByStart.set(start, (this.#lengthsByStart.get(start) ?? new Set<number>()).add(text.length));
  }

  /** For members that are costly to make: `add` runs when a text of at least this length is first searched. */
  defer(length: number, add: () => void): void {
    cached(this.#deferredByLength, length, () => []).push(add);
  }

  /** Where its members occur, in order. Those that overlap or touch are joined. */
  rangesIn(text: string): [start: number, end: number][] {
    for (const [length, additions] of this.#deferredByLength) {
      if (length > text.length) continue;
      this.#deferredByLength.delete(length);
      for (const add of additions) add();
    }
    const ranges: [number, number][] = [];
    for (let at = 0; this.#texts.size > 0 && at + SHORTEST <= text.length; at++) {
      for (const length of this.#lengthsByStart.get(text.slice(at, at + SHORTEST)) ?? []) {
        if (at + length > text.length || !this.#texts.has(text.slice(at, at + length))) continue;
        const last = ranges.at(-1);
        if (last && last[1] >= at) last[1] = Math.max(last[1], at + length);
        else ranges.push([at, at + length]);
      }
    }
    return ranges;
  }

  replaceIn(text: string, mask: string): string {
    const ranges = this.rangesIn(text);
    const kept = ranges.map(([start], at) => text.slice(ranges[at - 1]?.[1] ?? 0, start));
    return [...kept, text.slice(ranges.at(-1)?.[1])].join(mask);
  }
}
