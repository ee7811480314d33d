import { endsWithin } from "../../engine/background.ts";
import type { Address } from "../../model/address.ts";
import { UserError } from "../../model/user-error.ts";
import type { Context } from "../context.ts";
import { uninstallCheck } from "../crds/installed.ts";
import { Dependents } from "../objects/dependents.ts";
import type { ManagedObject } from "../objects/managed-object.ts";
import { objectAddressOf } from "../store/packing.ts";
import { decide, type Prepared } from "./decide.ts";
import { isTerminating } from "./deletion.ts";
import { type Disposition, retrying } from "./disposition.ts";
import { Dispositions } from "./dispositions.ts";
import { dispositionOfDuplicate } from "./duplicates.ts";
import { RecordWriter } from "./record-writer.ts";
import { WatchLag } from "./watch-lag.ts";
import { LONGEST_WAIT, WorkQueue } from "./work-queue.ts";

interface Listener {
  onFault(error: unknown): void;
  onDisposition(object: ManagedObject): void;
  onBatchEnd(): void;
}

/**
 * Hands the cluster's objects to the engine, which does the work in AWS. For each address in the work queue, `#prepare`
 * makes the calls, `decide` chooses a disposition, and `Dispositions` tells the engine.
 */
export class Reconciler {
  readonly queue: WorkQueue<Prepared>;
  readonly #context: Context;
  readonly #dispositions: Dispositions;
  readonly #writer: RecordWriter;
  readonly #watchLag: WatchLag;
  readonly #isBeingUninstalled: ReturnType<typeof uninstallCheck>;
  /** Which deletions wait for the changes and outcomes of which objects. */
  readonly #waits = new Dependents((address) => this.queue.add(address));
  /** Objects whose records someone else has written. */
  readonly #stale = new Set<Address>();
  /** Addresses whose object has gone by deletion, and not to another shard. */
  readonly #deleted = new Set<Address>();
  /** Objects whose records the engine has been given since they were loaded. */
  readonly #trusted = new Set<Address>();

