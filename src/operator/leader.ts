import { setMaxListeners } from "node:events";
import type { AccessFinder, Accounts } from "../aws/accounts.ts";
import { Engine } from "../engine/engine.ts";
import type { RunEvent } from "../engine/events.ts";
import type { Runtime } from "../engine/runtime.ts";
import { watchPolicy } from "../engine/watch.ts";
import type { WorkspaceHost } from "../kinds/workspace/host.ts";
import type { Address } from "../model/address.ts";
import { MINUTE } from "../model/clock.ts";
import { UserError } from "../model/user-error.ts";
import type { Kube } from "./kube/client.ts";
import { retryDelay } from "./kube/retry.ts";
import { type Health, healthOf, reportStalls, stallLimitOf } from "./monitoring/health.ts";
import type { LeaderStats, Metrics } from "./monitoring/metrics.ts";
import { ConfigWatcher } from "./objects/config-watcher.ts";
import { Dependents } from "./objects/dependents.ts";
import type { ManagedObject } from "./objects/managed-object.ts";
import { ObjectCache } from "./objects/object-cache.ts";
import { destroyKeyOf } from "./objects/workspace-records.ts";
import type { Settings } from "./settings.ts";
import { secretDataOf } from "./status/connection-secret.ts";
import { EventRecorder } from "./status/event-recorder.ts";
import { externalNameOf, LeftBehind } from "./status/left-behind.ts";
import { Publisher } from "./status/publisher.ts";
import { ClusterStore } from "./store/cluster-store.ts";
import { keptStates } from "./store/kept-states.ts";
import { objectAddressOf } from "./store/packing.ts";
import { RecordWatch } from "./store/record-watch.ts";
import { Conflict, type SecretClient } from "./store/secret-client.ts";
import { ShardRecords } from "./store/shard-records.ts";
import { Credentials } from "./sync/credentials.ts";
import { isTerminating } from "./sync/deletion.ts";
import { consentOf, DeletionLimit } from "./sync/deletion-limit.ts";
import { Reconciler } from "./sync/reconciler.ts";

/** What the command that starts the operator supplies. Each term opens a runtime of its own. */
export interface Host {
  open(
    find: AccessFinder,
    workspaces: WorkspaceHost | undefined,
    signal: AbortSignal,
  ): { readonly runtime: Runtime; readonly accounts: Accounts };
  onEvent(event: RunEvent): void;
}

/** What outlasts a term. */
export interface Operator {
  readonly settings: Settings;
  readonly host: Host;
  readonly kube: Kube;
  readonly metrics: Metrics;
}

/** All that runs for one term of leadership, and how its parts tell each other of changes. */
export class Leader {
  readonly #operator: Operator;
  readonly #ended = new AbortController();
  readonly #signal: AbortSignal;
  readonly #runtime: Runtime;
  readonly #accounts: Accounts;
  readonly #engine: Engine;
  readonly #shard: ShardRecords;
  readonly #cache = new ObjectCache((now, before) => this.#onObject(now, before));
  readonly #configWatcher: ConfigWatcher;
  readonly #recordWatch: RecordWatch;
  readonly #reconciler: Reconciler;
  readonly #events: EventRecorder;
  readonly #publisher: Publisher;
  readonly #leftBehind: LeftBehind;
  readonly #lastInSync = new Map<Address, number>();
  /** True once the first batch, which has all the objects, has reached the engine. */
  #hasLoaded = false;
  /** Since when the records could not be listed, and why not. */
  #failure: { readonly since: number; readonly message: string } | undefined;
  #fault: { readonly error: unknown } | undefined;

