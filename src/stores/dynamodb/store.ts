import type { Address } from "../../model/address.ts";
import type { ResourceRecord } from "../../model/record.ts";
import type { Revision, StateMetadata, StoredRecord } from "../../model/store.ts";
import type { Seal } from "../../model/transfer.ts";
import { messageOf } from "../../model/user-error.ts";
import { changedByAnother, type StateWriter } from "../opening.ts";
import { explained, wasRefused, wasResent } from "./client.ts";
import type { Lease } from "./lease.ts";
import { changeOfMeta, type Meta, writeMeta } from "./meta.ts";
import { failedCondition, type Partition } from "./partition.ts";
import { chunkKeysOf, HEAD, listRecords, pack } from "./records.ts";
import { pruneTombstones, readMetadata, writeTombstone } from "./tombstones.ts";

/** Tombstones are pruned at a writer's first removal, and again after this many. */
const REMOVALS_PER_PRUNING = 1000;

export class DynamoStore implements StateWriter {
  readonly stackId: string;
  readonly instanceId: string;
  readonly seal: Seal | undefined;
  readonly lost: AbortSignal;
  readonly #items: Partition;
  readonly #lease: Lease;
  readonly #meta: Meta;
  /** False once a chunk may have been left with no head. */
  #isClean = true;
  #removals = 0;

  constructor(items: Partition, lease: Lease, meta: Meta) {
    this.stackId = meta.stackId;
    this.instanceId = meta.instanceId;
    this.#meta = meta;
    this.seal = meta.seal;
    this.lost = lease.lost;
    this.#items = items;
    this.#lease = lease;
  }

  list(): Promise<StoredRecord[]> {
    return listRecords(this.#items);
  }

  metadata(): Promise<StateMetadata> {
    return readMetadata(this.#items, this.#meta);
  }

  put(record: ResourceRecord, expected: Revision | undefined): Promise<Revision> {
    const { address } = record;
    const { epoch } = this.#lease;
    return this.#underLease(address, async (items) => {
      // A write to AWS follows this one. A new record has no item whose condition could show that the state has gone.
      if (record.external?.sent?.accepted === false) {
        await Promise.all([this.#verifyMeta(items), this.#lease.verify(items)]);
        this.#lease.check();
      }
      const { revision, first, chunks } = pack(record);
      const firstOf = expected === undefined ? address : undefined;
      for (const [key, data] of chunks) {
        await items.put(key, { data, epoch, firstOf });
        this.#lease.check();
      }
      // The new revision meets the condition too, so that a write whose reply was lost can be sent again.
      const expression =
        expected === undefined
          ? "attribute_not_exists(#key) OR (#revision = :revision AND #epoch <= :epoch)"
          : "#revision IN (:expected, :revision) AND #epoch <= :epoch";
      const condition = { expression, values: { expected, revision, epoch } };
      await items.put(HEAD + address, { revision, epoch, data: first }, condition);
      await this.#dropChunks(items, expected);
      return revision;
    });
  }

  remove(address: Address, expected: Revision): Promise<void> {
    const expression = "#revision = :expected AND #epoch <= :epoch";
    return this.#underLease(address, async (items) => {
      await writeTombstone(items, address);
      this.#lease.check();
      try {
        await items.delete(HEAD + address, { expression, values: { expected, epoch: this.#lease.epoch } });
      } catch (error) {
        const doneBefore = failedCondition(error) && wasResent(error) && !(await items.get(HEAD + address));
        if (!doneBefore) throw error;
      }
      await this.#dropChunks(items, expected);
      // The removal has succeeded by now, so what cannot be pruned is left to the next holder.
      if (this.#removals++ % REMOVALS_PER_PRUNING === 0) await pruneTombstones(items).catch(() => undefined);
    });
  }

  setSeal(seal: Seal | undefined): Promise<void> {
    const meta = { ...this.#meta, seal };
    return this.#underLease("the seal", (items) => writeMeta(items, meta, meta));
  }

  async close(): Promise<void> {
    await this.#lease.release(this.#isClean);
    this.#items.close();
  }

  /** The check afterwards is what keeps a holder that stalled in mid-write from going on to write to AWS. */
  async #underLease<T>(address: Address, write: (items: Partition) => Promise<T>): Promise<T> {
    const { name } = this.#items;
    this.#lease.check();
    try {
      const result = await write(this.#items.until(this.lost));
      this.#lease.check();
      return result;
    } catch (error) {
      this.#isClean = false;
      this.#lease.noteError(error);
      if (failedCondition(error)) await this.#verifyMeta(this.#items.until(this.lost)).catch(() => undefined);
      // It may land at any time from now on, so no revision that this process holds can be trusted.
      if (!wasRefused(error)) this.#lease.forfeit(`the write of ${address} got no answer (${messageOf(error)})`);
      this.#lease.check();
      throw failedCondition(error) ? changedByAnother(address, name) : explained(name, "write to", error);
    }
  }

  /** Ends the lease if the state has been deleted or replaced. */
  async #verifyMeta(items: Partition): Promise<void> {
    const change = await changeOfMeta(items, this.instanceId);
    if (change !== undefined) this.#lease.abandon(change);
  }

  /** The write has succeeded by now, so what cannot be deleted is left to the next holder. */
  async #dropChunks(items: Partition, revision: Revision | undefined): Promise<void> {
    const results = await Promise.allSettled(chunkKeysOf(revision).map((key) => items.delete(key)));
    if (results.some(({ status }) => status === "rejected")) this.#isClean = false;
  }
}
