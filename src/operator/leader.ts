import { setMaxListeners } from "node:events";
import type { AccessFinder, Accounts } from "../aws/accounts.ts";
import type { RunEvent } from "../engine/events.ts";
import { Scheduler } from "../engine/pacing/scheduler.ts";
import type { Runtime } from "../engine/runtime.ts";
import type { WorkspaceHost } from "../kinds/workspace/host.ts";
import type { Address } from "../model/address.ts";
import { MINUTE, systemClock } from "../model/clock.ts";
import type { StoreError } from "../model/store.ts";
import { UserError } from "../model/user-error.ts";
import type { Kube } from "./kube/client.ts";
import { retryDelay } from "./kube/retry.ts";
import { type Health, healthOf, reportStalls, stallLimitOf } from "./monitoring/health.ts";
import type { LeaderStats, Metrics } from "./monitoring/metrics.ts";
import { ConfigWatcher } from "./objects/config-watcher.ts";
import type { ManagedObject } from "./objects/managed-object.ts";
import { ObjectCache } from "./objects/object-cache.ts";
import type { Settings } from "./settings.ts";
import { secretDataOf } from "./status/connection-secret.ts";
import { EventRecorder } from "./status/event-recorder.ts";
import { heldNameOf, LeftBehind } from "./status/left-behind.ts";
import { Publisher } from "./status/publisher.ts";
import { ClusterStore } from "./store/cluster-store.ts";
import { keptStates } from "./store/kept-states.ts";
import { objectAddressOf } from "./store/packing.ts";
import { RecordWatch } from "./store/record-watch.ts";
import { Conflict, type SecretClient } from "./store/secret-client.ts";
import { ShardRecords } from "./store/shard-records.ts";
import { Credentials } from "./sync/credentials.ts";
import { isTerminating } from "./sync/deletion.ts";
import { Reconciler } from "./sync/reconciler.ts";

/** Lets the objects of one `kubectl apply` or `delete` be taken up together. */
const GATHERING = 250;
/** Taking up goes through every object, so in a large and busy cluster it is held to this share of the time. */
const SYNC_SHARE = 1 / 5;

/** How the front door makes an engine. Each term has one of its own. */
export interface Engine {
  open(
    find: AccessFinder,
    workspaces: WorkspaceHost | undefined,
    signal: AbortSignal,
  ): { readonly runtime: Runtime; readonly accounts: Accounts };
  onEvent(event: RunEvent): void;
}

export interface Post {
  readonly settings: Settings;
  readonly engine: Engine;
  readonly kube: Kube;
  readonly metrics: Metrics;
}

/** All that runs for one term of leadership, and how its parts tell each other of changes. */
export class Leader {
  readonly #post: Post;
  readonly #ended = new AbortController();
  readonly #signal: AbortSignal;
  readonly #accounts: Accounts;
  readonly #kinds: Runtime["kinds"];
  readonly #shard: ShardRecords;
  readonly #cache = new ObjectCache((now, before) => this.#onObject(now, before));
  readonly #configWatcher: ConfigWatcher;
  readonly #credentials: Credentials;
  readonly #reconciler: Reconciler;
  readonly #events: EventRecorder;
  readonly #publisher: Publisher;
  readonly #leftBehind: LeftBehind;
  readonly #records: RecordWatch;
  readonly #syncs = new Scheduler(systemClock, 1, () => this.#sync());
  readonly #lastInSync = new Map<Address, number>();
  /** True once it has taken up all the objects. */
  #hasBegun = false;
  #restUntil = 0;
  #failedSyncs = 0;
  /** Since when no sync has reached the engine, and why not. */
  #failure: { readonly since: number; readonly message: string } | undefined;
  #fault: { readonly error: unknown } | undefined;

