import type { Engine } from "../../engine/engine.ts";
import { type Backlog, Scheduler } from "../../engine/pacing/scheduler.ts";
import type { Runtime } from "../../engine/runtime.ts";
import { EXTERNAL_NAME, IDENTITY } from "../../manifests/annotations.ts";
import { type Clock, MINUTE } from "../../model/clock.ts";
import { digestOf, sameJson } from "../../model/json.ts";
import type { ResourceRecord } from "../../model/record.ts";
import { hasStatus, type Kube, KubeError } from "../kube/client.ts";
import { JSON_PATCH, type KubeObject, MERGE_PATCH } from "../kube/objects.ts";
import { retryDelay } from "../kube/retry.ts";
import { identityInRemoval, identityOf } from "../objects/identity.ts";
import { FINALIZER, type ManagedObject, objectPathOf } from "../objects/managed-object.ts";
import type { ObjectCache } from "../objects/object-cache.ts";
import type { Log } from "../settings.ts";
import type { ShardRecords } from "../store/shard-records.ts";
import { isTerminating, isUnmanaged } from "../sync/deletion.ts";
import { type Disposition, failing, type Notice, retrying } from "../sync/disposition.ts";
import type { Reconciler } from "../sync/reconciler.ts";
import { connectionSecretOf, type SecretData, writeConnectionSecret } from "./connection-secret.ts";
import type { EventRecorder } from "./event-recorder.ts";
import { objectStatusOf, syncedOf } from "./object-status.ts";
import { STALLED_AFTER } from "./progress.ts";

const WRITES_AT_ONCE = 8;
/** Lets the several saves of one step come to one write. */
const COALESCING_DELAY = 100;
/** Left on an object by the provider whose place the operator has taken. */
const CROSSPLANES_FINALIZER = "finalizer.managedresource.crossplane.io";

interface Parts {
  readonly kube: Kube;
  readonly runtime: Runtime;
  readonly engine: Engine;
  readonly shard: ShardRecords;
  readonly cache: ObjectCache;
  readonly reconciler: Reconciler;
  readonly events: EventRecorder;
  readonly log: Log;
}

/** What is pending for one object, and cannot be worked out again from its record. */
interface Pending {
  failures?: number;
  secret?: SecretData;
  secretFault?: Notice;
  storeFault?: string;
  stall?: string;
  /** Since when its notice has been of a transient error. */
  retryingSince?: number;
}

/** Brings each object's finalizer, annotations, status and connection Secret up to date. It writes only what differs. */
export class Publisher {
  readonly #parts: Parts;
  readonly #pending = new Map<string, Pending>();
  readonly #clock: Clock;
  readonly #queue: Scheduler;

  constructor(parts: Parts) {
    this.#parts = parts;
    this.#clock = parts.runtime.clock;
    this.#queue = new Scheduler(this.#clock, WRITES_AT_ONCE, (uid) => this.#try(uid));
  }

  run(signal: AbortSignal): Promise<void> {
    return this.#queue.run(signal, true);
  }

  request(uid: string): void {
    this.#queue.schedule(uid, this.#clock.now() + COALESCING_DELAY);
  }

  publishSecret(object: ManagedObject, secret: SecretData): void {
    if (connectionSecretOf(object) && Object.keys(secret).length > 0) this.#note(object.uid, { secret });
  }

