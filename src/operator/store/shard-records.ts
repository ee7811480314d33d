import pLimit from "p-limit";
import { StateCache } from "../../engine/state-cache.ts";
import type { Address } from "../../model/address.ts";
import { AddressIndex } from "../../model/collections.ts";
import type { KindRegistry } from "../../model/kind-registry.ts";
import type { ResourceRecord } from "../../model/record.ts";
import { type StoredRecord, StoreError } from "../../model/store.ts";
import type { Fence } from "../../model/transfer.ts";
import type { ClusterStore } from "./cluster-store.ts";
import { objectAddressOf } from "./packing.ts";

const READS_AT_ONCE = 16;

/** Caches the records of one shard's objects, and no others, so that the engine cannot take over another shard's. */
export class ShardRecords {
  readonly state: StateCache;
  readonly store: ClusterStore;
  readonly #loaded = new Set<Address>();
  /** By object, the records that are kept from the engine: each fenced one, and all of an object whose own is. */
  readonly #fenced = new Map<Address, readonly StoredRecord[]>();
  readonly #limit = pLimit(READS_AT_ONCE);
  /** The records of deposed instances, by their objects. */
  readonly #deposed = new AddressIndex();
  /** The other records, by what their external resources were built on. */
  readonly #users = new AddressIndex();

  /** `onWrite` is told of each record that is stored or removed, by its object's address. */
  constructor(store: ClusterStore, kinds: KindRegistry, onWrite: (object: Address) => void) {
    this.store = store;
    this.state = new StateCache(store, [], kinds);
    this.state.subscribe((address, isOwnWrite) => {
      this.#index(address);
      if (isOwnWrite) onWrite(objectAddressOf(address));
    });
  }

  /** The object's own record first. */
  of(object: Address): ResourceRecord[] {
    return [object, ...this.#deposed.get(object)].flatMap((address) => this.state.get(address) ?? []);
  }

  /** The objects whose external resources were built on this one's. */
  usersOf(object: Address): Address[] {
    return this.#users.get(object);
  }

  /** Why the operator must not act on this object, if there is such a reason. */
  fenceOf(object: Address): Fence | undefined {
    return this.#fenced.get(object)?.find(({ record }) => record.address === object)?.record.fence;
  }

  /** Removes what `forget` or `move` has left, unless it still holds one of the objects with these uids. */
  async dropForgotten(object: Address, uids: readonly string[]): Promise<void> {
    const own = this.fenceOf(object);
    if (own && (own.type !== "forgotten" || uids.includes(own.uid ?? ""))) return;
    const fenced = this.#fenced.get(object) ?? [];
    // The object's own goes last, since it is what hides the others.
    const dropped = fenced
      .filter(({ record }) => own || record.fence?.type === "forgotten")
      .sort((a, b) => b.record.address.length - a.record.address.length);
    for (const stored of dropped) {
      await this.store.remove(stored.record.address, stored.revision);
      this.#setFenced(object, this.#fenced.get(object)?.filter((other) => other !== stored) ?? []);
    }
  }

  /** Until then, an object that has no records here may still have some. */
  isLoaded(object: Address): boolean {
    return this.#loaded.has(object);
  }

  /** Loads many objects with one list. One whose records cannot be read is left to `load`, which says why. */
  async loadAll(objects: ReadonlySet<Address>): Promise<void> {
    const found = await this.store.scan((object) => objects.has(object));
    for (const object of objects) {
      const records = found.get(object) ?? [];
      if (!(records instanceof StoreError)) this.#take(object, records);
    }
  }

  async load(object: Address): Promise<void> {
    this.#take(object, await this.#limit(() => this.store.recordsOf(object)));
  }

  /** Takes an object's records out of memory. They stay in the cluster. */
  unload(object: Address): void {
    for (const { address } of this.of(object)) {
      this.state.refresh(address, undefined);
      this.store.forget(address);
    }
    for (const { record } of this.#fenced.get(object) ?? []) this.store.forget(record.address);
    this.#fenced.delete(object);
    this.#loaded.delete(object);
  }

  #take(object: Address, records: readonly StoredRecord[]): void {
    this.#loaded.add(object);
    const isHeld = records.some(({ record }) => record.address === object && record.fence);
    const fenced = records.filter(({ record }) => isHeld || record.fence);
    this.#setFenced(object, fenced);
    for (const stored of records) if (!fenced.includes(stored)) this.state.refresh(stored.record.address, stored);
  }

  #setFenced(object: Address, records: readonly StoredRecord[]): void {
    if (records.length > 0) this.#fenced.set(object, records);
    else this.#fenced.delete(object);
  }

  #index(address: Address): void {
    const [object, record] = [objectAddressOf(address), this.state.get(address)];
    if (object === address) this.#users.set(address, record?.external ? record.dependsOn : []);
    else this.#deposed.set(address, record ? [object] : []);
  }
}
