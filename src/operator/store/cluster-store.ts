import type { Address } from "../../model/address.ts";
import type { ResourceRecord } from "../../model/record.ts";
import { type Revision, type Store, type StoredRecord, StoreError } from "../../model/store.ts";
import type { KubeObject } from "../kube/objects.ts";
import {
  addressIn,
  hasKnownFormat,
  labelOf,
  objectAddressOf,
  pack,
  partsOf,
  RECORD_LABEL,
  secretNameOf,
  serialOf,
  unpack,
} from "./packing.ts";
import { type CachedRecord, RecordCache } from "./record-cache.ts";
import { Conflict, type SecretClient } from "./secret-client.ts";

/** The records of each object, or why they cannot be read. */
type Found = Map<Address, StoredRecord[] | StoreError>;

/** A record as it was last read or written. */
interface Known {
  readonly stored: CachedRecord;
  /** The Secret's version. It differs from the revision that the caller has once the record has been rewritten. */
  readonly version: string;
  readonly serial: number;
  readonly parts: readonly string[];
}

/** What has happened to a record's Secrets, and the version of the first, if that is there. */
interface Loss {
  readonly how: "deleted" | "replaced by an older copy";
  readonly version: string | undefined;
}

/** Which lost records are written again from memory. Without this, a lost record is a conflict like any other. */
export interface RewritePolicy {
  /** Whether the record belongs to one of this operator's objects, and has been read. */
  covers(address: Address): boolean;
  onRewrite(address: Address, how: Loss["how"]): void;
}

/**
 * Records in Secrets, apart from the objects that they describe. So they survive whatever is done to those objects or
 * their definitions, and no tenant can read or forge one.
 */
export class ClusterStore implements Store {
  readonly stackId: string;
  /** Told how each write went. */
  onWrite: ((address: Address, error: StoreError | undefined) => void) | undefined;
  rewritePolicy: RewritePolicy | undefined;
  /** Makes each write, or throws to refuse it. It is given the record that is stored or removed. */
  guard: <T>(address: Address, record: ResourceRecord | undefined, write: () => Promise<T>) => Promise<T> = (
    _address,
    _record,
    write,
  ) => write();
  readonly #secrets: SecretClient;
  readonly #cache: RecordCache;
  readonly #known = new Map<Address, Known>();
  /** The last work that was queued for each record. */
  readonly #turns = new Map<Address, Promise<unknown>>();

  constructor(secrets: SecretClient, stackId: string, cache = new RecordCache()) {
    this.#cache = cache;
    this.#secrets = secrets;
    this.stackId = stackId;
  }

  async list(): Promise<StoredRecord[]> {
    return [...(await this.scan(() => true)).values()].flatMap((records) => {
      if (records instanceof StoreError) throw records;
      return records.map(({ record, revision }) => ({ record, revision }));
    });
  }

