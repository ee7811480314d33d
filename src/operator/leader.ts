import { setMaxListeners } from "node:events";
import { Engine } from "../engine/engine.ts";
import type { RunEvent } from "../engine/events.ts";
import { watchPolicy } from "../engine/watch.ts";
import type { WorkspaceHost } from "../kinds/workspace/host.ts";
import type { Address } from "../model/address.ts";
import type { Context, Operator } from "./context.ts";
import type { KubeObject } from "./kube/objects.ts";
import { DriftTimer } from "./monitoring/drift-timer.ts";
import { type Health, healthOf, reportStalls, stallLimitOf } from "./monitoring/health.ts";
import type { LeaderStats } from "./monitoring/metrics.ts";
import { statsOf } from "./monitoring/stats.ts";
import { ConfigWatcher } from "./objects/config-watcher.ts";
import { CrossplaneWatcher } from "./objects/crossplane-watcher.ts";
import { Dependents } from "./objects/dependents.ts";
import type { ManagedObject } from "./objects/managed-object.ts";
import { ObjectCache } from "./objects/object-cache.ts";
import { destroyKeyOf } from "./objects/workspace-records.ts";
import type { Replica } from "./sharding/replica.ts";
import { partitionOf, Sharding } from "./sharding/sharding.ts";
import { secretContentOf } from "./status/connection-secret.ts";
import { EventRecorder } from "./status/event-recorder.ts";
import { announceIfLeftBehind } from "./status/left-behind.ts";
import { Publisher } from "./status/publisher.ts";
import { ClusterStore } from "./store/cluster-store.ts";
import { keptStates } from "./store/kept-states.ts";
import { objectAddressOf } from "./store/packing.ts";
import { RecordCache } from "./store/record-cache.ts";
import { RecordLoader } from "./store/record-loader.ts";
import { RecordWatch, rewritePolicyOf } from "./store/record-watch.ts";
import { Conflict, type SecretClient } from "./store/secret-client.ts";
import { ShardRecords } from "./store/shard-records.ts";
import { Credentials } from "./sync/credentials.ts";
import { DeletionLimit } from "./sync/deletion-limit.ts";
import { primaryOf } from "./sync/duplicates.ts";
import { Reader } from "./sync/reader.ts";
import { Reconciler } from "./sync/reconciler.ts";

/** All that runs for one term of leadership, and how its parts tell each other of changes. */
export class Leader {
  readonly #ended = new AbortController();
  /** Aborts once every write that had left is recorded. */
  readonly #drained = new AbortController();
  readonly #context: Context;
  readonly #recordWatch: RecordWatch;
  readonly #reconciler: Reconciler;
  readonly #publisher: Publisher;
  readonly #deletionLimit: DeletionLimit;
  readonly #sharding: Sharding | undefined;
  readonly #loader: RecordLoader;
  readonly #drift: DriftTimer;
  /** True once the first batch, which has all the objects, has reached the engine. */
  #hasLoaded = false;
  #balancing: Promise<void> | undefined;
  #fault: { readonly error: unknown } | undefined;

