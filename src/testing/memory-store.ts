import type { ResourceRecord } from "../model/record.ts";
import { parseRecord, serializeRecord } from "../model/record-format.ts";
import { type StateMetadata, type Store, type StoredRecord, StoreError } from "../model/store.ts";

/** Keeps records as text, as a real store does, so that nothing but JSON survives from one run to the next. */
export class MemoryStore implements Store {
  readonly stackId: string;
  writes = 0;
  readonly #rows = new Map<string, { text: string; revision: string }>();
  readonly #tombstones = new Map<string, string>();

  constructor(stackId: string) {
    this.stackId = stackId;
  }

  /** The same stack, after it has lost its state. */
  emptied(): MemoryStore {
    return new MemoryStore(this.stackId);
  }

  copy(): MemoryStore {
    const copy = new MemoryStore(this.stackId);
    copy.writes = this.writes;
    for (const [address, row] of this.#rows) copy.#rows.set(address, row);
    for (const [address, id] of this.#tombstones) copy.#tombstones.set(address, id);
    return copy;
  }

  records(): ResourceRecord[] {
    return [...this.#rows.entries()].map(([address, { text }]) => parseRecord(text, address));
  }

  record(address: string): ResourceRecord | undefined {
    const row = this.#rows.get(address);
    return row && parseRecord(row.text, address);
  }

  async list(): Promise<StoredRecord[]> {
    return [...this.#rows].map(([address, { text, revision }]) => ({ record: parseRecord(text, address), revision }));
  }

  async metadata(): Promise<StateMetadata> {
    return { planKey: `the key of ${this.stackId}`, tombstones: new Map(this.#tombstones) };
  }

  async put(record: ResourceRecord, expected: string | undefined): Promise<string> {
    this.#check(record.address, expected);
    const revision = String(++this.writes);
    this.#rows.set(record.address, { text: serializeRecord(record), revision });
    return revision;
  }

  async remove(address: string, expected: string): Promise<void> {
    this.#check(address, expected);
    this.#tombstones.set(address, String(++this.writes));
    this.#rows.delete(address);
  }

  async close(): Promise<void> {}

  #check(address: string, expected: string | undefined): void {
    if (this.#rows.get(address)?.revision !== expected) throw new StoreError(`stale write to ${address}`);
  }
}