  constructor(context: Context, listener: Listener) {
    const { runtime, kube, reader, dependents, objectAt } = context;
    this.#context = context;
    this.#dispositions = new Dispositions(context, (object, isNews) => {
      if (isNews) this.#waits.changed(object.address);
      listener.onDisposition(object);
    });
    this.#writer = new RecordWriter(context);
    this.#watchLag = new WatchLag(context);
    this.#isBeingUninstalled = uninstallCheck(kube);
    this.queue = new WorkQueue(runtime, {
      begin: (address) => reader.update(address, objectAt(address)),
      prepare: (address) => this.#prepare(address),
      commit: (address, prepared) => this.#commit(address, prepared),
      onBatchEnd: (isIdle) => {
        // An object that is still in the queue may not have read all that it needs yet.
        if (isIdle) dependents.sweep();
        listener.onBatchEnd();
      },
      onFault: listener.onFault,
    });
  }

  dispositionOf(object: ManagedObject): Disposition | undefined {
    return this.#dispositions.of(object);
  }

  /** A status that the operator has written is no reason to decide again. */
  noteChange(now: ManagedObject | undefined, before: ManagedObject | undefined): void {
    const object = now ?? before;
    if (!object) return;
    // One that is held may be waiting for its finalizer, or for its annotation to be fixed.
    const isOursChanged = now?.finalizers.length !== before?.finalizers.length || now?.identity !== before?.identity;
    if (now?.digest === before?.digest && (!isOursChanged || this.dispositionOf(object)?.role === "declared")) return;
    if (!now) this.#dispositions.forget(object);
    if (!now && isTerminating(object)) this.#deleted.add(object.address);
    // A deletion must not go ahead while its successor is in the queue, and an object that is created again starts afresh.
    if (!before && this.#context.objectAt(object.address) === object) this.#dispositions.hold(object, undefined);
    this.queue.addAndWaitForMore(object.address);
    this.#waits.changed(object.address);
  }

  noteOutcome(address: Address): void {
    const { engine, shard } = this.#context;
    if (address !== objectAddressOf(address) && !shard.state.get(address)) engine.release(address);
    this.#waits.changed(objectAddressOf(address));
  }

  /** A write that had left before its object was deleted may give that object its first record. */
  noteRecordWrite(object: ManagedObject | undefined): void {
    if (object && isTerminating(object) && !this.dispositionOf(object)?.removal) this.queue.add(object.address);
  }

  /** Someone else has written this record. */
  loadAgain(address: Address): void {
    this.#stale.add(objectAddressOf(address));
    this.queue.add(objectAddressOf(address));
  }

  /** Wakes the deletions that wait for an object. */
  wake(address: Address): void {
    this.#waits.changed(address);
  }

  /** For an object that is no longer this replica's. A write that has left is still recorded. */
  stop(address: Address): void {
    const { engine, shard, cache, sharding } = this.#context;
    for (const record of shard.of(address)) if (record.address !== address) engine.release(record.address);
    for (const object of cache.at(address)) this.#dispositions.forget(object);
    sharding?.remote.mirror(address);
    this.#waits.forget(address);
    this.#waits.changed(address);
  }

  async #prepare(address: Address): Promise<Prepared> {
    const { engine, shard, sharding, reader, objectAt } = this.#context;
    if (sharding?.isRemote(address)) return this.#prepareRemote(address);
    try {
      if (this.#deleted.delete(address)) await this.#dropForgotten(address);
      if (this.#stale.has(address) || !objectAt(address)) await this.#unload(address);
      if (objectAt(address) && !shard.isLoaded(address)) await shard.load(address);
      if (objectAt(address)) await this.#dropForgotten(address);
      // Which object counts, and what its selectors choose, depend on the record.
      const object = objectAt(address);
      reader.update(address, object);
      if (!object || !shard.isLoaded(address)) return {};
      if (!this.#trusted.has(address)) reader.invalidate(address);
      if (isTerminating(object) && (await this.#isUninstalled(object))) return { object, isUninstalled: true };
      await this.#watchLag.check(object);

      let disposition = this.#decide(object);
      const arriving = (): readonly Promise<void>[] => reader.read(address)?.arriving ?? [];
      while (arriving().length > 0) {
        await Promise.all(arriving());
        disposition = this.#decide(object);
      }
      if (disposition?.restoring)
        return { object, restoration: await this.#writer.restore(object, disposition.restoring) };
      if (disposition?.isAbandoned) {
        if (!this.dispositionOf(object)?.isAbandoned) this.#apply(object, disposition);
        await engine.idle(address);
        await this.#writer.abandon(object);
      }
      return { object };
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      return { failure: retrying(error.message) };
    }
  }

  /** Takes the records of another replica's object out of memory, once its status can stand in for them. */
  async #prepareRemote(address: Address): Promise<Prepared> {
    const { engine, sharding } = this.#context;
    await sharding?.remote.fetchOutputs(address);
    if (!sharding?.isRemote(address) || sharding.isDraining(address) || engine.isBusy(address)) return {};
    this.#deleted.delete(address);
    this.#forgetRecords(address);
    sharding.remote.mirror(address);
    return {};
  }

  #commit(address: Address, prepared: Prepared = {}): "done" | "retry" {
    const { cache, shard, sharding, objectAt } = this.#context;
    const object = objectAt(address);
    if (sharding?.isRemote(address)) this.stop(address);
    if (!object || sharding?.isRemote(address)) return shard.isLoaded(address) ? "retry" : "done";
    for (const other of cache.at(address))
      if (other !== object) this.#dispositions.record(other, dispositionOfDuplicate(other, object));

    const isCurrent = prepared.object?.written === object.written && !this.#stale.has(address);
    const decided = isCurrent ? this.#decide(object, prepared) : undefined;
    this.#apply(object, decided ?? this.#dispositions.postponed(object, prepared.failure));
    return prepared.failure || prepared.restoration?.failure || decided?.isPostponed ? "retry" : "done";
  }

  /** Undefined if the object has changed or gone meanwhile, or a Secret that it names has yet to be listed. */
  #decide(object: ManagedObject, prepared: Prepared = {}): Disposition | undefined {
    const [{ address }, { reader, objectAt }] = [object, this.#context];
    const reading = objectAt(address)?.written === object.written && reader.has(object) && reader.read(address);
    if (!reading || this.#context.sharding?.isRemote(address)) return undefined;
    const [last, isRecordTrusted] = [this.#dispositions.last(object), this.#trusted.has(address)];
    const waitFor = this.#waits.track(address);
    const disposition = decide(this.#context, { ...prepared, object, reading, last, isRecordTrusted, waitFor });
    reading.compact();
    return reading.arriving.length > 0 ? undefined : { ...disposition, warnings: reading.warnings };
  }

  #apply(object: ManagedObject, disposition: Disposition): void {
    if (disposition.resource || disposition.removal) this.#trusted.add(object.address);
    this.#dispositions.apply(object, disposition);
  }

  #dropForgotten(address: Address): Promise<void> {
    const { shard, cache } = this.#context;
    return shard.dropForgotten(
      address,
      cache.at(address).map(({ uid }) => uid),
    );
  }

  /** Stops the engine's work on an object, and takes its records out of memory. */
  async #unload(address: Address): Promise<void> {
    const [{ engine, shard }, object] = [this.#context, this.#context.objectAt(address)];
    if (object) this.#apply(object, this.#dispositions.postponed(object, undefined));
    else for (const record of [{ address }, ...shard.of(address)]) engine.release(record.address);
    await engine.idle(address);
    // A child process that is still running has yet to store its result.
    if (!object && engine.isBusy(address)) return;
    this.#forgetRecords(address);
  }

  #forgetRecords(address: Address): void {
    this.#context.shard.unload(address);
    this.#waits.forget(address);
    for (const set of [this.#stale, this.#trusted]) set.delete(address);
  }

  async #isUninstalled(object: ManagedObject): Promise<boolean> {
    const answer = this.#isBeingUninstalled(object.api);
    const role = this.dispositionOf(object)?.role;
    if (role !== "removing" && role !== "declared") return answer;
    // A deletion that was found to be the user's own goes on, though the definition cannot be read now.
    const lenient = answer.catch(() => false);
    return (await endsWithin(this.#context.runtime.clock, LONGEST_WAIT / 2, lenient)) && lenient;
  }
}