  constructor(operator: Operator, secrets: SecretClient, stackId: string, stop: AbortSignal) {
    const { settings, host, kube, metrics } = operator;
    const [{ log }, cache, signal] = [settings, this.#cache, AbortSignal.any([stop, this.#ended.signal])];
    setMaxListeners(0, signal);
    this.#operator = operator;
    this.#signal = signal;
    const onFault = (error: unknown): void => this.#fail(error);

    const dependents = new Dependents((address) => this.#reconciler.readAgain(address));
    const configWatcher = new ConfigWatcher(kube, settings, dependents, signal);
    const credentials = new Credentials(dependents, (key) => engine.renewCredentials(key, () => accounts.reload(key)));
    const workspaces: WorkspaceHost | undefined = settings.workspaces && {
      ...settings.workspaces,
      ...keptStates(secrets),
      sandboxed: false,
      signal,
      secret: (ref) => configWatcher.secret(ref, dependents.isRead(destroyKeyOf(ref))),
    };
    const { runtime, accounts } = host.open((key) => credentials.find(key), workspaces, signal);
    runtime.rateLimiters.onCall = (api, failure) => metrics.noteCall(api, failure);

    const store = this.#openStore(secrets, stackId);
    const shard = new ShardRecords(store, runtime.kinds, (address) => {
      this.#reconciler.noteRecordWrite(address);
      this.#publish(address);
    });
    const limit = new DeletionLimit(secrets, settings, cache);
    const policy = watchPolicy(runtime, {
      poll: settings.poll,
      spread: true,
      multiTenant: true,
      consentOf: (job) => consentOf(job, () => this.#reconciler.objectAt(job.address), limit),
      onEvent: (event) => this.#onEvent(event),
      onConnection: (address, found) =>
        this.#withObject(address, (object) => this.#publisher.publishSecret(object, secretDataOf(found))),
      onFault,
    });
    const engine = new Engine(runtime, shard.state, policy);

    const events = new EventRecorder(kube, log);
    const leftBehind = new LeftBehind(events, log);
    const parts = { settings, log, kube, runtime, engine, shard, cache, events, leftBehind, onFault };
    const reconciler = new Reconciler({
      ...parts,
      dependents,
      configWatcher,
      credentials,
      onDisposition: (uid) => this.#publisher.request(uid),
      onBatchEnd: () => {
        if (!this.#hasLoaded && !signal.aborted) log("info", "loaded", { objects: cache.all().length });
        this.#hasLoaded = true;
      },
    });
    this.#publisher = new Publisher({ ...parts, reconciler });
    this.#recordWatch = new RecordWatch({
      kube,
      secrets,
      store,
      log,
      onChanged: (address) => reconciler.loadAgain(address),
    });
    this.#runtime = runtime;
    this.#accounts = accounts;
    this.#engine = engine;
    this.#shard = shard;
    this.#configWatcher = configWatcher;
    this.#reconciler = reconciler;
    this.#events = events;
    this.#leftBehind = leftBehind;
  }

  /** Ends once it has been stopped, and every write that had left is recorded or can no longer be. */
  async run(): Promise<void> {
    const [{ kube, settings }, { clock, kinds }, signal] = [this.#operator, this.#runtime, this.#signal];
    await Promise.all([
      clock.hold(kinds.load(settings.served.managed.flatMap(({ dialects }) => dialects.map(({ target }) => target)))),
      this.#cache.follow(kube, settings, signal),
      this.#configWatcher.follow(),
      this.#recordWatch.follow(signal),
    ]);
    const noteStall = (address: Address, message: string | undefined): void =>
      this.#withObject(address, (object) => this.#publisher.noteStall(object, message));
    const loops = [
      this.#loadRecords().then(() => this.#reconciler.queue.run()),
      this.#publisher.run(signal),
      this.#events.run(signal),
      this.#recordWatch.run(signal),
      reportStalls(settings, clock, () => this.#engine.backlog(), noteStall, signal),
    ];
    await Promise.all(loops.map((loop) => loop.catch((error: unknown) => this.#fail(error))));
    await this.#engine.stop();
    this.#accounts.close();
    if (this.#fault) throw this.#fault.error;
  }

  whyNotReady(): string | undefined {
    const refusal = this.#cache.refusal() ?? this.#failure?.message;
    return refusal ?? (this.#hasLoaded ? this.health().whyNotReady : "It is reading the objects.");
  }

  health(): Health {
    return healthOf(
      [
        [this.#engine.backlog(), (address) => `The check of ${address}`],
        [this.#reconciler.queue.backlog(), () => "The sync of the cluster's objects"],
        [this.#publisher.backlog(), (uid) => `The status update of ${this.#cache.get(uid)?.address ?? uid}`],
      ],
      stallLimitOf(this.#operator.settings),
    );
  }

  stats(): LeaderStats {
    const [objects, { depth, lag }, now] = [this.#cache.all(), this.#engine.backlog(), this.#runtime.clock.now()];
    const isBlocked = (object: ManagedObject): boolean => {
      const outcome = this.#engine.outcomeOf(object.address);
      const needsPerson = outcome?.type === "blocked" || (outcome?.type === "retry" && outcome.class === "permanent");
      return needsPerson || this.#reconciler.noticeOf(object)?.reason === "ReconcileError";
    };
    const awaitsApproval = (object: ManagedObject): boolean =>
      isTerminating(object) && this.#shard.of(object.address).some(({ status }) => status.approvalDigest);
    const failingFor = now - (this.#failure?.since ?? now);
    return {
      depth,
      lag: Math.max(lag, this.#reconciler.queue.backlog().lag, this.#publisher.backlog().lag, failingFor),
      objects,
      blocked: objects.filter(isBlocked).length,
      held: objects.filter(awaitsApproval).length,
    };
  }

  #openStore(secrets: SecretClient, stackId: string): ClusterStore {
    const store = new ClusterStore(secrets, stackId);
    store.onWrite = (address, error) => {
      if (error instanceof Conflict) this.#reconciler.loadAgain(address);
      else this.#withObject(address, (object) => this.#publisher.noteStoreFault(object, error?.message));
    };
    store.rewritePolicy = {
      covers: (address) =>
        this.#shard.isLoaded(objectAddressOf(address)) && this.#reconciler.objectAt(address) !== undefined,
      onRewrite: (address, how) => {
        const message = `Its record's Secret was ${how}, and has been written again from the operator's memory.`;
        this.#operator.settings.log("warn", "record-rewritten", { address, message });
        this.#withObject(address, (object) => this.#events.record(object, "Warning", "RecordRewritten", message));
      },
    };
    return store;
  }

  async #loadRecords(): Promise<void> {
    const [{ clock }, signal] = [this.#runtime, this.#signal];
    for (let failures = 1; !signal.aborted; failures++) {
      try {
        await this.#shard.loadAll(new Set(this.#cache.all().map(({ address }) => address)));
        this.#failure = undefined;
        return;
      } catch (error) {
        if (!(error instanceof UserError)) throw error;
        this.#failure = { since: this.#failure?.since ?? clock.now(), message: error.message };
        if (!signal.aborted) this.#operator.settings.log("error", "not-loaded", { message: error.message });
        await clock.sleep(retryDelay(failures, MINUTE), signal);
      }
    }
  }

  #onObject(now: ManagedObject | undefined, before: ManagedObject | undefined): void {
    this.#operator.metrics.noteChange(now, before);
    const object = now ?? before;
    if (!object) return;
    if (!now) this.#onGone(object);
    if (now?.digest !== before?.digest) this.#lastInSync.delete(object.address);
    this.#reconciler.noteChange(now, before);
    this.#publisher.request(object.uid);
  }

  /** An object that goes while its record has an external resource has had its finalizer removed by someone else. */
  #onGone(object: ManagedObject): void {
    const [record, role] = [this.#shard.state.get(object.address), this.#reconciler.dispositionOf(object)?.role];
    // One that no longer matches the selector has only moved to another shard.
    const isDeleted = isTerminating(object) || this.#operator.settings.selector === undefined;
    if (!record?.external || !isDeleted || role === "released" || this.#cache.at(object.address).length > 0) return;
    const why = "it stays in AWS, with its record, since the object was removed without its finalizer";
    this.#leftBehind.announce(object, `${externalNameOf(record)}: ${why}`);
  }

  #onEvent(event: RunEvent): void {
    const [{ address }, { host, metrics }] = [event, this.#operator];
    const [object, record] = [this.#reconciler.objectAt(address), this.#shard.state.get(address)];
    host.onEvent(event);
    if (!object) return;
    this.#leftBehind.noteEvent(event, object, record);
    if (event.type === "outcome") {
      if (event.outcome.type === "settled" && record) this.#lastInSync.set(address, this.#runtime.clock.now());
      this.#reconciler.noteOutcome(address);
      this.#publisher.request(object.uid);
    } else if (event.type === "wrote") {
      const lastInSync = this.#lastInSync.get(address);
      this.#lastInSync.delete(address);
      this.#events.recordWrite(object, event);
      if (lastInSync !== undefined) metrics.noteDrift(object, lastInSync);
    }
  }

  #publish(address: Address): void {
    this.#withObject(address, ({ uid }) => this.#publisher.request(uid));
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
