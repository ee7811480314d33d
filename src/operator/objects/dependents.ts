import type { Address } from "../../model/address.ts";
import { cached } from "../../model/collections.ts";

/** Records that an object has read whatever this key stands for. */
export type Track = (key: string) => void;

/** Which objects have read what, so that a change finds the objects that it affects without visiting the others. */
export class Dependents {
  readonly #onAffected: (address: Address) => void;
  readonly #readers = new Map<string, Set<Address>>();
  readonly #keys = new Map<Address, Set<string>>();
  readonly #cleanUps = new Map<string, () => void>();
  /** Keys that have a clean-up, and have lost a reader since the last sweep. */
  readonly #released = new Set<string>();

  constructor(onAffected: (address: Address) => void) {
    this.#onAffected = onAffected;
  }

  /** Replaces all that the object has read before. An earlier `Track` of the same object no longer has any effect. */
  track(address: Address): Track {
    this.forget(address);
    const keys = new Set<string>();
    this.#keys.set(address, keys);
    return (key) => {
      if (this.#keys.get(address) !== keys) return;
      keys.add(key);
      cached(this.#readers, key, () => new Set()).add(address);
    };
  }

  forget(address: Address): void {
    for (const key of this.#keys.get(address) ?? []) {
      const readers = this.#readers.get(key);
      if (readers?.delete(address) && readers.size === 0) this.#readers.delete(key);
      if (this.#cleanUps.has(key)) this.#released.add(key);
    }
    this.#keys.delete(address);
  }

  changed(key: string): void {
    for (const address of this.#readers.get(key) ?? []) this.#onAffected(address);
  }

  isRead(key: string): boolean {
    return this.#readers.has(key);
  }

  /** `cleanUp` runs at the first sweep that finds the key without readers. */
  whenUnread(key: string, cleanUp: () => void): void {
    this.#cleanUps.set(key, cleanUp);
    this.#released.add(key);
  }

  sweep(): void {
    for (const key of this.#released) {
      if (this.isRead(key)) continue;
      this.#cleanUps.get(key)?.();
      this.#cleanUps.delete(key);
    }
    this.#released.clear();
  }
}
