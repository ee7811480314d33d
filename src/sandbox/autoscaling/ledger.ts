import { SECOND } from "../../model/clock.ts";
import { list, number, type Shape, struct, text } from "../shape.ts";

/** S5: how long reads lag behind a write, at speed 1. */
export const READ_LAG = 3 * SECOND;

interface Entry<T> {
  key: string;
  /** Absent once deleted. */
  value?: T;
  /** What reads go on seeing, and until when. Oldest first. */
  stale: { until: number; value?: T }[];
}

/** A map whose reads lag behind its writes. It is sorted by key, for binary search and paging. */
export type Ledger<T> = Entry<T>[];

export function ledgerShape<T>(value: Shape<T>): Shape<Ledger<T>> {
  return list(struct({ key: text(), stale: list(struct({ until: number }, { value })) }, { value }));
}

function positionOf<T>(ledger: Ledger<T>, key: string): number {
  let low = 0;
  let high = ledger.length;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if ((ledger[middle] as Entry<T>).key < key) low = middle + 1;
    else high = middle;
  }
  return low;
}

export function entryAt<T>(ledger: Ledger<T>, key: string): Entry<T> | undefined {
  const entry = ledger[positionOf(ledger, key)];
  return entry?.key === key ? entry : undefined;
}

/** The entries whose key has the prefix, from the key `from` on. */
export function* entriesUnder<T>(ledger: Ledger<T>, prefix: string, from = ""): Generator<Entry<T>> {
  for (let position = positionOf(ledger, from > prefix ? from : prefix); position < ledger.length; position++) {
    const entry = ledger[position] as Entry<T>;
    if (!entry.key.startsWith(prefix)) return;
    yield entry;
  }
}

export function visibleValue<T>(entry: Entry<T> | undefined, now: number): T | undefined {
  return (entry?.stale.find(({ until }) => now < until) ?? entry)?.value;
}

/** Undefined deletes. */
export function write<T>(ledger: Ledger<T>, key: string, value: T | undefined, now: number, visibleAt: number): void {
  const old = entryAt(ledger, key);
  const stale = [...(old?.stale ?? []), { until: visibleAt, value: old?.value }].filter(({ until }) => now < until);
  ledger.splice(positionOf(ledger, key), old ? 1 : 0, { key, value, stale });
}

/** The same ledger without what no read can see any more. */
export function compacted<T>(ledger: Ledger<T>, now: number): Ledger<T> {
  return ledger
    .map((entry) => ({ ...entry, stale: entry.stale.filter(({ until }) => now < until) }))
    .filter(({ value, stale }) => value !== undefined || stale.length > 0);
}
