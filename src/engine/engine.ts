import { setMaxListeners } from "node:events";
import type { Address } from "../model/address.ts";
import { append } from "../model/collections.ts";
import { sameJson } from "../model/json.ts";
import { type Location, locationKey } from "../model/location.ts";
import type { Outcome } from "../model/outcome.ts";
import type { Resource } from "../model/resource.ts";
import { Admission, type AdmissionParts } from "./admission.ts";
import { Activity } from "./background.ts";
import type { RunEvent } from "./events.ts";
import { DependencyTracker, type Progress } from "./graph/dependency-tracker.ts";
import { Locator } from "./graph/locator.ts";
import type { Claimant, DesiredState, Fault, Removal } from "./graph/node.ts";
import type { RemoteResource } from "./graph/remote.ts";
import { ResourceGraph } from "./graph/resource-graph.ts";
import { Values } from "./graph/values.ts";
import { type Backlog, Scheduler } from "./pacing/scheduler.ts";
import type { Run, RunPolicy } from "./run.ts";
import type { Runtime } from "./runtime.ts";
import type { StateCache } from "./state-cache.ts";
import { Workers } from "./workers.ts";

/**
 * Reconciles the resources that it is given, one change at a time, for the commands, the library and the operator alike.
 * The calls made in one turn of the event loop are admitted as one batch, which is how a rename is seen as one.
 */
export class Engine {
  /** For reading only. */
  readonly graph: ResourceGraph;
  readonly locator: Locator;
  readonly #parts: AdmissionParts;
  readonly #workers: Workers;
  readonly #stop = new AbortController();
  readonly #desired = new Map<Address, DesiredState>();
  /** The next batch. */
  readonly #queued = new Set<Address>();
  readonly #awaited = new Map<Address, ((outcome: Outcome | undefined) => void)[]>();
  readonly #running: Promise<unknown> | undefined;
  #admitting: Promise<void> | undefined;
  /** Until the first batch has been admitted. */
  #isStrict: boolean;
  /** Until a batch has had a manifest in it. */
  #maySkip: boolean;

