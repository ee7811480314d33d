import { Scheduler } from "../../engine/pacing/scheduler.ts";
import { EXTERNAL_NAME, IDENTITY } from "../../manifests/annotations.ts";
import type { Address } from "../../model/address.ts";
import { MINUTE } from "../../model/clock.ts";
import { cached } from "../../model/collections.ts";
import { digestOf, sameJson } from "../../model/json.ts";
import type { Outcome } from "../../model/outcome.ts";
import type { ResourceRecord } from "../../model/record.ts";
import type { Context } from "../context.ts";
import { hasStatus, KubeError } from "../kube/client.ts";
import { JSON_PATCH, MERGE_PATCH } from "../kube/objects.ts";
import { retryDelay } from "../kube/retry.ts";
import { identityInRemoval, identityOf } from "../objects/identity.ts";
import { FINALIZER, type ManagedObject, objectPathOf } from "../objects/managed-object.ts";
import { isTerminating, isUnmanaged } from "../sync/deletion.ts";
import { type Disposition, failing, type Notice, retrying } from "../sync/disposition.ts";
import { noticeOf } from "../sync/faults.ts";
import { connectionSecretOf, type SecretContent, writeConnectionSecret } from "./connection-secret.ts";
import { objectStatusOf, syncedOf } from "./object-status.ts";
import { STALLED_AFTER } from "./progress.ts";

const WRITES_AT_ONCE = 8;
/** Lets the several saves of one step come to one write. */
const COALESCING_DELAY = 100;
/** Left on an object by the provider whose place the operator has taken. */
const CROSSPLANES_FINALIZER = "finalizer.managedresource.crossplane.io";

/** What is pending for one object, and cannot be worked out again from its record. */
interface Pending {
  failures?: number;
  secret?: SecretContent;
  secretFault?: Notice;
  storeFault?: string;
  stall?: string;
  /** Since when its notice has been of a transient error. */
  retryingSince?: number;
}

/** Brings each object's finalizer, annotations, status and connection Secret up to date. It writes only what differs. */
export class Publisher {
  readonly queue: Scheduler;
  readonly #context: Context;
  readonly #pending = new Map<string, Pending>();
  readonly #running = new Set<string>();

