import { setMaxListeners } from "node:events";
import type { Address } from "../model/address.ts";
import { MINUTE } from "../model/clock.ts";
import { sameJson } from "../model/json.ts";
import { wasSeen } from "../model/lifecycle.ts";
import type { Outcome } from "../model/outcome.ts";
import type { ResourceRecord } from "../model/record.ts";
import type { Resource } from "../model/resource.ts";
import { StoreError } from "../model/store.ts";
import { Activity } from "./activity.ts";
import { scopeOf, typeKeyOf } from "./graph/claims.ts";
import { DependencyTracker } from "./graph/dependency-tracker.ts";
import type { Job } from "./graph/job.ts";
import { type Declaration, type Fault, outcomeOfFault } from "./graph/node.ts";
import type { ResourceGraph } from "./graph/resource-graph.ts";
import { Values } from "./graph/values.ts";
import { declare, declareRemoval, makeDue, resetBackoff } from "./lifecycle/declare.ts";
import { guardedResource } from "./lifecycle/deletion-guard.ts";
import { isBlameless } from "./pacing/backoff.ts";
import { RateLimitedCaller } from "./pacing/caller.ts";
import { Scheduler } from "./pacing/scheduler.ts";
import type { Pass, PassEvent } from "./reconcile/context.ts";
import { isReady } from "./reconcile/status.ts";
import type { RunPolicy } from "./run-policy.ts";
import type { Runtime } from "./runtime.ts";
import type { StateCache } from "./state-cache.ts";

/** What is blocked may be freed by any other change. In a busy set, it is not read more often than this. */
const SECOND_LOOK = MINUTE;

/** The passes that lead one resource to its next final outcome. */
interface Attempt extends Pick<Pass, "runtime" | "caller" | "authorization" | "memory"> {
  readonly stop: AbortController;
  /** The record when the attempt began. Its deletion guard holds throughout. */
  readonly initial: ResourceRecord | undefined;
}

interface Entry {
  outcome?: Outcome;
  fault?: Fault;
  attempt?: Attempt;
  isSuspended?: boolean;
  hasReconciled?: boolean;
  /** Whether its next pass is routine, and so goes after new and changed work. */
  isPoll?: boolean;
  hasPolled?: boolean;
  hasNewCredentials?: boolean;
}

export interface Parts {
  readonly runtime: Runtime;
  readonly state: StateCache;
  readonly graph: ResourceGraph;
  readonly policy: RunPolicy;
  /** Stops a resource, and admits it again in the next batch. */
  readmit(address: Address): void;
}

/** The reconcile loop: runs passes over the admitted resources as they become due. */
export class Workers {
  readonly activity = new Activity();
  readonly values: Values;
  readonly scheduler: Scheduler;
  readonly #parts: Parts;
  readonly #entries = new Map<Address, Entry>();
  readonly #tracker = new DependencyTracker((address) => this.#wake(address));
  readonly #blocked = new Set<Address>();

