import type { Address } from "../model/address.ts";
import { sameJson } from "../model/json.ts";
import type { KindRegistry } from "../model/kind-registry.ts";
import type { ResourceRecord } from "../model/record.ts";
import type { Store, StoredRecord } from "../model/store.ts";

type Listener = (address: Address, isOwnWrite: boolean, before: StoredRecord | undefined) => void;

/** The store's records, in memory. It writes only what has changed, so a settled resource costs no write. */
export class StateCache {
  readonly #store: Store;
  readonly #stored: Map<Address, StoredRecord>;
  readonly #kinds: KindRegistry | undefined;
  readonly #listeners: Listener[] = [];

  constructor(store: Store, stored: readonly StoredRecord[], kinds: KindRegistry | undefined) {
    this.#store = store;
    this.#stored = new Map(stored.map((entry) => [entry.record.address, entry]));
    this.#kinds = kinds;
  }

  /** The kinds are needed only for saving what comes from manifests. */
  static async open(store: Store, kinds?: KindRegistry): Promise<StateCache> {
    return new StateCache(store, await store.list(), kinds);
  }

  get stackId(): string {
    return this.#store.stackId;
  }

  get(address: Address): ResourceRecord | undefined {
    return this.#stored.get(address)?.record;
  }

  all(): ResourceRecord[] {
    return [...this.#stored.values()].map((entry) => entry.record);
  }

  /** Whether saving it would change nothing. */
  has(record: ResourceRecord): boolean {
    return sameJson(this.get(record.address), this.#concealed(record));
  }

  async save(given: ResourceRecord): Promise<void> {
    const record = this.#concealed(given);
    const stored = this.#stored.get(record.address);
    if (stored && sameJson(stored.record, record)) return;
    const revision = await this.#store.put(record, stored?.revision);
    const compact = this.#store.compact?.(record.address);
    this.#set(record.address, compact?.revision === revision ? compact : { record, revision }, true);
  }

  async remove(address: Address): Promise<void> {
    const stored = this.#stored.get(address);
    if (!stored) return;
    await this.#store.remove(address, stored.revision);
    this.#set(address, undefined, true);
  }

  /** For a store that others write to as well: takes what has just been read from it, or lets a record out of memory. */
  refresh(address: Address, stored: StoredRecord | undefined): void {
    this.#set(address, stored, false);
  }

  subscribe(listener: Listener): void {
    this.#listeners.push(listener);
  }

  #set(address: Address, stored: StoredRecord | undefined, isOwnWrite: boolean): void {
    const before = this.#stored.get(address);
    if (stored) this.#stored.set(address, stored);
    else this.#stored.delete(address);
    for (const listener of this.#listeners) listener(address, isOwnWrite, before);
  }

  /** Every record passes here on its way to the store, so no secret can take another. */
  #concealed(record: ResourceRecord): ResourceRecord {
    const conceal = this.#kinds?.get(record.kind)?.conceal;
    if (!conceal) return record;
    const { manifest, external } = record;
    return {
      ...record,
      manifest: conceal.manifest(manifest),
      external: external && { ...external, spec: conceal.spec(external.spec) },
    };
  }
}
