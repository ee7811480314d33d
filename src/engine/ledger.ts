import type { Address } from "../model/address.ts";
import { sameJson } from "../model/json.ts";
import type { ResourceRecord } from "../model/record.ts";
import type { Store, StoredRecord } from "../model/store.ts";

/** The store's records, in memory. It writes only what has changed, so a settled resource costs no write. */
export class Ledger {
  readonly #store: Store;
  readonly #stored: Map<Address, StoredRecord>;

  private constructor(store: Store, stored: readonly StoredRecord[]) {
    this.#store = store;
    this.#stored = new Map(stored.map((entry) => [entry.record.address, entry]));
  }

  static async open(store: Store): Promise<Ledger> {
    return new Ledger(store, await store.list());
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

  async save(record: ResourceRecord): Promise<void> {
    const stored = this.#stored.get(record.address);
    if (stored && sameJson(stored.record, record)) return;
    this.#stored.set(record.address, { record, revision: await this.#store.put(record, stored?.revision) });
  }

  async remove(address: Address): Promise<void> {
    const stored = this.#stored.get(address);
    if (!stored) return;
    await this.#store.remove(address, stored.revision);
    this.#stored.delete(address);
  }
}