  constructor(parts: Parts) {
    const { clock, parallel, signal } = parts.runtime;
    this.#parts = parts;
    this.values = new Values(parts.state);
    this.scheduler = new Scheduler(clock, parallel, (address) => this.activity.track(address, this.#work(address)));
    signal.addEventListener("abort", () => {
      for (const { attempt } of this.#entries.values()) attempt?.stop.abort(signal.reason);
    });
  }

  /** In the order in which they were first started. */
  addresses(): Address[] {
    return [...this.#entries.keys()];
  }

  /** Its last outcome, and the fault that it stands for, if any. */
  resultOf(address: Address): Pick<Entry, "outcome" | "fault"> {
    return this.#entries.get(address) ?? {};
  }

  /** Takes a resource up as if it had never been seen. With `maySkip`, one that is stored as settled waits for a poll. */
  start(address: Address, maySkip = false): void {
    const { runtime, state, graph } = this.#parts;
    const [{ declaration, removing } = {}, stored] = [graph.nodeOf(address), state.get(address)];
    // A write that an earlier run sent may not show yet, and must still keep the others off.
    if (!this.#entries.has(address))
      this.#tracker.lock(address, (declaration ?? removing)?.location, stored?.external?.sent?.exclusive);
    this.suspend(address);
    const { hasPolled, hasNewCredentials } = this.#entries.get(address) ?? {};
    const entry: Entry = { hasPolled, hasNewCredentials };
    this.#entries.set(address, entry);
    this.#tracker.reset(address);
    const resource = declaration && guardedResource(declaration.resource, stored);
    const declared = resource && stored && declare(stored, resource);
    if (maySkip && declared && this.#isStoredAsSettled(declared, resource)) {
      entry.outcome = { type: "settled" };
      this.#tracker.update(address, { phase: "settled", ready: true });
      this.#schedule(address, this.#pollAt(entry, resource, entry.outcome), true);
      return;
    }
    const isUnchanged =
      declared &&
      declared.generation === stored.generation &&
      declared.retryPolicy.requestedAt === stored.retryPolicy.requestedAt;
    this.#schedule(address, runtime.clock.now(), isUnchanged ?? false);
  }

  /** Stops work on a resource until it is started again. A write that has left is still seen to its end. */
  suspend(address: Address, hasNewCredentials = false): void {
    const entry = this.#entries.get(address);
    if (!entry) return;
    const { attempt } = entry;
    Object.assign(entry, { isSuspended: true, attempt: undefined, outcome: undefined });
    entry.hasNewCredentials ||= hasNewCredentials;
    this.scheduler.cancel(address);
    attempt?.stop.abort("suspended");
    attempt?.caller.finish();
  }

  drop(address: Address): void {
    this.suspend(address);
    for (const kept of [this.#entries, this.#blocked]) kept.delete(address);
    this.values.forget(address);
    this.#tracker.drop(address);
  }

  /** For a resource whose relations have changed. One that has settled is left alone, unless it now has a fault. */
  reconsider(address: Address, hasClaimChanged: boolean): void {
    const [{ graph }, entry] = [this.#parts, this.#entries.get(address)];
    if (!entry || entry.isSuspended) return;
    const { outcome, attempt, fault } = entry;
    const node = graph.nodeOf(address);
    if (node?.removing && outcome?.type === "settled") return;
    const hasFailed = outcome !== undefined && outcome.type !== "settled" && !attempt && !fault;
    if (hasClaimChanged || hasFailed || node?.removing || !sameJson(graph.faultOf(address), fault)) this.start(address);
    else if (!outcome || (outcome.type === "waiting" && outcome.on)) this.#wake(address);
  }

  /** Reads a resource again, as routine work. */
  recheck(address: Address, delay = 0): void {
    this.#schedule(address, this.#parts.runtime.clock.now() + delay, true);
  }

  recheckBlocked(): void {
    for (const address of this.#blocked) this.recheck(address, SECOND_LOOK);
    this.#blocked.clear();
  }

  /** Gives back what stopped or parked resources still hold of the rate limits. */
  close(): void {
    for (const { attempt } of this.#entries.values()) attempt?.caller.finish();
  }

  #isStoredAsSettled(declared: ResourceRecord, resource: Resource): boolean {
    const { address, status, external } = declared;
    const isSettled =
      status.conditions.filter((condition) => condition.status === "True").length === 2 && !external?.sent;
    const job = isSettled && this.#parts.state.has(declared) && this.#jobOf(address, resource);
    return Boolean(job && !job.refusal && !this.#parts.graph.faultOf(address) && isReady(job, declared));
  }

  #schedule(address: Address, at: number | undefined, isPoll: boolean): void {
    const entry = this.#entries.get(address);
    if (!entry || entry.isSuspended || at === undefined) return;
    if (!isPoll || this.scheduler.dueAt(address) === undefined) entry.isPoll = isPoll;
    this.scheduler.schedule(address, at, !isPoll);
  }

  #wake(address: Address): void {
    const { attempt, outcome, fault } = this.#entries.get(address) ?? {};
    if (attempt || fault || !outcome) this.#schedule(address, this.#parts.runtime.clock.now(), false);
  }

  #pollAt(entry: Entry, resource: Resource | undefined, outcome: Outcome): number | undefined {
    const at = this.#parts.policy.pollAt?.(resource, outcome, !entry.hasPolled);
    entry.hasPolled ||= at !== undefined;
    return at;
  }

  #jobOf(address: Address, resource: Resource | undefined): Job | undefined {
    const node = this.#parts.graph.nodeOf(address);
    return node && (resource || this.#parts.state.get(address)) ? this.#parts.graph.jobOf(node, resource) : undefined;
  }

  /** Runs passes over one resource for as long as each sends a write. */
  async #work(address: Address): Promise<void> {
    const { state, graph, policy } = this.#parts;
    const entry = this.#entries.get(address);
    while (entry && !this.#parts.runtime.signal.aborted) {
      const bound = this.#bind(address);
      if (entry.isSuspended) return;
      const [lookedAt, fault] = [this.#tracker.now(), graph.faultOf(address)];
      entry.fault = fault;
      if (fault) return this.#conclude(address, entry, undefined, outcomeOfFault(fault), lookedAt);
      const job = this.#jobOf(
        address,
        bound && guardedResource(bound, entry.attempt ? entry.attempt.initial : state.get(address)),
      );
      if (!job) return this.#conclude(address, entry, undefined, { type: "settled" }, lookedAt);
      const predecessors = entry.attempt ? [] : this.#predecessorsOf(job);
      if (predecessors.length > 0) {
        entry.outcome = entry.outcome?.type === "waiting" ? undefined : entry.outcome;
        return this.#tracker.await(address, predecessors, lookedAt);
      }

      const attempt = entry.attempt ?? this.#newAttempt(job);
      const { runtime, caller, authorization, memory } = attempt;
      entry.attempt = attempt;
      memory.lookedAt = lookedAt;
      const record = this.#recordOf(job, entry);
      const healthy = Object.values(record.failures).every(isBlameless);
      caller.priority = { urgent: healthy && (memory.hasWork === true || !entry.isPoll), healthy };
      const emit: Pass["emit"] = (event) => this.#onEvent(job, event, attempt);
      const pass = {
        runtime,
        state,
        tracker: this.#tracker,
        values: this.values,
        job,
        caller,
        authorization,
        memory,
        emit,
      };
      const outcome = await policy.reconcile(pass, record).catch((error: unknown): Outcome => {
        if (!(error instanceof StoreError)) throw error;
        entry.hasReconciled = false;
        return { type: "blocked", problems: [{ cause: error.message }] };
      });
      if (outcome || runtime.signal.aborted) caller.releaseReserved();
      if (entry.attempt !== attempt) return caller.finish();
      if (outcome) return this.#conclude(address, entry, job, outcome, lookedAt);
    }
  }

  /** Those that must be read before this job is. */
  #predecessorsOf(job: Job): Address[] {
    const isNew = (address: Address): boolean => this.#tracker.of(address).phase === "new";
    if (job.resource) return job.dependencies.filter(isNew);
    const external = this.#parts.state.get(job.address)?.external;
    const unnamed = external && this.#parts.graph.claims.findUnnamed(job, external, isNew);
    return job.parents
      .filter((parent) => isNew(parent) || this.#tracker.of(parent).phase === "working")
      .concat(unnamed ?? []);
  }

  #conclude(address: Address, entry: Entry, job: Job | undefined, outcome: Outcome, lookedAt: number): void {
    const { state, graph, policy } = this.#parts;
    const on = outcome.type === "waiting" ? outcome.on : undefined;
    const next =
      outcome.type === "waiting" ? outcome.until : outcome.type === "retry" ? policy.retryAt?.(outcome) : undefined;
    const final = next === undefined && outcome.type !== "waiting";
    entry.outcome = outcome;
    if (outcome.type !== "waiting" || !job) entry.attempt?.caller.finish();
    if (final || !job) entry.attempt = undefined;
    if (job && (on || outcome.type === "blocked")) this.#blocked.add(address);
    else this.#blocked.delete(address);

    const phase = final ? (outcome.type === "settled" ? "settled" : "stuck") : on ? "parked" : "working";
    // In a plan nothing is created, and a resource is planned only after those before it have been.
    if (policy.mode === "plan") this.#tracker.update(address, final ? { phase } : {});
    else if (final || !job)
      this.#tracker.update(address, { phase, ready: job && isReady(job, state.get(address)), coming: false });
    else this.#tracker.update(address, { phase, failing: outcome.type === "retry" });

    if (job)
      this.#schedule(
        address,
        next ?? this.#pollAt(entry, job.resource, outcome),
        next === undefined || outcome.type === "retry",
      );
    if (on) this.#tracker.await(address, on, lookedAt);
    if (policy.mode === "watch" && job?.resource && outcome.type === "settled") {
      this.#patch(address, { isNew: false });
      graph.index(address);
    }
    policy.onEvent?.({ type: "outcome", address, outcome, final });
  }

  #recordOf({ address, resource, refusal, location, successor }: Job, entry: Entry): ResourceRecord {
    const { runtime, state, graph, policy } = this.#parts;
    const stored = state.get(address);
    // A manifest that is refused must not change the policies that protect what the record holds.
    if (refusal && stored?.external) return stored;
    const replacement = graph.nodeOf(successor ?? "")?.declaration?.resource;
    let record = resource ? declare(stored, resource) : stored && declareRemoval(stored, replacement?.retryPolicy);
    if (!record) throw new Error(`${address} has neither a manifest nor a record`);
    if (entry.hasReconciled) return record;

    const [{ desired } = {}, { principal = record.principal } = {}] = [graph.nodeOf(address), location];
    const withTerms = { ...record, ...(desired?.type === "absent" && desired.removal.terms) };
    if (!sameJson(withTerms, record)) record = resetBackoff(withTerms);
    if (entry.hasNewCredentials || (record.principal ?? principal) !== principal)
      record = makeDue(record, runtime.clock.now());
    Object.assign(entry, { hasReconciled: true, hasNewCredentials: false });
    return policy.onFirstReconcile?.({ ...record, principal }) ?? { ...record, principal };
  }

  #newAttempt(job: Job): Attempt {
    const [{ address, location }, { runtime, state, policy }, { scheduler }] = [job, this.#parts, this];
    const stop = new AbortController();
    // One observation may make many reads at once.
    setMaxListeners(0, stop.signal);
    const caller = new RateLimitedCaller({
      rateLimiters: runtime.rateLimiters,
      signal: stop.signal,
      scope: location ? scopeOf(location) : "",
      idle: (waiting) => scheduler.idle(waiting),
      away: (work) => scheduler.idle(this.activity.long(address, work)),
      untimed: (waiting) => scheduler.untimed(address, waiting),
    });
    const [authorization, initial] = [policy.authorizationOf(job), state.get(address)];
    return {
      runtime: { ...runtime, signal: stop.signal },
      caller,
      authorization,
      memory: { lookedAt: 0 },
      stop,
      initial,
    };
  }

  #onEvent(job: Job, event: Parameters<Pass["emit"]>[0], { stop }: Attempt): void {
    const { graph, policy, readmit } = this.#parts;
    const { address, kind, location } = job;
    if (event.type === "observed") this.#onObserved(job, event);
    else if (event.type === "prepared") {
      const unprepared = location ? graph.notePrepared(typeKeyOf(kind, kind.identify(event.spec), location)) : [];
      if (policy.mode !== "watch")
        for (const other of unprepared) this.#patch(other, { isPrepared: true, isLate: true });
      // This resource stops too, since one of them may turn out to name it.
      else if (unprepared.length > 0) for (const other of [address, ...unprepared]) readmit(other);
    } else if (event.type !== "deposed") policy.onEvent?.(event);
    else if (!stop.signal.aborted) {
      graph.patch(event.address, { removing: { location } });
      this.start(event.address);
    }
  }

  #onObserved({ address, resource }: Job, { diff, ready }: Extract<PassEvent, { type: "observed" }>): void {
    const { graph, policy } = this.#parts;
    const { action, observation, external, disowned, foreign, pendingName } = diff;
    const isPlan = policy.mode === "plan";
    if (!resource) {
      this.#tracker.update(address, { disowned, foreign: foreign && !isPlan, pendingName });
      return;
    }
    const found = observation?.state === "present" ? observation : undefined;
    // A request that is changing an existing resource says nothing new about it.
    const isNews = observation && !(observation.state === "pending" && wasSeen(external?.lifecycle));
    const outputs = found?.readiness !== "Deleting" && action !== "replace" ? found?.atProvider : undefined;
    if (isPlan) this.values.expectChange(address, diff.changing ?? []);
    if (isNews && this.values.learn(address, outputs)) {
      const vertex = graph.declared.get(address);
      for (const consumer of vertex ? graph.declared.usersOf(vertex) : []) this.#onNewInputs(consumer.address);
    }
    const coming = action === "create" || action === "replace" || found?.readiness === "Creating";
    // A resource that is about to be replaced is nothing to build on, however healthy.
    this.#tracker.update(address, { ready: ready && !coming, coming, awaitedRemovals: undefined });
    if (found && !diff.unadopted) policy.onConnection?.(address, found);
  }

  #onNewInputs(address: Address): void {
    const before = this.#parts.graph.nodeOf(address)?.declaration?.resource;
    if (this.#bind(address) === before) return;
    if (["settled", "stuck"].includes(this.#tracker.of(address).phase))
      this.#tracker.update(address, { phase: "working" });
    this.#schedule(address, this.#parts.runtime.clock.now(), false);
  }

  /** The declared resource with its inputs as they now stand. A watch admits it again if that changes what it names. */
  #bind(address: Address): Resource | undefined {
    const { graph, policy, readmit } = this.#parts;
    const { declaration, fault } = graph.nodeOf(address) ?? {};
    if (!declaration || fault) return declaration?.resource;
    const { kind, resource: before, isLate } = declaration;
    const resource = this.values.bind(before);
    if (resource === before) return resource;
    const namesOf = ({ spec }: Resource): unknown => ({
      ...kind.identify(spec),
      alias: undefined,
      description: undefined,
    });
    const isRenamed = !sameJson(namesOf(before), namesOf(resource));
    if (policy.mode === "watch" && (isRenamed || !sameJson(before.links, resource.links))) readmit(address);
    else this.#patch(address, { resource, isLate: isLate || isRenamed });
    return resource;
  }

  #patch(address: Address, change: Partial<Declaration>): void {
    const { graph } = this.#parts;
    const declaration = graph.nodeOf(address)?.declaration;
    if (declaration) graph.patch(address, { declaration: { ...declaration, ...change } });
    graph.claims.update(address);
  }
}
