import type { Address } from "../../model/address.ts";
import type { ResourceRecord } from "../../model/record.ts";
import { type Revision, type Store, type StoredRecord, StoreError } from "../../model/store.ts";
import type { KubeObject } from "../kube/objects.ts";
import { addressIn, labelOf, objectAddressOf, pack, partsOf, RECORD_LABEL, secretNameOf, unpack } from "./packing.ts";
import { Conflict, type Shelf } from "./shelf.ts";

/** The records of each object, or why they cannot be read. */
export type Found = Map<Address, StoredRecord[] | StoreError>;

/**
 * Records in Secrets, apart from the objects that they describe. So they survive whatever is done to those objects or
 * their definitions, and no tenant can read or forge one.
 */
export class ClusterStore implements Store {
  readonly stackId: string;
  /** Told how each write went. */
  onWrite: ((address: Address, error: StoreError | undefined) => void) | undefined;
  readonly #shelf: Shelf;
  readonly #parts = new Map<Address, readonly string[]>();

  constructor(shelf: Shelf, stackId: string) {
    this.#shelf = shelf;
    this.stackId = stackId;
  }

  async list(): Promise<StoredRecord[]> {
    return [...(await this.scan(() => true)).values()].flatMap((records) => {
      if (records instanceof StoreError) throw records;
      return records;
    });
  }

  /** Goes through all the records, which may be many shards', and keeps those of the objects that are wanted. */
  async scan(isWanted: (object: Address) => boolean, selector = RECORD_LABEL): Promise<Found> {
    const found: Found = new Map();
    await this.#shelf.each(selector, async (secret) => {
      const [address, object] = [addressIn(secret), objectAddressOf(addressIn(secret))];
      const earlier = found.get(object) ?? [];
      if (!isWanted(object) || earlier instanceof StoreError) return;
      // A list that is begun again brings the same Secrets twice.
      const others = earlier.filter(({ record }) => record.address !== address);
      try {
        found.set(object, [...others, await this.#open(secret)]);
      } catch (error) {
        if (!(error instanceof StoreError)) throw error;
        found.set(object, error);
      }
    });
    return found;
  }

  /** A search by label reads every Secret on the server's side, so it is not made for an object that is new. */
  async recordsOf(object: Address): Promise<StoredRecord[] | StoreError> {
    if (!(await this.#shelf.find(secretNameOf(object)))) return [];
    return (await this.scan(() => true, `${RECORD_LABEL}=${labelOf(object)}`)).get(object) ?? [];
  }

  put(record: ResourceRecord, expected: Revision | undefined): Promise<Revision> {
    return this.#reported(record.address, async () => {
      const { head, parts } = pack(record);
      for (const part of parts) await this.#shelf.write(part, undefined);
      const revision = await this.#shelf.write(head, expected).catch(async (error: unknown) => {
        if (error instanceof Conflict) await this.#sweep(partsOf(head));
        throw error;
      });
      await this.#replaceParts(record.address, partsOf(head));
      return revision;
    });
  }

  remove(address: Address, expected: Revision): Promise<void> {
    return this.#reported(address, async () => {
      await this.#shelf.remove(secretNameOf(address), expected);
      await this.#replaceParts(address, []);
    });
  }

  async close(): Promise<void> {}

  async #open(head: KubeObject): Promise<StoredRecord> {
    const names = partsOf(head);
    if (names.length > 0) this.#parts.set(addressIn(head), names);
    const record = unpack(head, await Promise.all(names.map((name) => this.#shelf.find(name))));
    return { record, revision: head.metadata.resourceVersion };
  }

  async #replaceParts(address: Address, names: readonly string[]): Promise<void> {
    const old = this.#parts.get(address) ?? [];
    if (names.length > 0) this.#parts.set(address, names);
    else this.#parts.delete(address);
    await this.#sweep(old);
  }

  async #sweep(names: readonly string[]): Promise<void> {
    for (const name of names) await this.#shelf.remove(name);
  }

  async #reported<T>(address: Address, write: () => Promise<T>): Promise<T> {
    try {
      const result = await write();
      this.onWrite?.(address, undefined);
      return result;
    } catch (error) {
      if (error instanceof StoreError) this.onWrite?.(address, error);
      throw error;
    }
  }
}