  constructor(context: Context) {
    this.#context = context;
    this.queue = new Scheduler(context.kube.clock, WRITES_AT_ONCE, (uid) => this.#try(uid));
  }

  request(object: ManagedObject | undefined): void {
    if (!object || (this.#context.sharding?.isRemote(object.address) && !this.#pending.has(object.uid))) return;
    this.queue.schedule(object.uid, this.#context.kube.clock.now() + COALESCING_DELAY);
  }

  publishSecret(address: Address, secret: SecretContent): void {
    const object = this.#context.objectAt(address);
    if (object && connectionSecretOf(object)) this.#note(object, { secret });
  }

  /** For what no record can say: that it cannot be written, or that its check has not ended. Undefined clears it. */
  noteFault(address: Address, type: "storeFault" | "stall", message: string | undefined): void {
    const object = this.#context.objectAt(address);
    if (object && message !== this.#pending.get(object.uid)?.[type]) this.#note(object, { [type]: message });
  }

  /** Whether a write is under way, or a connection Secret has yet to be tried. Its values may be in memory alone. */
  isBusy({ uid }: ManagedObject): boolean {
    const { secret, failures } = this.#pending.get(uid) ?? {};
    return this.#running.has(uid) || (secret !== undefined && !failures && !this.#context.runtime.signal.aborted);
  }

  /** A pass may end well without another write, which would otherwise be what clears the fault. */
  noteOutcome(object: ManagedObject, outcome: Outcome): void {
    const fault = this.#pending.get(object.uid)?.storeFault;
    const isItsCause = "problems" in outcome && outcome.problems.some(({ cause }) => cause === fault);
    if (fault !== undefined && !isItsCause) this.#note(object, { storeFault: undefined });
    else this.request(object);
  }

  #note(object: ManagedObject, change: Pending): void {
    Object.assign(
      cached(this.#pending, object.uid, () => ({})),
      change,
    );
    this.request(object);
  }

  async #try(uid: string): Promise<void> {
    const { cache, kube, settings } = this.#context;
    const [object, pending] = [cache.get(uid), cached(this.#pending, uid, (): Pending => ({}))];
    let isDone = false;
    this.#running.add(uid);
    try {
      isDone = !object || (await this.#publish(object, pending));
    } catch (error) {
      if (!(error instanceof KubeError)) throw error;
      if (!hasStatus(error, 404, 409))
        settings.log("warn", "not-published", { address: object?.address, message: error.message });
    } finally {
      this.#running.delete(uid);
    }
    pending.failures = isDone ? undefined : (pending.failures ?? 0) + 1;
    if (pending.failures) this.queue.schedule(uid, kube.clock.now() + retryDelay(pending.failures, MINUTE), false);
    else if (!cache.get(uid) || Object.values(pending).every((part) => part === undefined)) this.#pending.delete(uid);
  }

  /** Returns false if something is left for later. */
  async #publish(object: ManagedObject, pending: Pending): Promise<boolean> {
    const { engine, shard, sharding, dispositionOf } = this.#context;
    if (sharding?.isRemote(object.address)) return this.#leave(object, pending);
    if (!isTerminating(object) && !object.finalizers.includes(FINALIZER)) return this.#addFinalizer(object);
    const disposition = dispositionOf(object);
    if (!disposition) return true;
    if (sharding?.isMisplaced(object.address)) return sharding.move(object);
    if (sharding) await sharding.reportSuccessors(object);
    const records = disposition.role === "duplicate" ? [] : shard.of(object.address);
    if (disposition.role === "released") return this.#release(object);
    if (disposition.role === "removing" && records.length === 0)
      return shard.isLoaded(object.address) && !engine.isBusy(object.address) && this.#release(object);

    const record = shard.state.get(object.address);
    const isAnswered =
      (disposition.role === "declared" || disposition.role === "removing") && this.#isAnswered(object, record);
    const annotations =
      isAnswered && record && disposition.role === "declared" ? this.#annotationsOf(object, record) : undefined;
    // Before Ready, so that whoever waits for that finds them.
    if (annotations) return this.#patchMetadata(object, { annotations });
    const identity =
      record?.removing && disposition.role === "removing" ? identityInRemoval(object.identity) : object.identity;
    if (identity !== object.identity) return this.#patchMetadata(object, { annotations: { [IDENTITY]: identity } });
    if (disposition.role === "removing") pending.secret = undefined;
    await this.#writeSecret(object, pending);
    // What AWS refuses, or a step that waits for approval, matters more than the connection Secret.
    const isFailing = records.some(({ status }) => syncedOf(status)?.reason === "ReconcileError");
    const fault = pending.storeFault ?? pending.stall;
    const secretNotice = isFailing ? undefined : pending.secretFault;
    const given = noticeOf(this.#context, object) ?? (fault === undefined ? secretNotice : retrying(fault));
    const notice = this.#escalated(object.uid, pending, given);
    if (notice || isAnswered) await this.#writeStatus(object, { ...disposition, notice }, records);
    return pending.secretFault === undefined;
  }

  /** For another replica's object. */
  async #leave(object: ManagedObject, pending: Pending): Promise<true> {
    if (this.#context.sharding?.isDraining(object.address)) await this.#writeSecret(object, pending);
    this.#pending.delete(object.uid);
    return true;
  }

  /** A transient error that lasts is shown as any other. */
  #escalated(uid: string, pending: Pending, notice: Notice | undefined): Notice | undefined {
    const now = this.#context.kube.clock.now();
    pending.retryingSince = notice?.isTransient ? (pending.retryingSince ?? now) : undefined;
    if (!notice || pending.retryingSince === undefined) return notice;
    const stalledAt = pending.retryingSince + STALLED_AFTER;
    if (now >= stalledAt) return failing(notice.message);
    this.queue.schedule(uid, stalledAt, false);
    return notice;
  }

  /** Whether the record's status is about the object as it now is. */
  #isAnswered({ address, written }: ManagedObject, record: ResourceRecord | undefined): boolean {
    const { engine } = this.#context;
    if (engine.faultOf(address)) return false;
    const outcome = engine.outcomeOf(address);
    // A pass that could not store its result has left the status of an earlier one.
    if (outcome) return outcome.type !== "blocked" || !record || syncedOf(record.status)?.status !== "True";
    if (!record || syncedOf(record.status)?.status !== "False") return false;
    return sameJson(record.manifest.spec, written.spec);
  }

  #annotationsOf(object: ManagedObject, record: ResourceRecord): Record<string, string | null> | undefined {
    const { runtime, shard } = this.#context;
    const isGiven = object.written.metadata.annotations?.[EXTERNAL_NAME] !== undefined;
    // A record made from the annotation would have no guard.
    if (isUnmanaged(object, record)) return undefined;
    const wrote = isGiven ? undefined : record.external?.externalName;
    const identity = identityOf(record, runtime.kinds.require(record.kind), shard.state.stackId, wrote);
    const externalName = isGiven ? object.externalName : identity && wrote;
    if (identity === object.identity && externalName === object.externalName) return undefined;
    return { [IDENTITY]: identity ?? null, ...(!isGiven && { [EXTERNAL_NAME]: externalName ?? null }) };
  }

  async #writeSecret(object: ManagedObject, pending: Pending): Promise<void> {
    const { secret } = pending;
    try {
      if (secret) await writeConnectionSecret(this.#context.kube, object, secret);
      pending.secretFault = undefined;
      if (pending.secret === secret) pending.secret = undefined;
    } catch (error) {
      if (!(error instanceof KubeError)) throw error;
      const isTransient = error.isTransient || error.status === 409;
      // A fault that outlasts the first try must not keep the status from being written.
      if (isTransient && !pending.failures) throw error;
      // The object's own deletion is about to follow that of its Secret.
      const isNamespaceGoing = object.namespace !== undefined && error.message.includes("being terminated");
      if (isNamespaceGoing) pending.secret = undefined;
      const notice = { ...failing(`Cannot write its connection Secret. ${error.message}`), isTransient };
      pending.secretFault = isNamespaceGoing ? undefined : notice;
    }
  }

  async #writeStatus(
    object: ManagedObject,
    disposition: Partial<Disposition>,
    records: readonly ResourceRecord[],
  ): Promise<void> {
    const { kube, cache, events, sharding } = this.#context;
    if (sharding?.isRemote(object.address)) return;
    const shard = sharding?.statusOf(object, disposition);
    const status = { ...objectStatusOf(object, disposition, records, kube.clock.now()), shard };
    if (digestOf(status) === object.statusDigest) return;
    const body = [
      { op: "test", path: "/metadata/uid", value: object.uid },
      { op: "add", path: "/status", value: status },
      // Another replica may have been given the object since this version.
      ...(shard ? [{ op: "replace", path: "/metadata/resourceVersion", value: object.resourceVersion }] : []),
    ];
    cache.noteReply(await kube.send("PATCH", `${objectPathOf(object)}/status`, { body, contentType: JSON_PATCH }));
    const { reason, message } = syncedOf(status) ?? {};
    if (reason === "ReconcilePaused" && object.synced?.reason !== reason)
      events.record(object, "Normal", "ReconciliationPaused", "nothing is read or written");
    if ((reason === "ReconcileError" || reason === "Drifted") && message && message !== object.synced?.message)
      events.record(object, "Warning", status.approvalDigest ? "AwaitingApproval" : reason, message);
  }

  async #addFinalizer(object: ManagedObject): Promise<boolean> {
    try {
      return await this.#patchMetadata(object, { finalizers: [...object.finalizers, FINALIZER] });
    } catch (error) {
      if (!(error instanceof KubeError) || error.isTransient || hasStatus(error, 404, 409)) throw error;
      const notice = failing(`Cannot add the finalizer ${FINALIZER}. ${error.message}`);
      await this.#writeStatus(object, { notice }, this.#context.shard.of(object.address));
      throw error;
    }
  }

  async #release(object: ManagedObject): Promise<boolean> {
    const finalizers = object.finalizers.filter((name) => name !== FINALIZER && name !== CROSSPLANES_FINALIZER);
    return finalizers.length === object.finalizers.length || this.#patchMetadata(object, { finalizers });
  }

  /** It holds only for the version that was read. The reply is a change like any other, which brings the object back here. */
  async #patchMetadata(object: ManagedObject, metadata: object): Promise<true> {
    const body = { metadata: { ...metadata, resourceVersion: object.resourceVersion } };
    const { kube, cache } = this.#context;
    cache.noteReply(await kube.send("PATCH", objectPathOf(object), { body, contentType: MERGE_PATCH }));
    return true;
  }
}