  constructor(post: Post, secrets: SecretClient, stackId: string, stop: AbortSignal) {
    const { settings, engine, kube } = post;
    const signal = AbortSignal.any([stop, this.#ended.signal]);
    setMaxListeners(0, signal);
    this.#post = post;
    this.#signal = signal;
    const configWatcher = new ConfigWatcher(kube, settings, signal, () => this.#requestSync());
    const credentials = new Credentials(
      (key) => this.#accounts.reload(key),
      () => this.#requestSync(),
    );
    const workspaces: WorkspaceHost | undefined = settings.workspaces && {
      ...settings.workspaces,
      ...keptStates(secrets),
      sandboxed: false,
      signal,
      secret: (ref) => this.#reconciler.secretOf(ref),
    };
    const { runtime, accounts } = engine.open((key) => credentials.find(key), workspaces, signal);
    runtime.rateLimiters.onCall = (api, failure) => post.metrics.noteCall(api, failure);
    this.#kinds = runtime.kinds;
    const store = new ClusterStore(secrets, stackId);
    store.onWrite = (address, error) => this.#onStoreWrite(address, error);
    const shard = new ShardRecords(
      store,
      runtime.kinds,
      (address) => this.#onProgress(address),
      () => this.#requestSync(),
    );
    store.keeper = {
      keeps: (address) => shard.isLoaded(objectAddressOf(address)) && this.#reconciler.objectAt(address) !== undefined,
      onRewrite: (address, how) => {
        const message = `Its record's Secret was ${how}, and has been written again from the operator's memory.`;
        settings.log("warn", "record-rewritten", { address, message });
        this.#withObject(address, (object) => this.#events.record(object, "Warning", "RecordRewritten", message));
      },
    };
    this.#records = new RecordWatch({
      kube,
      secrets,
      store,
      log: settings.log,
      onChanged: (address) => this.#doubt(address),
    });
    this.#events = new EventRecorder(kube, settings.log);
    this.#leftBehind = new LeftBehind(this.#events, settings.log);
    const parts = { settings, kube, secrets, runtime, shard, cache: this.#cache, configWatcher, credentials };
    this.#reconciler = new Reconciler({
      ...parts,
      onDisposition: (uid) => this.#publisher.request(uid),
      onEvent: (event) => this.#onEvent(event),
      onConnection: (address, found) =>
        this.#withObject(address, (object) => this.#publisher.publishSecret(object, secretDataOf(found))),
      onFault: (error) => this.#fail(error),
      onUpdateDue: () => this.#requestSync(),
      leftBehind: this.#leftBehind,
    });
    this.#publisher = new Publisher({
      ...parts,
      reconciler: this.#reconciler,
      events: this.#events,
      log: settings.log,
    });
    [this.#accounts, this.#shard, this.#configWatcher, this.#credentials] = [
      accounts,
      shard,
      configWatcher,
      credentials,
    ];
  }

  /** Ends once it has been stopped, and every write that had left is recorded or can no longer be. */
  async run(): Promise<void> {
    const [{ kube, settings }, signal] = [this.#post, this.#signal];
    await Promise.all([
      this.#kinds.load(settings.served.managed.flatMap(({ dialects }) => dialects.map(({ target }) => target))),
      this.#cache.follow(kube, settings, signal),
      this.#configWatcher.follow(),
      this.#records.follow(signal),
    ]);
    this.#requestSync();
    const loops = [
      this.#syncs.run(signal, true),
      this.#publisher.run(signal),
      this.#events.run(signal),
      this.#records.run(signal),
      reportStalls(
        settings,
        () => this.#reconciler.watcher.backlog(),
        (address, message) => this.#withObject(address, (object) => this.#publisher.noteStall(object, message)),
        signal,
      ),
    ];
    await Promise.all(loops.map((loop) => loop.catch((error: unknown) => this.#fail(error))));
    await this.#reconciler.watcher.stop();
    this.#credentials.close();
    this.#accounts.close();
    if (this.#fault) throw this.#fault.error;
  }

  whyNotReady(): string | undefined {
    const refusal = this.#cache.refusal() ?? this.#failure?.message;
    return refusal ?? (this.#hasBegun ? this.health().whyNotReady : "It is reading the objects.");
  }

  health(): Health {
    return healthOf(
      [
        [this.#reconciler.watcher.backlog(), (address) => `The check of ${address}`],
        [this.#syncs.backlog(), () => "The sync of the cluster's objects"],
        [this.#publisher.backlog(), (uid) => `The status update of ${this.#cache.get(uid)?.address ?? uid}`],
      ],
      stallLimitOf(this.#post.settings),
    );
  }

  stats(): LeaderStats {
    const [objects, { watcher }] = [this.#cache.all(), this.#reconciler];
    const isBlocked = (object: ManagedObject): boolean => {
      const outcome = watcher.outcomeOf(object.address);
      const needsPerson = outcome?.type === "blocked" || (outcome?.type === "retry" && outcome.class === "permanent");
      return needsPerson || this.#reconciler.dispositionOf(object)?.notice?.reason === "ReconcileError";
    };
    const isHeld = (object: ManagedObject): boolean =>
      isTerminating(object) && this.#shard.of(object.address).some(({ status }) => status.approvalDigest);
    const { depth, lag } = watcher.backlog();
    const failingFor = Date.now() - (this.#failure?.since ?? Date.now());
    return {
      depth,
      lag: Math.max(lag, this.#syncs.backlog().lag, this.#publisher.backlog().lag, failingFor),
      objects,
      blocked: objects.filter(isBlocked).length,
      held: objects.filter(isHeld).length,
    };
  }

  #requestSync(delay = GATHERING): void {
    this.#syncs.schedule("all", Math.max(Date.now() + delay, this.#restUntil));
  }

  async #sync(): Promise<void> {
    if (Date.now() < this.#restUntil) return this.#requestSync(0);
    const cpu = process.cpuUsage();
    let isWhole = false;
    try {
      isWhole = await this.#reconciler.sync();
      if (!this.#hasBegun) this.#post.settings.log("info", "loaded", { objects: this.#cache.all().length });
      this.#hasBegun = true;
      this.#failure = undefined;
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      this.#failure = { since: this.#failure?.since ?? Date.now(), message: error.message };
      if (!this.#signal.aborted) this.#post.settings.log("error", "not-loaded", { message: error.message });
    }
    this.#restUntil = Date.now() + Math.min(MINUTE / 2, process.cpuUsage(cpu).user / 1000 / SYNC_SHARE);
    this.#failedSyncs = isWhole ? 0 : this.#failedSyncs + 1;
    if (!isWhole) this.#requestSync(retryDelay(this.#failedSyncs, MINUTE));
  }

  #onObject(now: ManagedObject | undefined, before: ManagedObject | undefined): void {
    this.#post.metrics.noteChange(now, before);
    const object = now ?? before;
    if (!object) return;
    if (!now) this.#onGone(object);
    const isNews = now?.digest !== before?.digest;
    if (isNews) this.#lastInSync.delete(object.address);
    // One that is set aside may be waiting for its finalizer, or for its annotation to be mended.
    const isOursChanged = now?.finalizers.length !== before?.finalizers.length || now?.identity !== before?.identity;
    if (isNews || (isOursChanged && this.#reconciler.dispositionOf(object)?.role !== "declared")) this.#requestSync();
    this.#publisher.request(object.uid);
  }

  /** An object that goes while its record holds something has had its finalizer removed by someone else. */
  #onGone(object: ManagedObject): void {
    const [record, role] = [this.#shard.ledger.get(object.address), this.#reconciler.dispositionOf(object)?.role];
    // One that no longer matches the selector has only moved to another shard.
    const isDeleted = isTerminating(object) || this.#post.settings.selector === undefined;
    if (!record?.external || !isDeleted || role === "released" || this.#cache.at(object.address).length > 0) return;
    const why = "it stays in AWS, with its record, since the object was removed without its finalizer";
    this.#leftBehind.announce(object, `${heldNameOf(record)}: ${why}`);
  }

  #onProgress(address: Address): void {
    this.#withObject(address, ({ uid }) => this.#publisher.request(uid));
  }

  #onEvent(event: RunEvent): void {
    const { address } = event;
    this.#post.engine.onEvent(event);
    this.#withObject(address, (object) => this.#leftBehind.noteEvent(event, object, this.#shard.ledger.get(address)));
    if (event.type === "outcome") {
      if (event.outcome.type === "settled" && this.#shard.ledger.get(address))
        this.#lastInSync.set(address, Date.now());
      if (this.#reconciler.isPivotal(address)) this.#requestSync();
      this.#onProgress(address);
    }
    if (event.type !== "wrote") return;
    const lastInSync = this.#lastInSync.get(address);
    this.#lastInSync.delete(address);
    this.#withObject(address, (object) => {
      this.#events.recordWrite(object, event);
      if (lastInSync !== undefined) this.#post.metrics.noteDrift(object, lastInSync);
    });
  }

  #onStoreWrite(address: Address, error: StoreError | undefined): void {
    if (error instanceof Conflict) this.#doubt(address);
    else this.#withObject(address, (object) => this.#publisher.noteStoreFault(object, error?.message));
  }

  #doubt(address: Address): void {
    this.#reconciler.doubt(address);
    this.#requestSync();
  }

  #withObject(address: Address, use: (object: ManagedObject) => void): void {
    const object = this.#reconciler.objectAt(address);
    if (object) use(object);
  }

  #fail(error: unknown): void {
    this.#fault ??= { error };
    this.#ended.abort("failed");
  }
}