  /** Goes through all the records, which may be many shards', and keeps those of the objects that are wanted. */
  async scan(isWanted: (object: Address) => boolean, selector = RECORD_LABEL): Promise<Found> {
    const found: Found = new Map();
    await this.#secrets.each(selector, async (secret) => {
      const [address, object] = [addressIn(secret), objectAddressOf(addressIn(secret))];
      const earlier = found.get(object) ?? [];
      if (!isWanted(object) || earlier instanceof StoreError) return;
      // A list that is begun again brings the same Secrets twice.
      const others = earlier.filter(({ record }) => record.address !== address);
      try {
        const stored = await this.#open(secret);
        found.set(object, stored ? [...others, stored] : others);
      } catch (error) {
        if (!(error instanceof StoreError)) throw error;
        found.set(object, error);
      }
    });
    return found;
  }

  /** A search by label reads every Secret on the server's side, so it is not made for an object that is new. */
  async recordsOf(object: Address): Promise<StoredRecord[]> {
    if (!(await this.#secrets.find(secretNameOf(object)))) return [];
    const found = (await this.scan(() => true, `${RECORD_LABEL}=${labelOf(object)}`)).get(object) ?? [];
    if (found instanceof StoreError) throw found;
    return found;
  }

  async get(address: Address): Promise<StoredRecord | undefined> {
    const head = await this.#secrets.find(secretNameOf(address));
    return head && this.#open(head);
  }

  put(record: ResourceRecord, expected: Revision | undefined): Promise<Revision> {
    return this.#change(record.address, expected, (version) => this.#write(record, version));
  }

  compact(address: Address): StoredRecord | undefined {
    return this.#known.get(address)?.stored;
  }

  remove(address: Address, expected: Revision): Promise<void> {
    return this.#change(address, expected, async (version) => {
      const record = this.#known.get(address)?.stored.record;
      if (version !== undefined)
        await this.guard(address, record, () => this.#secrets.remove(secretNameOf(address), version));
      const parts = this.#known.get(address)?.parts ?? [];
      this.forget(address);
      await this.#sweep(parts);
    });
  }

  /** Drops a record from memory. */
  forget(address: Address): void {
    this.#remember(address, undefined);
  }

  /** Whether this version of a record's first Secret is later than what this store has read or written. */
  isNewer(address: Address, version: string): boolean {
    return (
      this.rewritePolicy?.covers(address) === true && Number(version) > Number(this.#known.get(address)?.version ?? 0)
    );
  }

  /** Rewrites a record from memory if it has been lost. `seen` is the version that prompts this, or none after a deletion. */
  verify(address: Address, seen: string | undefined): Promise<"changed" | "current"> {
    return this.#inTurn(address, async () => {
      const known = this.#known.get(address);
      const needsCheck =
        seen === undefined ? known && this.rewritePolicy?.covers(address) : this.isNewer(address, seen);
      if (!needsCheck) return "current";
      const head = await this.#secrets.find(secretNameOf(address));
      const loss = known && (await this.#lossOf(known, head));
      if (!loss) return head?.metadata.resourceVersion === known?.version ? "current" : "changed";
      await this.#write(known.stored.record, loss.version, known.stored.revision);
      this.rewritePolicy?.onRewrite(address, loss.how);
      return "current";
    });
  }

  async close(): Promise<void> {}

  #remember(address: Address, known: Known | undefined): void {
    const old = this.#known.get(address)?.stored;
    if (old && old !== known?.stored) this.#cache.drop(old);
    if (known) this.#known.set(address, known);
    else this.#known.delete(address);
  }

  /** Undefined if the record was removed while it was being read. */
  async #open(head: KubeObject): Promise<StoredRecord | undefined> {
    const [parts, version] = [partsOf(head), head.metadata.resourceVersion];
    const pieces = await Promise.all(parts.map((name) => this.#secrets.find(name)));
    if (pieces.includes(undefined)) {
      // A writer deletes parts only after it has replaced their head.
      const latest = await this.#secrets.find(head.metadata.name);
      if (latest?.metadata.resourceVersion !== version) return latest && this.#open(latest);
    }
    const record = unpack(head, pieces);
    const stored = this.#cache.add(record, version);
    this.#remember(record.address, { stored, version, serial: serialOf(head), parts });
    return stored;
  }

  #write(record: ResourceRecord, expected: string | undefined, revision?: Revision): Promise<string> {
    return this.guard(record.address, record, () => this.#writeSecrets(record, expected, revision));
  }

  /** The serial follows the clock too, so that it still rises after a record has been removed and made again. */
  async #writeSecrets(record: ResourceRecord, expected: string | undefined, revision?: Revision): Promise<string> {
    const old = this.#known.get(record.address);
    const serial = Math.max(this.#secrets.clock.now(), (old?.serial ?? 0) + 1);
    const { head, parts } = pack(record, serial);
    for (const part of parts) await this.#secrets.write(part, undefined);
    const version = await this.#secrets.write(head, expected).catch(async (error: unknown) => {
      if (error instanceof Conflict) await this.#sweep(partsOf(head));
      throw error;
    });
    // A rewrite keeps the revision, and so the copy that the caller has.
    const stored = old && old.stored.revision === revision ? old.stored : this.#cache.add(record, revision ?? version);
    this.#remember(record.address, { stored, version, serial, parts: partsOf(head) });
    await this.#sweep(old?.parts ?? []);
    return version;
  }

  /** Makes a change to the revision that the caller has. If that has been lost, the change is made all the same. */
  async #change<T>(
    address: Address,
    expected: Revision | undefined,
    make: (version: string | undefined) => Promise<T>,
  ): Promise<T> {
    const attempt = async (): Promise<T> => {
      const known = this.#known.get(address);
      if (!known || known.stored.revision !== expected) return make(expected);
      try {
        return await make(known.version);
      } catch (error) {
        if (!(error instanceof Conflict) || !this.rewritePolicy?.covers(address)) throw error;
        const loss = await this.#lossOf(known, await this.#secrets.find(secretNameOf(address)));
        if (!loss) throw error;
        const result = await make(loss.version);
        this.rewritePolicy.onRewrite(address, loss.how);
        return result;
      }
    };
    const result = await this.#inTurn(address, attempt).catch((error: unknown) => {
      if (error instanceof StoreError) this.onWrite?.(address, error);
      throw error;
    });
    this.onWrite?.(address, undefined);
    return result;
  }

  async #lossOf({ version, serial, parts }: Known, head: KubeObject | undefined): Promise<Loss | undefined> {
    if (!head) return { how: "deleted", version: undefined };
    const { resourceVersion } = head.metadata;
    if (resourceVersion !== version) {
      const isOlder = serialOf(head) < serial && hasKnownFormat(head);
      return isOlder ? { how: "replaced by an older copy", version: resourceVersion } : undefined;
    }
    const found = await Promise.all(parts.map((name) => this.#secrets.find(name)));
    return found.includes(undefined) ? { how: "deleted", version } : undefined;
  }

  #inTurn<T>(address: Address, work: () => Promise<T>): Promise<T> {
    const result = (this.#turns.get(address) ?? Promise.resolve()).then(work);
    const end = (): void => void (this.#turns.get(address) === turn && this.#turns.delete(address));
    const turn = result.then(end, end);
    this.#turns.set(address, turn);
    return result;
  }

  async #sweep(names: readonly string[]): Promise<void> {
    for (const name of names) await this.#secrets.remove(name);
  }
}
