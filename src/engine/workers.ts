import type { Address } from "../model/address.ts";
import { MINUTE } from "../model/clock.ts";
import { sameJson } from "../model/json.ts";
import type { Outcome } from "../model/outcome.ts";
import type { ResourceRecord } from "../model/record.ts";
import type { Resource } from "../model/resource.ts";
import { hasConcealed } from "../model/sensitive.ts";
import { StoreError } from "../model/store.ts";
import { type Attempt, newAttempt, nextRecordOf, type Restart } from "./attempt.ts";
import { Job } from "./graph/job.ts";
import { type Fault, outcomeOfFault } from "./graph/node.ts";
import type { RemoteResource } from "./graph/remote.ts";
import { declare } from "./lifecycle/declare.ts";
import { guardedResource } from "./lifecycle/deletion-guard.ts";
import { isBlameless } from "./pacing/backoff.ts";
import { ReadConcurrency } from "./pacing/read-concurrency.ts";
import { Scheduler } from "./pacing/scheduler.ts";
import { bindInputs, notePrepared, publish, publishRemote, readmitIfFreed } from "./propagation.ts";
import type { Pass } from "./reconcile/context.ts";
import { isReady, statusOf } from "./reconcile/status.ts";
import type { Run } from "./run.ts";

/** What is blocked may be freed by any other change. In a busy set, it is not read more often than this. */
const RECHECK_DELAY = MINUTE;

interface Entry extends Restart {
  outcome?: Outcome;
  fault?: Fault;
  attempt?: Attempt;
  isSuspended?: boolean;
  /** Whether a pass is due, and waits only for others to be read first. */
  hasPredecessors?: boolean;
  hasPolled?: boolean;
}

/** The reconcile loop: runs passes over the admitted resources as they become due. */
export class Workers {
  readonly scheduler: Scheduler;
  readonly #run: Run;
  readonly #reads: ReadConcurrency | undefined;
  readonly #entries = new Map<Address, Entry>();
  readonly #blocked = new Set<Address>();