  /** A record that cannot be written cannot say so itself. */
  noteStoreFault({ uid }: ManagedObject, storeFault: string | undefined): void {
    if (storeFault !== this.#pending.get(uid)?.storeFault) this.#note(uid, { storeFault });
  }

  /** Nor can a check that has not ended. */
  noteStall({ uid }: ManagedObject, stall: string | undefined): void {
    if (stall !== this.#pending.get(uid)?.stall) this.#note(uid, { stall });
  }

  backlog(): Backlog {
    return this.#queue.backlog();
  }

  #note(uid: string, change: Pending): void {
    this.#pending.set(uid, Object.assign(this.#pending.get(uid) ?? {}, change));
    this.request(uid);
  }

  async #try(uid: string): Promise<void> {
    const pending = this.#pending.get(uid) ?? {};
    this.#pending.set(uid, pending);
    let isDone = false;
    try {
      isDone = await this.#publish(uid, pending);
    } catch (error) {
      if (!(error instanceof KubeError)) throw error;
      if (!hasStatus(error, 404, 409))
        this.#parts.log("warn", "not-published", {
          address: this.#parts.cache.get(uid)?.address,
          message: error.message,
        });
    }
    pending.failures = isDone ? undefined : (pending.failures ?? 0) + 1;
    if (pending.failures) this.#queue.schedule(uid, this.#clock.now() + retryDelay(pending.failures, MINUTE), false);
    else if (!this.#parts.cache.get(uid) || Object.values(pending).every((part) => part === undefined))
      this.#pending.delete(uid);
  }

  /** Returns false if something is left for later. */
  async #publish(uid: string, pending: Pending): Promise<boolean> {
    const { cache, reconciler, engine, shard } = this.#parts;
    const object = cache.get(uid);
    if (!object) return true;
    if (!isTerminating(object) && !object.finalizers.includes(FINALIZER)) return this.#addFinalizer(object);
    const disposition = reconciler.dispositionOf(object);
    if (!disposition) return true;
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
    const notice = this.#escalated(
      uid,
      pending,
      reconciler.noticeOf(object) ?? (fault === undefined ? secretNotice : retrying(fault)),
    );
    if (notice || isAnswered) await this.#writeStatus(object, { ...disposition, notice }, records);
    return pending.secretFault === undefined;
  }

  /** A transient error that lasts is shown as any other. */
  #escalated(uid: string, pending: Pending, notice: Notice | undefined): Notice | undefined {
    pending.retryingSince = notice?.isTransient ? (pending.retryingSince ?? this.#clock.now()) : undefined;
    if (!notice || pending.retryingSince === undefined) return notice;
    const stalledAt = pending.retryingSince + STALLED_AFTER;
    if (this.#clock.now() >= stalledAt) return failing(notice.message);
    this.#queue.schedule(uid, stalledAt, false);
    return notice;
  }

  /** Whether the record's status is about the object as it now is. */
  #isAnswered({ address, written }: ManagedObject, record: ResourceRecord | undefined): boolean {
    const { engine } = this.#parts;
    if (engine.faultOf(address)) return false;
    if (engine.outcomeOf(address)) return true;
    return (
      record !== undefined &&
      syncedOf(record.status)?.status === "False" &&
      sameJson(record.manifest.spec, written.spec)
    );
  }

  #annotationsOf(object: ManagedObject, record: ResourceRecord): Record<string, string | null> | undefined {
    const { runtime, shard } = this.#parts;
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
      if (secret) await writeConnectionSecret(this.#parts.kube, object, secret);
      pending.secretFault = undefined;
      if (pending.secret === secret) pending.secret = undefined;
    } catch (error) {
      // A fault that outlasts the first try must not keep the status from being written.
      if (!(error instanceof KubeError) || ((error.isTransient || error.status === 409) && !pending.failures))
        throw error;
      // The object's own deletion is about to follow that of its Secret.
      const isNamespaceGoing = object.namespace !== undefined && error.message.includes("being terminated");
      if (isNamespaceGoing) pending.secret = undefined;
      const isTransient = error.isTransient || error.status === 409;
      const notice = { ...failing(`Cannot write its connection Secret. ${error.message}`), isTransient };
      pending.secretFault = isNamespaceGoing ? undefined : notice;
    }
  }

  async #writeStatus(
    object: ManagedObject,
    disposition: Pick<Disposition, "notice" | "warnings">,
    records: readonly ResourceRecord[],
  ): Promise<void> {
    const status = objectStatusOf(object, disposition, records, this.#clock.now());
    if (digestOf(status) === object.statusDigest) return;
    const body = [
      { op: "test", path: "/metadata/uid", value: object.uid },
      { op: "add", path: "/status", value: status },
    ];
    const { kube, cache, events } = this.#parts;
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
      await this.#writeStatus(object, { notice }, this.#parts.shard.of(object.address));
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
    const reply = await this.#parts.kube.send<KubeObject>("PATCH", objectPathOf(object), {
      body,
      contentType: MERGE_PATCH,
    });
    this.#parts.cache.noteReply(reply);
    return true;
  }
}