  constructor(outer: Runtime, state: StateCache, given: RunPolicy) {
    const runtime = { ...outer, signal: AbortSignal.any([outer.signal, this.#stop.signal]) };
    setMaxListeners(0, runtime.signal);
    this.graph = new ResourceGraph(runtime.kinds, state, given.multiTenant ?? false);
    this.locator = new Locator(runtime);
    this.#isStrict = given.strictStart ?? false;
    this.#maySkip = given.spread ?? false;
    const run: Run = {
      runtime,
      state,
      graph: this.graph,
      policy: { ...given, onEvent: (event) => this.#onEvent(event, given) },
      tracker: new DependencyTracker((address) => this.#workers.wake(address)),
      values: new Values(state, given.partition),
      activity: new Activity(),
      readmit: (address) => this.#enqueue(address),
    };
    const retries = new Scheduler(runtime.clock, 1, async (address) => {
      if (this.graph.nodeOf(address)?.fault) this.#enqueue(address);
    });
    this.#workers = new Workers(run);
    this.#parts = {
      ...run,
      workers: this.#workers,
      locator: this.locator,
      slowCalls: new Map(),
      isQueued: (address) => this.#queued.has(address),
      retryAt: (address, at) => retries.schedule(address, at),
    };
    for (const { address } of state.all()) this.#queued.add(address);
    state.subscribe((address, _isOwnWrite, before) => run.values.noteStored(address, before));
    state.subscribe((address, isOwnWrite) => (isOwnWrite ? this.graph.claims.update(address) : this.#change(address)));
    if (given.mode !== "watch") return;
    const loops = [this.#workers.scheduler, retries].map((scheduler) => scheduler.run(runtime.signal, true));
    this.#running = Promise.all(loops.map((loop) => loop.catch((error: unknown) => this.#fail(error))));
  }

  /** Makes AWS match this resource. Giving the same again does nothing. */
  upsert(resource: Resource): void {
    this.#desire(resource.address, { type: "present", resource });
  }

  /** Removes what the record at this address holds, as far as its policies allow, and then the record. */
  remove(address: Address, removal: Removal = {}): void {
    this.#desire(address, { type: "absent", removal });
  }

  /** For a manifest that exists and cannot be used. Work on it stops, and its record is neither moved nor removed. */
  hold(address: Address, claimant?: Claimant): void {
    this.#desire(address, { type: "held", claimant });
  }

  /** For a resource that another engine reconciles. Those here wait for it, and take its outputs, as it is reported. */
  mirror(address: Address, remote: RemoteResource, claimant?: Claimant): void {
    this.#desire(address, { type: "remote", dependsOn: remote.dependsOn, claimant });
    this.#workers.mirror(address, remote);
  }

  /** Stops managing an address. Its record stays. */
  release(address: Address): void {
    this.#desire(address, undefined);
  }

  /**
   * For credentials that have changed, or for all. Their users stop, `swap` is called once their calls have ended, and
   * they are located again, since the new credentials may lead to another account.
   */
  renewCredentials(providerConfig: string | undefined, swap: () => void): void {
    const addresses = new Set([...this.#desired.keys(), ...this.addresses(), ...this.#parts.slowCalls.keys()]);
    const users = [...addresses].filter((address) => {
      const desired = this.#desired.get(address);
      const given = desired?.type === "present" ? desired.resource : undefined;
      const configs = [given, this.graph.nodeOf(address)?.declaration?.resource, this.graph.recordOf(address)];
      return providerConfig === undefined || configs.some((one) => one?.providerConfig === providerConfig);
    });
    for (const address of users) {
      this.#workers.suspend(address, true);
      this.#change(address);
    }
    this.locator.renew(providerConfig, this.#parts.activity.quiet(users, true).then(swap));
  }

  /** Resolves once the changes so far have been admitted. With `strictStart`, a fault in the first batch rejects it. */
  admitted(): Promise<void> {
    this.#admitting ??= this.#admitQueued();
    return this.#admitting;
  }

  /** For `plan` and `apply`: runs until nothing is due any more, or the run is stopped. */
  async drain(): Promise<void> {
    await this.admitted();
    await this.#workers.scheduler.run(this.#parts.runtime.signal);
  }

  /** Returns once every write that has left is recorded. */
  async stop(): Promise<void> {
    this.#stop.abort("stopped");
    await Promise.allSettled([this.#running, this.#admitting]);
    for (const address of this.#awaited.keys()) this.#resolve(address, undefined);
  }

  /** Undefined until the resource, as it was last given, has come to one. */
  outcomeOf(address: Address): Outcome | undefined {
    return this.#workers.resultOf(address).outcome;
  }

  /** The next outcome after which nothing more is due at once. Undefined if there is nothing to do, or the engine stops. */
  async finalOutcomeOf(address: Address): Promise<Outcome | undefined> {
    await this.admitted();
    const outcome = this.outcomeOf(address);
    const { declaration, removing, fault } = this.graph.nodeOf(address) ?? {};
    const isFinal = outcome?.type === "settled" || outcome?.type === "blocked";
    if (isFinal || !(declaration || removing || fault) || this.#parts.runtime.signal.aborted) return outcome;
    return new Promise((resolve) => append(this.#awaited, address, resolve));
  }

  /** The reason for an outcome that is in no record, because the resource could not be reconciled at all. */
  faultOf(address: Address): Fault | undefined {
    return this.#workers.resultOf(address).fault;
  }

  /** What other resources go by when they wait for this one. */
  progressOf(address: Address): Progress {
    return this.#parts.tracker.of(address);
  }

  /** All that a call or a store write is under way for. With `onlyLong`, just those that wait for a child process. */
  busy(onlyLong = false): Address[] {
    return this.#parts.activity.addresses(onlyLong);
  }

  /** The resources and removals that it is working on, in the order in which they came. */
  addresses(): Address[] {
    return this.#workers.addresses();
  }

  locations(): Location[] {
    const all = this.addresses().flatMap((address) => this.graph.locationOf(address) ?? []);
    return [...new Map(all.map((location) => [locationKey(location), location])).values()];
  }

  recheck(address: Address): void {
    this.#workers.recheck(address);
  }

  isBusy(address: Address): boolean {
    return this.#withDeposed(address).some((one) => this.#parts.activity.isBusy(one));
  }

  /** Resolves when no call or store write is under way for this address or its deposed instances, but for a child process. */
  idle(address: Address): Promise<void> {
    return this.#parts.activity.quiet(this.#withDeposed(address), true);
  }

  backlog(): Backlog {
    return this.#workers.scheduler.backlog();
  }

  #withDeposed(address: Address): Address[] {
    return [address, ...this.graph.claims.deposedOf(address)];
  }

  #desire(address: Address, desired: DesiredState | undefined): void {
    if (sameJson(this.#desired.get(address), desired)) return;
    if (desired) this.#desired.set(address, desired);
    else this.#desired.delete(address);
    if (this.#parts.policy.mode === "watch") this.graph.noteQueued(address, desired);
    // Resources start in the order in which they were given.
    if (desired?.type === "present") this.#queued.delete(address);
    else this.#resolve(address, undefined);
    this.#change(address);
  }

  #change(address: Address): void {
    this.#parts.slowCalls.delete(address);
    this.#workers.recheckBlocked();
    this.#enqueue(address);
  }

  #enqueue(address: Address): void {
    for (const one of this.#withDeposed(address)) this.#workers.suspend(one);
    this.#queued.add(address);
    // A strict start's error is for the caller of `admitted`.
    this.admitted().catch(() => undefined);
  }

  async #admitQueued(): Promise<void> {
    const { runtime, policy } = this.#parts;
    await Promise.resolve();
    try {
      while (this.#queued.size > 0 && !runtime.signal.aborted) {
        const batch = new Map([...this.#queued].map((address) => [address, this.#desired.get(address)]));
        this.#queued.clear();
        await new Admission(this.#parts, this.#isStrict).run(batch, this.#maySkip);
        this.#isStrict = false;
        this.#maySkip &&= ![...batch.values()].some((desired) => desired?.type === "present");
      }
      this.#admitting = undefined;
      this.#isStrict = false;
    } catch (error) {
      if (this.#isStrict || policy.mode !== "watch") throw error;
      this.#fail(error);
    }
  }

  #onEvent(event: RunEvent, policy: RunPolicy): void {
    const { address } = event;
    if (event.type === "outcome" && event.final) {
      this.#resolve(address, event.outcome);
      // A removal that nobody asked for by name leaves the graph with the next batch.
      const isGone = !this.#desired.has(address) && !this.#parts.state.get(address);
      if (isGone && policy.mode === "watch") this.#queued.add(address);
    }
    policy.onEvent?.(event);
  }

  #resolve(address: Address, outcome: Outcome | undefined): void {
    for (const resolve of this.#awaited.get(address) ?? []) resolve(outcome);
    this.#awaited.delete(address);
  }

  #fail(error: unknown): void {
    this.#stop.abort("failed");
    this.#parts.policy.onFault?.(error);
  }
}
