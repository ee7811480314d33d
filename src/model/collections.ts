/** Adds a value to the list under a key. */
export function append<Key, Value>(lists: Map<Key, Value[]>, key: Key, value: Value): void {
  const list = lists.get(key);
  if (list) list.push(value);
  else lists.set(key, [value]);
}

/** The value under a key, which is computed the first time that it is asked for. */
export function cached<Key, Value>(cache: Map<Key, Value>, key: Key, compute: () => Value): Value {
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

/** Finds addresses by key. Most keys have one address, which is stored without a set to save memory. */
export class AddressIndex {
  readonly #keys = new Map<string, readonly string[]>();
  readonly #addresses = new Map<string, string | Set<string>>();

  /** Replaces the keys of an address. */
  set(address: string, keys: readonly string[]): void {
    const before = this.keysOf(address);
    if (before.length === keys.length && before.every((key, at) => key === keys[at])) return;
    for (const key of before) {
      const found = this.#addresses.get(key);
      if (typeof found === "object") found.delete(address);
      if (typeof found === "object" ? found.size === 0 : found === address) this.#addresses.delete(key);
    }
    for (const key of keys) {
      const found = this.#addresses.get(key) ?? address;
      if (typeof found === "object") found.add(address);
      else this.#addresses.set(key, found === address ? address : new Set([found, address]));
    }
    if (keys.length > 0) this.#keys.set(address, keys);
    else this.#keys.delete(address);
  }

  keysOf(address: string): readonly string[] {
    return this.#keys.get(address) ?? [];
  }

  get(key: string): string[] {
    const found = this.#addresses.get(key) ?? [];
    return typeof found === "string" ? [found] : [...found];
  }

  count(key: string): number {
    const found = this.#addresses.get(key);
    return typeof found === "object" ? found.size : Number(found !== undefined);
  }

  first(key: string): string | undefined {
    const found = this.#addresses.get(key);
    return typeof found === "object" ? found.values().next().value : found;
  }
}
