import { endsWithin } from "../../engine/background.ts";
import type { Engine } from "../../engine/engine.ts";
import type { Claimant } from "../../engine/graph/node.ts";
import type { Runtime } from "../../engine/runtime.ts";
import type { Address } from "../../model/address.ts";
import { UserError } from "../../model/user-error.ts";
import type { Kube } from "../kube/client.ts";
import type { ConfigWatcher } from "../objects/config-watcher.ts";
import { Dependents } from "../objects/dependents.ts";
import type { ManagedObject } from "../objects/managed-object.ts";
import type { ObjectCache } from "../objects/object-cache.ts";
import type { Settings } from "../settings.ts";
import { externalNameOf, type LeftBehind } from "../status/left-behind.ts";
import { objectAddressOf } from "../store/packing.ts";
import type { ShardRecords } from "../store/shard-records.ts";
import type { Credentials } from "./credentials.ts";
import { decide, type Facts, type Restoration } from "./decide.ts";
import { isTerminating } from "./deletion.ts";
import { type Disposition, type Notice, retrying } from "./disposition.ts";
import { dispositionOfDuplicate, primaryOf } from "./duplicates.ts";
import { noticeOfFault } from "./faults.ts";
import { Reader } from "./reader.ts";
import { RecordWriter } from "./record-writer.ts";
import { Uninstalls } from "./uninstalls.ts";
import { LONGEST_WAIT, WorkQueue } from "./work-queue.ts";

interface Parts {
  readonly settings: Settings;
  readonly kube: Kube;
  readonly runtime: Runtime;
  readonly engine: Engine;
  readonly shard: ShardRecords;
  readonly cache: ObjectCache;
  /** What each object read when it was last turned into a resource. */
  readonly dependents: Dependents;
  readonly configWatcher: ConfigWatcher;
  readonly credentials: Credentials;
  readonly leftBehind: LeftBehind;
  onDisposition(uid: string): void;
  onBatchEnd(): void;
  onFault(error: unknown): void;
}

/** What the calls that precede a decision have found. */
interface Prepared {
  /** The version that they were made for. */
  readonly object?: ManagedObject;
  readonly isUninstalled?: boolean;
  readonly restoration?: Restoration;
  readonly failure?: Notice;
}

/**
 * Hands the cluster's objects to the engine, which does the work in AWS. For each address in the work queue, `#prepare`
 * makes the calls, `decide` chooses a disposition, and `#apply` tells the engine.
 */
export class Reconciler {
  readonly queue: WorkQueue<Prepared>;
  readonly #parts: Parts;
  readonly #facts: Facts;
  readonly #writer: RecordWriter;
  readonly #uninstalls: Uninstalls;
  /** Which deletions wait for the changes and outcomes of which objects. */
  readonly #waits = new Dependents((address) => this.queue.add(address));
  /** By uid, with the digest of the version that each is for. */
  readonly #dispositions = new Map<string, Disposition & { readonly digest: string }>();
  /** The records that the engine has been asked to remove, by object. */
  readonly #removing = new Map<Address, readonly Address[]>();
  /** Objects whose records someone else has written. */
  readonly #stale = new Set<Address>();
  /** Objects whose records the engine has been given since they were loaded. */
  readonly #trusted = new Set<Address>();

