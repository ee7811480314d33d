/** Adds a value to the list under a key. */
export function append<Key, Value>(lists: Map<Key, Value[]>, key: Key, value: Value): void {
  const list = lists.get(key);
  if (list) list.push(value);
  else lists.set(key, [value]);
}

/** A `Map` or a `WeakMap`. */
interface Cache<Key, Value> {
  has(key: Key): boolean;
  get(key: Key): Value | undefined;
  set(key: Key, value: Value): unknown;
}

/** The value under a key, which is computed the first time that it is asked for. */
export function cached<Key, Value>(cache: Cache<Key, Value>, key: Key, compute: () => Value): Value {
  if (!cache.has(key)) cache.set(key, compute());
  return cache.get(key) as Value;
}

/** By binary search, how many items pass a test. Those that pass must all come first. */
export function partitionPoint<Item>(sorted: readonly Item[], isBefore: (item: Item) => boolean): number {
  let [low, high] = [0, sorted.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (isBefore(sorted[middle] as Item)) low = middle + 1;
    else high = middle;
  }
  return low;
}

const MOST_LISTED = 10;

/** For a message: the first few texts, and the number of the rest. */
export function abridged(texts: readonly string[], separator = ", "): string {
  const more = texts.length - MOST_LISTED;
  return texts.slice(0, MOST_LISTED).join(separator) + (more > 0 ? `, and ${more} more` : "");
}

/** A set of texts under each key. Most keys have one text, which is stored without a set to save memory. */
export class MultiMap {
  readonly #values = new Map<string, string | Set<string>>();

  add(key: string, value: string): void {
    const found = this.#values.get(key) ?? value;
    if (typeof found === "object") found.add(value);
    else this.#values.set(key, found === value ? value : new Set([found, value]));
  }

  delete(key: string, value: string): void {
    const found = this.#values.get(key);
    if (typeof found === "object") found.delete(value);
    if (typeof found === "object" ? found.size === 0 : found === value) this.#values.delete(key);
  }

  get(key: string): string[] {
    const found = this.#values.get(key) ?? [];
    return typeof found === "string" ? [found] : [...found];
  }

  count(key: string): number {
    const found = this.#values.get(key);
    return typeof found === "object" ? found.size : Number(found !== undefined);
  }

  first(key: string): string | undefined {
    const found = this.#values.get(key);
    return typeof found === "object" ? found.values().next().value : found;
  }
}

/** Finds addresses by key, and the keys of an address. */
export class AddressIndex {
  /** A single key is stored without an array, to save memory. */
  readonly #keys = new Map<string, string | readonly string[]>();
  readonly #addresses = new MultiMap();

  /** Replaces the keys of an address. */
  set(address: string, keys: readonly string[]): void {
    const before = this.keysOf(address);
    if (before.length === keys.length && before.every((key, at) => key === keys[at])) return;
    for (const key of before) this.#addresses.delete(key, address);
    for (const key of keys) this.#addresses.add(key, address);
    if (keys[0] === undefined) this.#keys.delete(address);
    else this.#keys.set(address, keys.length === 1 ? keys[0] : keys.slice());
  }

  keysOf(address: string): readonly string[] {
    const keys = this.#keys.get(address) ?? [];
    return typeof keys === "string" ? [keys] : keys;
  }

  get(key: string): string[] {
    return this.#addresses.get(key);
  }

  count(key: string): number {
    return this.#addresses.count(key);
  }

  first(key: string): string | undefined {
    return this.#addresses.first(key);
  }
}
