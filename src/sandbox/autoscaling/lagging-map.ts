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
export type LaggingMap<T> = Entry<T>[];

export function laggingMapShape<T>(value: Shape<T>): Shape<LaggingMap<T>> {
  return list(struct({ key: text(), stale: list(struct({ until: number }, { value })) }, { value }));
}

function positionOf<T>(map: LaggingMap<T>, key: string): number {
  let low = 0;
  let high = map.length;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if ((map[middle] as Entry<T>).key < key) low = middle + 1;
    else high = middle;
  }
  return low;
}

export function entryAt<T>(map: LaggingMap<T>, key: string): Entry<T> | undefined {
  const entry = map[positionOf(map, key)];
  return entry?.key === key ? entry : undefined;
}

/** The entries whose key has the prefix, from the key `from` on. */
export function* entriesUnder<T>(map: LaggingMap<T>, prefix: string, from = ""): Generator<Entry<T>> {
  for (let position = positionOf(map, from > prefix ? from : prefix); position < map.length; position++) {
    const entry = map[position] as Entry<T>;
    if (!entry.key.startsWith(prefix)) return;
    yield entry;
  }
}

export function visibleValue<T>(entry: Entry<T> | undefined, now: number): T | undefined {
  return (entry?.stale.find(({ until }) => now < until) ?? entry)?.value;
}

/** Undefined deletes. */
export function write<T>(map: LaggingMap<T>, key: string, value: T | undefined, now: number, visibleAt: number): void {
  const old = entryAt(map, key);
  const stale = [...(old?.stale ?? []), { until: visibleAt, value: old?.value }].filter(({ until }) => now < until);
  map.splice(positionOf(map, key), old ? 1 : 0, { key, value, stale });
}

/** The same map without what no read can see any more. */
export function compacted<T>(map: LaggingMap<T>, now: number): LaggingMap<T> {
  return map
    .map((entry) => ({ ...entry, stale: entry.stale.filter(({ until }) => now < until) }))
    .filter(({ value, stale }) => value !== undefined || stale.length > 0);
}
