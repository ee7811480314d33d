// evenkeel's own store holds a create from before it is sent until Pulumi is seen to have stored its id.

import { claimOf, heldClaimOf } from "../../engine/graph/claims.ts";
import type { Address } from "../../model/address.ts";
import type { Clock } from "../../model/clock.ts";
import { append } from "../../model/collections.ts";
import { sameJson } from "../../model/json.ts";
import type { Location } from "../../model/location.ts";
import { once } from "../../model/once.ts";
import type { ResourceRecord } from "../../model/record.ts";
import type { Store, StoredRecord, StoreReader } from "../../model/store.ts";
import { ShortLocks } from "./short-locks.ts";

export const URN_ANNOTATION = "evenkeel.dev/pulumi-urn";
export const STACK_ANNOTATION = "evenkeel.dev/pulumi-stack-id";
export const SDK_ANNOTATION = "evenkeel.dev/pulumi-sdk-version";

const UNREPORTED = 'Pulumi has not been told of it. "pulumi up" finishes it, and "evenkeel destroy" deletes it';
const REPORTED = "it has been reported to Pulumi, which manages it";

export interface StoreAccess {
  /** Takes no lock, and makes no state. */
  read(): Promise<StoreReader>;
  /** Takes the lock or the lease. */
  write(): Promise<Store>;
}

interface Contents {
  readonly records: Map<Address, StoredRecord>;
  readonly byOwnerTag: Map<string, Address>;
  readonly byClaim: Map<string | undefined, Address>;
  readonly byUrn: Map<string | undefined, Address[]>;
  tombstones: ReadonlyMap<Address, string>;
}

async function tombstonesOf(reader: StoreReader): Promise<Contents["tombstones"]> {
  return (await reader.metadata?.())?.tombstones ?? new Map();
}

const urnOf = ({ manifest }: ResourceRecord): string | undefined => manifest.metadata.annotations?.[URN_ANNOTATION];

export const isReported = ({ policies }: ResourceRecord): boolean => !policies.delete;

export class PendingCreates {
  readonly #access: StoreAccess;
  readonly #clock: Clock;
  readonly #locks: ShortLocks;
  /** Read once. Every write is conditional, so a record that someone has changed since is not overwritten. */
  readonly #contents = once(() => this.#load());
  /** The addresses whose tombstones are newer than those in the contents. */
  readonly #removed = new Set<Address>();

  constructor(access: StoreAccess, clock: Clock) {
    this.#access = access;
    this.#clock = clock;
    this.#locks = new ShortLocks(() => access.write(), clock);
  }

  async get(address: Address): Promise<ResourceRecord | undefined> {
    return (await this.#contents()).records.get(address)?.record;
  }

  /** Those that earlier runs left, in any stack that has this URN. */
  async recordsOf(urn: string): Promise<ResourceRecord[]> {
    const { records, byUrn } = await this.#contents();
    return (byUrn.get(urn) ?? []).flatMap((address) => records.get(address)?.record ?? []);
  }

  /** A value that is new each time a create at this address has ended. Undefined if this store knows of none. */
  async generationOf(address: Address): Promise<string | undefined> {
    const contents = await this.#contents();
    if (this.#removed.has(address)) {
      contents.tombstones = await this.#reading(tombstonesOf);
      this.#removed.delete(address);
    }
    return contents.tombstones.get(address);
  }

  /** A change of status alone is not worth a lock. */
  async save(record: ResourceRecord): Promise<void> {
    const stored = await this.get(record.address);
    if (sameJson(stored?.external, record.external) && sameJson(stored?.policies, record.policies)) return;
    await this.#put({ ...record, status: { conditions: [], notes: [UNREPORTED] } });
  }

  /** From now on, `evenkeel destroy` drops the record and leaves the resource. */
  markReported(record: ResourceRecord): Promise<void> {
    const policies = { ...record.policies, update: false, delete: false, keptBecause: REPORTED };
    return this.#put({ ...record, policies, status: { conditions: [], notes: [REPORTED] } });
  }

  /** For an entry of Pulumi's state. Its id is no proof, since an unfinished replacement may have the same. */
  async confirm(ownerTag: string): Promise<void> {
    const record = await this.#tagged(ownerTag);
    if (record) await this.remove(record.address);
  }

  /** For a resource that Pulumi is importing. Its record may lack the id, if the reply to the create was lost. */
  async markImported(location: Location, claim: string, ownerTag: string | undefined): Promise<void> {
    const { byClaim } = await this.#contents();
    const record =
      (await this.#tagged(ownerTag ?? "")) ?? (await this.get(byClaim.get(claimOf(location, claim)) ?? ""));
    if (record && !isReported(record)) await this.markReported(record);
  }

  async remove(address: Address): Promise<void> {
    const { records } = await this.#contents();
    const stored = records.get(address);
    if (!stored) return;
    await this.#locks.use(async (store) => {
      // A new create may have taken the address while this waited for the lock.
      if (records.get(address) !== stored) return;
      await store.remove(address, stored.revision);
      records.delete(address);
      this.#removed.add(address);
    });
  }

  close(): Promise<void> {
    return this.#locks.idle();
  }

  /** A later create at the same address has another tag. */
  async #tagged(ownerTag: string): Promise<ResourceRecord | undefined> {
    const record = await this.get((await this.#contents()).byOwnerTag.get(ownerTag) ?? "");
    return record?.external?.formerOwnerTags?.includes(ownerTag) ? record : undefined;
  }

  async #put(record: ResourceRecord): Promise<void> {
    const contents = await this.#contents();
    await this.#locks.use(async (store) => {
      const revision = await store.put(record, contents.records.get(record.address)?.revision);
      this.#note(contents, { record, revision });
    });
  }

  #note({ records, byOwnerTag, byClaim }: Contents, stored: StoredRecord): void {
    const { address, external } = stored.record;
    records.set(address, stored);
    byClaim.set(heldClaimOf(stored.record), address);
    for (const tag of external?.formerOwnerTags ?? []) byOwnerTag.set(tag, address);
  }

  async #load(): Promise<Contents> {
    return this.#reading(async (reader) => {
      const contents: Contents = {
        records: new Map(),
        byOwnerTag: new Map(),
        byClaim: new Map(),
        byUrn: new Map(),
        tombstones: await tombstonesOf(reader),
      };
      for (const stored of (await reader.list()).filter(({ record }) => urnOf(record) !== undefined)) {
        this.#note(contents, stored);
        append(contents.byUrn, urnOf(stored.record), stored.record.address);
      }
      return contents;
    });
  }

  #reading<T>(work: (reader: StoreReader) => Promise<T>): Promise<T> {
    const reading = this.#access.read().then((reader) => work(reader).finally(() => reader.close()));
    return this.#clock.hold(reading);
  }
}