  constructor(parts: Parts) {
    const { settings, runtime, shard, dependents, onBatchEnd, onFault } = parts;
    const reader = new Reader({
      ...parts,
      workspacesOn: settings.workspaces !== undefined,
      earlierDependencies: (address) => shard.state.get(address)?.dependsOn ?? [],
    });
    this.#parts = parts;
    this.#writer = new RecordWriter(parts);
    this.#uninstalls = new Uninstalls(parts.kube);
    this.#facts = {
      ...parts,
      kinds: runtime.kinds,
      reader,
      objectAt: (address) => this.objectAt(address),
      dispositionOf: (object) => this.dispositionOf(object),
    };
    this.queue = new WorkQueue(runtime, {
      begin: (address) => reader.update(address, this.objectAt(address)),
      prepare: (address) => this.#prepare(address),
      commit: (address, prepared) => this.#commit(address, prepared),
      onBatchEnd: (isIdle) => {
        // An object that is still in the queue may not have read all that it needs yet.
        if (isIdle) dependents.sweep();
        onBatchEnd();
      },
      onFault,
    });
  }

  /** The object that a record belongs to. */
  objectAt(address: Address): ManagedObject | undefined {
    const object = objectAddressOf(address);
    return primaryOf(this.#parts.cache.at(object), this.#parts.shard.state.get(object));
  }

  /** Undefined until this version of the object has been decided on. */
  dispositionOf({ uid, digest }: ManagedObject): Disposition | undefined {
    const disposition = this.#dispositions.get(uid);
    return disposition?.digest === digest ? disposition : undefined;
  }

  /** Why the object is not being reconciled, by the operator's decision or by the engine's. */
  noticeOf(object: ManagedObject): Notice | undefined {
    const [{ engine }, { notice, resource, removal } = {}] = [this.#parts, this.dispositionOf(object)];
    if (notice || !(resource || removal)) return notice;
    // Without an outcome, a fault is that of an earlier version.
    const addresses = (this.#removing.get(object.address) ?? [object.address]).filter((one) => engine.outcomeOf(one));
    const fault = addresses.map((one) => engine.faultOf(one)).find(Boolean);
    const hasProblem = (other: ManagedObject): boolean =>
      Boolean(this.dispositionOf(other)?.notice ?? engine.faultOf(other.address));
    return fault && noticeOfFault(fault, object, removal !== undefined, { objectAt: this.#facts.objectAt, hasProblem });
  }

  /** A status that the operator has written is no reason to decide again. */
  noteChange(now: ManagedObject | undefined, before: ManagedObject | undefined): void {
    const object = now ?? before;
    if (!object) return;
    // One that is held may be waiting for its finalizer, or for its annotation to be fixed.
    const isOursChanged = now?.finalizers.length !== before?.finalizers.length || now?.identity !== before?.identity;
    if (now?.digest === before?.digest && (!isOursChanged || this.dispositionOf(object)?.role === "declared")) return;
    if (!now) this.#dispositions.delete(object.uid);
    this.queue.addAndWaitForMore(object.address);
    this.#waits.changed(object.address);
  }

  noteOutcome(address: Address): void {
    this.#waits.changed(objectAddressOf(address));
  }

  /** A write that had left before its object was deleted may give that object its first record. */
  noteRecordWrite(address: Address): void {
    if (!this.#removing.has(address) && this.#parts.cache.at(address).some(isTerminating)) this.queue.add(address);
  }

  /** Something that the object has read has changed. */
  readAgain(address: Address): void {
    this.#facts.reader.invalidate(address);
    this.queue.add(address);
  }

  /** Someone else has written this record. */
  loadAgain(address: Address): void {
    this.#stale.add(objectAddressOf(address));
    this.queue.add(objectAddressOf(address));
  }

  async #prepare(address: Address): Promise<Prepared> {
    const [{ engine, shard }, { reader }] = [this.#parts, this.#facts];
    try {
      if (this.#stale.has(address) || !this.objectAt(address)) await this.#unload(address);
      if (this.objectAt(address) && !shard.isLoaded(address)) await shard.load(address);
      // Which object counts, and what its selectors choose, depend on the record.
      const object = this.objectAt(address);
      reader.update(address, object);
      if (!object || !shard.isLoaded(address)) return {};
      if (!this.#trusted.has(address)) reader.invalidate(address);
      if (isTerminating(object) && (await this.#isUninstalled(object))) return { object, isUninstalled: true };

      let disposition = this.#decide(object);
      while (await this.#awaitSources(address)) disposition = this.#decide(object);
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

  #commit(address: Address, prepared: Prepared = {}): "done" | "retry" {
    const { cache, shard } = this.#parts;
    const object = this.objectAt(address);
    if (!object) return shard.isLoaded(address) ? "retry" : "done";
    for (const other of cache.at(address))
      if (other !== object) this.#record(other, dispositionOfDuplicate(other, object));

    const isCurrent = prepared.object?.written === object.written && !this.#stale.has(address);
    const record = shard.state.get(address);
    if (isCurrent && prepared.isUninstalled) {
      // The record stays, so that the object is known again once it is put back.
      const why = "it stays in AWS, with its record, since the kind's definition was deleted";
      this.#apply(object, { role: "released", leftBehind: record?.external && `${externalNameOf(record)}: ${why}` });
      return "done";
    }
    const decided = isCurrent ? this.#decide(object, prepared.restoration) : undefined;
    const [{ isRecordLost } = {}, { isAbandoned } = {}] = [
      this.#dispositions.get(object.uid),
      this.dispositionOf(object),
    ];
    this.#apply(
      object,
      decided ?? { role: "held", isPostponed: true, notice: prepared.failure, isRecordLost, isAbandoned },
    );
    return prepared.failure || prepared.restoration?.failure || decided?.isPostponed ? "retry" : "done";
  }

  /** Undefined if the reader has another version of the object, or a Secret that it names has yet to be listed. */
  #decide(object: ManagedObject, restoration?: Restoration): Disposition | undefined {
    const [{ address, uid }, { reader }] = [object, this.#facts];
    const reading = reader.has(object) && reader.read(address);
    if (!reading) return undefined;
    const [last, isRecordTrusted] = [this.#dispositions.get(uid), this.#trusted.has(address)];
    const waitFor = this.#waits.track(address);
    const disposition = decide(this.#facts, { object, reading, last, isRecordTrusted, restoration, waitFor });
    return reading.sources.arriving.length > 0 ? undefined : { ...disposition, warnings: reading.warnings };
  }

  #apply(object: ManagedObject, disposition: Disposition): void {
    const [{ engine, shard }, { address }, { resource, removal }] = [this.#parts, object, disposition];
    const removing = removal ? shard.of(address).map((record) => record.address) : [];
    this.#setRemoving(address, removing);
    for (const record of removing) engine.remove(record, removal);
    if (resource) engine.upsert(resource);
    else if (!removing.includes(address)) engine.hold(address, this.#claimantOf(object, disposition));
    if (resource || removal) this.#trusted.add(address);
    this.#record(object, disposition);
  }

  #record(object: ManagedObject, disposition: Disposition): void {
    const { uid, digest } = object;
    const last = this.#dispositions.get(uid);
    const hasBegunRemoval = last?.hasBegunRemoval || disposition.role === "removing" || disposition.isAbandoned;
    this.#dispositions.set(uid, { ...disposition, hasBegunRemoval, digest });
    if (disposition.leftBehind && disposition.role !== last?.role)
      this.#parts.leftBehind.announce(object, disposition.leftBehind);
    if (disposition.role !== last?.role || digest !== last.digest) this.#waits.changed(object.address);
    this.#parts.onDisposition(uid);
  }

  /** An object that is held may be the new name of one that is being deleted, whose resource must then not be deleted. */
  #claimantOf(object: ManagedObject, { notice }: Disposition): Claimant | undefined {
    if (isTerminating(object)) return undefined;
    const [kind, { metadata }] = [object.api.dialects[0]?.target ?? "", object.written];
    return { kind, metadata, resource: this.#facts.reader.read(object.address)?.resource, isImminent: !notice };
  }

  #setRemoving(object: Address, records: readonly Address[]): void {
    for (const earlier of this.#removing.get(object) ?? [])
      if (earlier !== object && !records.includes(earlier)) this.#parts.engine.release(earlier);
    if (records.length > 0) this.#removing.set(object, records);
    else this.#removing.delete(object);
  }

  /** Stops the engine's work on an object, and takes its records out of memory. */
  async #unload(address: Address): Promise<void> {
    const [{ engine, shard }, object] = [this.#parts, this.objectAt(address)];
    this.#setRemoving(address, []);
    if (object) engine.hold(address, this.#claimantOf(object, { role: "held" }));
    else engine.release(address);
    await engine.idle(address);
    // A child process that is still running has yet to store its result.
    if (!object && engine.isBusy(address)) return;
    shard.unload(address);
    this.#waits.forget(address);
    for (const set of [this.#stale, this.#trusted]) set.delete(address);
  }

  /** Returns whether there was any Secret or ConfigMap to wait for. */
  async #awaitSources(address: Address): Promise<boolean> {
    const arriving = this.#facts.reader.read(address)?.sources.arriving ?? [];
    await Promise.all(arriving);
    return arriving.length > 0;
  }

  async #isUninstalled(object: ManagedObject): Promise<boolean> {
    const answer = this.#uninstalls.includes(object.api);
    if (this.dispositionOf(object)?.role !== "removing") return answer;
    // A deletion that was found to be the user's own goes on, though the definition cannot be read now.
    const lenient = answer.catch(() => false);
    return (await endsWithin(this.#parts.runtime.clock, LONGEST_WAIT / 2, lenient)) && lenient;
  }
}
