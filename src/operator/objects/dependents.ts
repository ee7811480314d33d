import type { Address } from "../../model/address.ts";
import { cached } from "../../model/collections.ts";

/** Records that an object has read whatever this key stands for. */
export type Track = (key: string) => void;

/** One key, and the objects that have read it. */
interface Readers {
  readonly key: string;
  readonly addresses: Set<Address>;
}

const NOTHING: Readers[] = [];

/** Which objects have read what, so that a change finds the objects that it affects without visiting the others. */
export class Dependents {
  readonly #onAffected: (address: Address) => void;
  readonly #readers = new Map<string, Readers>();
  readonly #reads = new Map<Address, { of: Readers[] }>();
  readonly #cleanUps = new Map<string, () => void>();
  /** Keys that have a clean-up, and have lost a reader since the last sweep. */
  readonly #released = new Set<string>();

  constructor(onAffected: (address: Address) => void) {
    this.#onAffected = onAffected;
  }

  /** Replaces all that the object has read before. An earlier `Track` of the same object no longer has any effect. */
  track(address: Address): Track {
    this.forget(address);
    const reads = { of: NOTHING };
    this.#reads.set(address, reads);
    return (key) => {
      if (this.#reads.get(address) !== reads) return;
      const readers = cached(this.#readers, key, () => ({ key, addresses: new Set<Address>() }));
      if (readers.addresses.has(address)) return;
      readers.addresses.add(address);
      // `push` would reserve room for 16 more, which is a waste for a short list.
      if (reads.of.length < 16) reads.of = reads.of.concat(readers);
      else reads.of.push(readers);
    };
  }

  forget(address: Address): void {
    for (const { key, addresses } of this.#reads.get(address)?.of ?? []) {
      if (addresses.delete(address) && addresses.size === 0) this.#readers.delete(key);
      if (this.#cleanUps.has(key)) this.#released.add(key);
    }
    this.#reads.delete(address);
  }

  changed(key: string): void {
    for (const address of this.#readers.get(key)?.addresses ?? []) this.#onAffected(address);
  }

  readersOf(key: string): Address[] {
    return [...(this.#readers.get(key)?.addresses ?? [])];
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
