import { endsWithin, GRACE } from "../../engine/background.ts";
import { StateCache } from "../../engine/state-cache.ts";
import type { Address } from "../../model/address.ts";
import { systemClock } from "../../model/clock.ts";
import type { KindRegistry } from "../../model/kind-registry.ts";
import type { ResourceRecord } from "../../model/record.ts";
import { type StoredRecord, StoreError } from "../../model/store.ts";
import { messageOf } from "../../model/user-error.ts";
import type { ClusterStore } from "./cluster-store.ts";
import { objectAddressOf } from "./packing.ts";

const READS_AT_ONCE = 16;

/** Keeps in the ledger the records of one shard's objects, and no others: what the engine cannot see, it cannot take over. */
export class ShardRecords {
  readonly ledger: StateCache;
  readonly #store: ClusterStore;
  readonly #onChange: (object: Address) => void;
  readonly #loaded = new Set<Address>();
  /** For each object, the addresses of its old incarnations. Some may have gone. */
  readonly #retired = new Map<Address, Set<Address>>();
  #hasScanned = false;
  readonly #onLateRead: () => void;
  /** Reads that have been started and not yet taken up, with their results once they have ended. */
  readonly #reads = new Map<Address, StoredRecord[] | StoreError | undefined>();

  constructor(store: ClusterStore, kinds: KindRegistry, onChange: (object: Address) => void, onLateRead: () => void) {
    this.#onLateRead = onLateRead;
    this.#store = store;
    this.#onChange = onChange;
    this.ledger = new StateCache(store, [], kinds, (address) => {
      this.#index(address);
      onChange(objectAddressOf(address));
    });
  }

  /** The object's own record first. */
  of(object: Address): ResourceRecord[] {
    return [object, ...(this.#retired.get(object) ?? [])].flatMap((address) => this.ledger.get(address) ?? []);
  }

  /** Until then, an object that has no records here may still have some. */
  isLoaded(object: Address): boolean {
    return this.#loaded.has(object);
  }

  loaded(): Address[] {
    return [...this.#loaded];
  }

  /**
   * Reads the records of those that are new to it. Returns why, for each whose records cannot be read. One whose read is
   * slow is neither among those nor loaded, until a later call.
   */
  async load(objects: readonly Address[]): Promise<Map<Address, string>> {
    const wanted = new Set(objects.filter((object) => !this.#loaded.has(object)));
    const faults = new Map<Address, string>();
    const take = (object: Address, found: readonly StoredRecord[] | StoreError = []): void => {
      if (found instanceof StoreError) {
        faults.set(object, found.message);
        return;
      }
      this.#loaded.add(object);
      for (const stored of found) {
        this.ledger.refresh(stored.record.address, stored);
        this.#index(stored.record.address);
      }
      this.#onChange(object);
    };
    if (this.#hasScanned) {
      await this.#read([...wanted].filter((object) => !this.#reads.has(object)));
      for (const [object, found] of this.#reads) {
        if (found === undefined) continue;
        this.#reads.delete(object);
        if (wanted.has(object)) take(object, found);
        else if (Array.isArray(found)) for (const { record } of found) this.#store.forget(record.address);
      }
    } else {
      const found = await this.#store.scan((object) => wanted.has(object));
      for (const object of wanted) take(object, found.get(object));
      this.#hasScanned = true;
    }
    return faults;
  }

  /** Takes an object's records out of memory. They stay in the cluster. */
  unload(object: Address): void {
    for (const { address } of this.of(object)) {
      this.ledger.refresh(address, undefined);
      this.#store.forget(address);
    }
    this.#retired.delete(object);
    this.#loaded.delete(object);
  }

  async #read(objects: readonly Address[]): Promise<void> {
    for (const object of objects) this.#reads.set(object, undefined);
    const queue = objects.values();
    let isLate = false;
    const work = async (): Promise<void> => {
      for (const object of queue) {
        const asFault = (error: unknown): StoreError =>
          error instanceof StoreError ? error : new StoreError(messageOf(error));
        this.#reads.set(object, await this.#store.recordsOf(object).catch(asFault));
        if (isLate) this.#onLateRead();
      }
    };
    isLate = !(await endsWithin(systemClock, GRACE, Promise.all(Array.from({ length: READS_AT_ONCE }, work))));
  }

  #index(address: Address): void {
    const object = objectAddressOf(address);
    if (object !== address) this.#retired.set(object, (this.#retired.get(object) ?? new Set()).add(address));
  }
}