  /** With `replica`, it is one of several that divide the objects by account. */
  constructor(operator: Operator, secrets: SecretClient, stackId: string, stop: AbortSignal, replica?: Replica) {
    const { settings, host, kube, metrics } = operator;
    const signal = AbortSignal.any([stop, this.#ended.signal]);
    setMaxListeners(0, signal);
    const onFault = (error: unknown): void => this.#fail(error);

    const cache = new ObjectCache((now, before, latest) => this.#onObject(now, before, latest));
    const dependents = new Dependents((address) => {
      reader.invalidate(address);
      this.#reconciler.queue.add(address);
    });
    const watching = { kube, settings, dependents, signal };
    const [configWatcher, crossplaneWatcher] = [new ConfigWatcher(watching), new CrossplaneWatcher(watching)];
    const credentials = new Credentials(dependents, (key) => engine.renewCredentials(key, () => accounts.reload(key)));
    const workspaces: WorkspaceHost | undefined = settings.workspaces && {
      ...settings.workspaces,
      ...keptStates(secrets),
      sandboxed: false,
      signal,
      secret: (ref) => configWatcher.secret(ref, dependents.isRead(destroyKeyOf(ref))),
    };
    const { runtime, accounts, providers } = host.open(
      (key) => credentials.find(key),
      workspaces,
      signal,
      replica?.term.check,
    );
    runtime.rateLimiters.onCall = (api, failure) => metrics.noteCall(api, failure);

    const store = new ClusterStore(secrets, stackId, new RecordCache(settings.uncompressedRecords));
    store.onWrite = (address, error) => {
      if (error instanceof Conflict) this.#reconciler.loadAgain(address);
      else this.#publisher.noteFault(address, "storeFault", error?.message);
    };
    const shard = new ShardRecords(store, runtime.kinds, (address) => {
      this.#sharding?.remote.noteRecords(address);
      this.#reconciler.noteRecordWrite(this.#context.objectAt(address));
      this.#publisher.request(this.#context.objectAt(address));
    });
    const earlierDependencies = (address: Address): readonly Address[] =>
      shard.state.get(address)?.dependsOn ?? this.#sharding?.remote.dependenciesOf(address) ?? [];
    const reader = new Reader({ settings, dependents, configWatcher, crossplaneWatcher, shard, earlierDependencies });
    const policy = watchPolicy(runtime, {
      poll: settings.poll,
      spread: true,
      multiTenant: true,
      partition: replica && partitionOf(() => this.#sharding),
      consentOf: (job) => this.#deletionLimit.consentOf(job),
      onEvent: (event) => this.#onEvent(event),
      onConnection: (address, found, chosen) => {
        const secret = secretContentOf(found, chosen);
        // Where the keys are chosen, an empty Secret takes the place of values that have gone.
        if (chosen || Object.keys(secret.data).length > 0) this.#publisher.publishSecret(address, secret);
      },
      onFault,
    });
    const engine: Engine = new Engine(runtime, shard.state, policy);

    this.#context = {
      ...operator,
      runtime,
      accounts,
      providers,
      engine,
      secrets,
      shard,
      cache,
      configWatcher,
      dependents,
      reader,
      credentials,
      events: new EventRecorder(kube, settings.log),
      objectAt: (address) =>
        primaryOf(cache.at(objectAddressOf(address)), () => shard.state.get(objectAddressOf(address))),
      dispositionOf: (object) => this.#reconciler.dispositionOf(object),
    };
    store.rewritePolicy = rewritePolicyOf(this.#context);
    this.#loader = new RecordLoader(this.#context);
    this.#drift = new DriftTimer(operator);
    this.#deletionLimit = new DeletionLimit(this.#context);
    this.#publisher = new Publisher(this.#context);
    this.#recordWatch = new RecordWatch(this.#context, (address) => this.#reconciler.loadAgain(address));
    this.#reconciler = new Reconciler(this.#context, {
      onDisposition: (object) => {
        this.#sharding?.remote.noteRecords(object.address);
        this.#recordWatch.compare(object.address);
        this.#publisher.request(object);
        // What is stored as settled gets its outcome when it is admitted, with no event.
        void engine.admitted().then(() => this.#publisher.request(object));
      },
      onBatchEnd: () => {
        if (!this.#hasLoaded && !signal.aborted) settings.log("info", "loaded", { objects: cache.all().length });
        // Accounts are taken only once the objects of the other replicas are known.
        this.#balancing ??= this.#sharding?.run(this.#drained.signal).catch(onFault);
        this.#hasLoaded = true;
      },
      onFault,
    });
    this.#sharding = replica && this.#openSharding(replica);
    this.#context.sharding = this.#sharding;
  }

  /** Ends once it has been stopped, and every write that had left is recorded or can no longer be. */
  async run(): Promise<void> {
    const { kube, settings, runtime, accounts, providers, engine, cache, configWatcher, events } = this.#context;
    const { clock, kinds, signal } = runtime;
    await Promise.all([
      clock.hold(kinds.load(settings.served.managed.flatMap(({ dialects }) => dialects.map(({ target }) => target)))),
      cache.follow(kube, settings, signal),
      configWatcher.follow(),
      this.#recordWatch.follow(),
    ]);
    // A sharded replica loads the records of each account when it acquires it.
    const loading = this.#sharding ? undefined : this.#loader.load(new Set(cache.all().map(({ address }) => address)));
    const loops = [
      Promise.resolve(loading).then(() => this.#reconciler.queue.run()),
      ...[this.#publisher, events, this.#recordWatch].map(({ queue }) => queue.run(signal, true)),
      reportStalls(this.#context, (address, message) => this.#publisher.noteFault(address, "stall", message)),
    ];
    await Promise.all(loops.map((loop) => loop.catch((error: unknown) => this.#fail(error))));
    await engine.stop().finally(() => providers?.close());
    this.#drained.abort("stopped");
    await this.#balancing;
    accounts.close();
    if (this.#fault) throw this.#fault.error;
  }

  whyNotReady(): string | undefined {
    const refusal = this.#context.cache.refusal() ?? this.#loader.failure() ?? this.#sharding?.whyNotReady();
    return refusal ?? (this.#hasLoaded ? this.health().whyNotReady : "It is reading the objects.");
  }

  health(): Health {
    const { settings, engine, cache } = this.#context;
    return healthOf(
      [
        [engine.backlog(), (address) => `The check of ${address}`],
        [this.#reconciler.queue.backlog(), () => "The sync of the cluster's objects"],
        [this.#publisher.queue.backlog(), (uid) => `The status update of ${cache.get(uid)?.address ?? uid}`],
      ],
      stallLimitOf(settings),
    );
  }

  stats(): LeaderStats {
    const lags = [this.#reconciler.queue, this.#publisher.queue].map((queue) => queue.backlog().lag);
    return statsOf(this.#context, this.#sharding, Math.max(...lags, this.#loader.failingFor()));
  }

  #openSharding(replica: Replica): Sharding {
    const [{ cache, shard }, reconciler, publisher] = [this.#context, this.#reconciler, this.#publisher];
    const sharding = new Sharding(this.#context, replica, {
      loadRecords: (addresses) => this.#loader.load(addresses),
      stop: (address) => {
        this.#drift.forget(address);
        reconciler.stop(address);
      },
      requeue: (address, afresh) => (afresh ? reconciler.loadAgain(address) : reconciler.queue.add(address)),
      wake: (address) => reconciler.wake(address),
      publish: (address) => {
        for (const object of cache.at(address)) publisher.request(object);
      },
      isPublishing: (address) => cache.at(address).some((object) => publisher.isBusy(object)),
      onFault: (error) => this.#fail(error),
    });
    shard.store.guard = (address, record, write) => sharding.handover.guard(address, record, write);
    return sharding;
  }

  #onObject(now: ManagedObject | undefined, before: ManagedObject | undefined, latest?: KubeObject): void {
    const [{ metrics }, sharding, object] = [this.#context, this.#sharding, now ?? before];
    if (!object) return;
    metrics.noteChange(now, before, sharding?.counts(object));
    if (!now) announceIfLeftBehind(this.#context, object);
    if (now?.digest !== before?.digest) this.#drift.forget(object.address);
    this.#reconciler.noteChange(now, before);
    sharding?.noteChange(now, before, latest);
    this.#publisher.request(object);
  }

  #onEvent(event: RunEvent): void {
    const [{ address }, { host, shard, events, objectAt }] = [event, this.#context];
    const [object, record] = [objectAt(address), shard.state.get(address)];
    host.onEvent(event);
    if (!object) return;
    events.noteRunEvent(object, event, record);
    this.#drift.noteRunEvent(object, event, record);
    if (event.type === "outcome") {
      this.#reconciler.noteOutcome(address);
      this.#publisher.noteOutcome(object, event.outcome);
    } else if (event.type === "wrote" && event.effect === "delete" && event.write.error === undefined)
      this.#deletionLimit.noteDeletion(object);
  }

  #fail(error: unknown): void {
    this.#fault ??= { error };
    this.#ended.abort("failed");
  }
}