  constructor(run: Run) {
    const { clock, parallel, adaptsReads, signal } = run.runtime;
    this.#run = run;
    this.#reads = adaptsReads ? new ReadConcurrency(clock, parallel) : undefined;
    this.scheduler = new Scheduler(
      clock,
      parallel,
      (key, isUrgent) => run.activity.track(key, this.#work(key, isUrgent)),
      this.#reads?.limit.bind(this.#reads),
    );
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
    const { state, graph, tracker, policy } = this.#run;
    const stored = state.get(address);
    const before = this.#entries.get(address);
    // A write that an earlier run sent may not show yet, and must still keep the others off.
    if (!before) tracker.lock(address, graph.locationOf(address), stored?.external?.sent?.exclusive);
    this.suspend(address);
    const entry: Entry = { hasPolled: before?.hasPolled, hasNewCredentials: before?.hasNewCredentials };
    this.#entries.set(address, entry);
    tracker.reset(address);
    const declaration = graph.nodeOf(address)?.declaration;
    const resource = declaration && guardedResource(declaration.resource, stored);
    const declared = resource && stored && declare(stored, resource);
    const isHandedOver = policy.partition?.isHandedOver(address);
    if ((maySkip || isHandedOver) && declared && this.#isStoredAsSettled(declared, resource)) {
      entry.outcome = { type: "settled" };
      tracker.update(address, { phase: "settled", ready: true });
      this.#schedulePoll(address, entry, resource, entry.outcome);
      return;
    }
    const isUnchanged =
      declared?.generation === stored?.generation &&
      declared?.retryPolicy.requestedAt === stored?.retryPolicy.requestedAt;
    this.#schedule(address, declared !== undefined && isUnchanged);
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
  }

  drop(address: Address): void {
    this.suspend(address);
    for (const kept of [this.#entries, this.#blocked]) kept.delete(address);
    this.#run.values.forget(address);
    this.#run.tracker.drop(address);
  }

  /** Takes another engine's word for a resource, in place of reading it. */
  mirror(address: Address, remote: RemoteResource): void {
    this.suspend(address);
    for (const kept of [this.#entries, this.#blocked]) kept.delete(address);
    for (const user of publishRemote(this.#run, address, remote)) this.#schedule(user);
  }

  /** For a resource whose relations have changed. One that has settled is left alone, unless it now has a fault. */
  reconsider(address: Address, hasClaimChanged: boolean): void {
    const { graph } = this.#run;
    const entry = this.#entries.get(address);
    if (!entry || entry.isSuspended) return;
    const { outcome, attempt, fault } = entry;
    const node = graph.nodeOf(address);
    if (node?.removing && outcome?.type === "settled") return;
    const hasFailed = outcome !== undefined && outcome.type !== "settled" && !attempt && !fault;
    if (hasClaimChanged || hasFailed || node?.removing || !sameJson(graph.faultOf(address), fault)) this.start(address);
    else if (!outcome || (outcome.type === "waiting" && outcome.on)) this.wake(address);
  }

  /** Reads a resource again, as routine work. */
  recheck(address: Address, delay = 0): void {
    this.#schedule(address, true, this.#run.runtime.clock.now() + delay);
  }

  recheckBlocked(): void {
    for (const address of this.#blocked) this.recheck(address, RECHECK_DELAY);
    this.#blocked.clear();
  }

  /** For a resource that may have been waiting for another. */
  wake(address: Address): void {
    const { attempt, outcome, fault, hasPredecessors } = this.#entries.get(address) ?? {};
    if (attempt || fault || hasPredecessors || !outcome) this.#schedule(address);
  }

  #isStoredAsSettled(declared: ResourceRecord, resource: Resource): boolean {
    const { state, graph } = this.#run;
    const { address, status, external } = declared;
    const isSettled = status.conditions.filter((condition) => condition.status === "True").length === 2;
    if (!isSettled || external?.sent || !state.has(declared) || graph.faultOf(address)) return false;
    // Other resources may need the values that are not stored.
    if (hasConcealed(status.atProvider)) return false;
    return isReady(new Job(graph, address, resource), declared);
  }

  /** A poll is routine, and so goes after new and changed work. */
  #schedule(address: Address, isPoll = false, at = this.#run.runtime.clock.now()): void {
    const entry = this.#entries.get(address);
    if (entry && !entry.isSuspended) this.scheduler.schedule(address, at, !isPoll);
  }

  #schedulePoll(address: Address, entry: Entry, resource: Resource | undefined, outcome: Outcome): void {
    const at = this.#run.policy.pollAt?.(resource, outcome, !entry.hasPolled);
    entry.hasPolled ||= at !== undefined;
    if (at !== undefined) this.#schedule(address, true, at);
  }

  /** Runs passes over one resource for as long as each sends a write. */
  async #work(address: Address, isUrgent: boolean): Promise<void> {
    const { runtime, state, graph, tracker, policy } = this.#run;
    const entry = this.#entries.get(address);
    while (entry && !runtime.signal.aborted) {
      const earlier = entry.attempt;
      const resource = bindInputs(this.#run, address);
      const startTick = tracker.now();
      entry.fault = graph.faultOf(address);
      if (entry.isSuspended || entry.fault) earlier?.caller.releaseReserved();
      if (entry.isSuspended) return;
      if (entry.fault) return this.#reportFault(address, entry, entry.fault, startTick);
      const stored = state.get(address);
      if (!resource && !stored) return this.#conclude(address, entry, undefined, { type: "settled" }, startTick);
      const initial = entry.attempt ? entry.attempt.initial : stored;
      const job = new Job(graph, address, resource && guardedResource(resource, initial));
      const predecessors = entry.attempt ? [] : this.#predecessorsOf(job);
      entry.hasPredecessors = predecessors.length > 0;
      if (entry.hasPredecessors) {
        if (entry.outcome?.type === "waiting") entry.outcome = undefined;
        return tracker.await(address, predecessors, startTick);
      }

      entry.attempt ??= newAttempt(this.#run, job, this.scheduler, this.#reads);
      const { attempt } = entry;
      const { caller, memory } = attempt;
      memory.startTick = startTick;
      // A manifest that is refused must not change the policies that protect what the record holds.
      const record = job.refusal && stored?.external ? stored : nextRecordOf(this.#run, job, entry);
      const healthy = Object.values(record.failures).every(isBlameless);
      caller.priority = { urgent: healthy && (memory.hasWork === true || isUrgent), healthy };
      const outcome = await policy.reconcile(this.#passOf(job, attempt), record).catch((error: unknown): Outcome => {
        if (!(error instanceof StoreError)) throw error;
        entry.hasReconciled = false;
        return { type: "blocked", problems: [{ cause: error.message }] };
      });
      readmitIfFreed(this.#run, job, stored);
      if (outcome || attempt.stop.signal.aborted) caller.releaseReserved();
      // The write that was under way may have taken a permit since.
      if (attempt.stop.signal.aborted) caller.finish();
      if (entry.attempt !== attempt) return;
      if (outcome) return this.#conclude(address, entry, job, outcome, startTick);
    }
  }

  async #reportFault(address: Address, entry: Entry, fault: Fault, startTick: number): Promise<void> {
    const { runtime, state, policy } = this.#run;
    const [stored, outcome] = [state.get(address), outcomeOfFault(fault)];
    // The record would otherwise go on saying Synced. A slow call ends by itself, and a failing store takes no write.
    if (stored && policy.storesFaults && ["location", "cycle", "dependency"].includes(fault.type)) {
      const status = statusOf(stored, undefined, outcome, runtime.clock.now());
      await state.save({ ...stored, status }).catch((error: unknown) => {
        if (!(error instanceof StoreError)) throw error;
      });
    }
    if (!entry.isSuspended) this.#conclude(address, entry, undefined, outcome, startTick);
  }

  /** Those that must be read before this job is. */
  #predecessorsOf(job: Job): Address[] {
    const { graph, tracker } = this.#run;
    const isNew = (address: Address): boolean => tracker.of(address).phase === "new";
    if (job.resource) return job.dependencies.filter(isNew);
    const parents = job.parents.filter((parent) => isNew(parent) || tracker.of(parent).phase === "working");
    return parents.concat(graph.claims.findUnnamed(job.removedType(), isNew) ?? []);
  }

  #passOf(job: Job, attempt: Attempt): Pass {
    const run = this.#run;
    return {
      ...run,
      ...attempt,
      job,
      emit: (event) => run.policy.onEvent?.(event),
      onPrepared: (spec) => notePrepared(run, job, spec),
      onObserved: (diff, ready) => {
        for (const user of publish(run, job, diff, ready)) this.#schedule(user);
      },
      onDeposed: (address) => {
        if (attempt.stop.signal.aborted) return;
        run.graph.patch(address, { removing: { location: job.location } });
        this.start(address);
      },
    };
  }

  /** `job` is undefined when no pass could be run. */
  #conclude(address: Address, entry: Entry, job: Job | undefined, outcome: Outcome, startTick: number): void {
    const { state, graph, tracker, policy } = this.#run;
    const { on, until } = outcome.type === "waiting" ? outcome : {};
    const next = outcome.type === "retry" ? policy.retryAt?.(outcome) : until;
    const final = next === undefined && outcome.type !== "waiting";
    entry.outcome = outcome;
    if (outcome.type !== "waiting" || !job) entry.attempt?.caller.finish();
    if (final || !job) entry.attempt = undefined;
    if (job && (on || outcome.type === "blocked")) this.#blocked.add(address);
    else this.#blocked.delete(address);

    const phase = final ? (outcome.type === "settled" ? "settled" : "stuck") : on ? "parked" : "working";
    // In a plan nothing is created, and a resource is planned only after those before it have been.
    if (policy.mode === "plan") tracker.update(address, final ? { phase } : {});
    else if (job && !final) tracker.update(address, { phase, failing: outcome.type === "retry" });
    else tracker.update(address, { phase, ready: job && isReady(job, state.get(address)), coming: false });

    if (job && next === undefined) this.#schedulePoll(address, entry, job.resource, outcome);
    else if (job) this.#schedule(address, outcome.type === "retry", next);
    if (on) tracker.await(address, on, startTick);
    if (policy.mode === "watch" && job?.resource && outcome.type === "settled") {
      graph.patchDeclaration(address, { isNew: false });
      graph.index(address);
    }
    policy.onEvent?.({ type: "outcome", address, outcome, final });
  }
}
