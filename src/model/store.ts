import type { Address } from "./address.ts";
import type { ResourceRecord } from "./record.ts";
import { UserError } from "./user-error.ts";

/** Opaque, like a Kubernetes `resourceVersion`. */
export type Revision = string;

export interface StoredRecord {
  readonly record: ResourceRecord;
  readonly revision: Revision;
}

/** What a saved plan is checked against, besides the records. */
export interface StateMetadata {
  /** A random key for the hashes of secrets in a saved plan. It is never shown. The first writer makes it. */
  readonly planKey?: string;
  /** For each address whose record has been removed lately, a value that is new at each removal. */
  readonly tombstones: ReadonlyMap<Address, string>;
}

/** What `plan`, `status` and `describe` need. It takes no lock. */
export interface StoreReader {
  /** The first half of every owner tag. Undefined when there is no state yet. */
  readonly stackId: string | undefined;
  /** Throws a `StoreError` that names the address of any record that is malformed. */
  list(): Promise<StoredRecord[]>;
  /** A store that no saved plan is applied to has none. */
  metadata?(): Promise<StateMetadata>;
  close(): Promise<void>;
}

/**
 * A write is durable when its promise resolves, and is conditional: unless the stored revision is `expected`
 * (undefined for "no record"), it throws a `StoreError` and changes nothing. No write spans two records.
 */
export interface Store extends StoreReader {
  readonly stackId: string;
  /** Tells this state from any other of the same name, for a store that has no folder of its own on this machine. */
  readonly instanceId?: string;
  /** For a store whose right to write can lapse, or whose data can be deleted under it. It aborts with the `StoreError` that every later write throws. */
  readonly lost?: AbortSignal;
  put(record: ResourceRecord, expected: Revision | undefined): Promise<Revision>;
  /** What to hold in memory for a record that has just been put, if the store has a smaller form of it. */
  compact?(address: Address): StoredRecord | undefined;
  remove(address: Address, expected: Revision): Promise<void>;
}

export async function recordsIn(store: Pick<StoreReader, "list">): Promise<ResourceRecord[]> {
  return (await store.list()).map(({ record }) => record);
}

export class StoreError extends UserError {}

/** Another process has the lock or the lease. */
export class StoreBusy extends StoreError {}
