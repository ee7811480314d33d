import { setMaxListeners } from "node:events";
import type { Address } from "../model/address.ts";
import type { Outcome } from "../model/outcome.ts";
import type { ResourceRecord } from "../model/record.ts";
import { StoreError } from "../model/store.ts";
import { Activity } from "./activity.ts";
import type { RunEvent } from "./events.ts";
import { Peers } from "./graph/dependency-tracker.ts";
import type { Move } from "./graph/moves.ts";
import { Values } from "./graph/values.ts";
import { callerFor, type Job, retirementOf } from "./jobs.ts";
import { declare, declareRemoval, makeDue } from "./lifecycle/declare.ts";
import { isBlameless } from "./pacing/backoff.ts";
import { type Backlog, Scheduler } from "./pacing/scheduler.ts";
import { type Pass, runPass } from "./reconcile/pass.ts";
import { isReady } from "./reconcile/status.ts";
import type { Runtime } from "./runtime.ts";
import type { StateCache } from "./state-cache.ts";

/** What tells one front door's runs from another's. */
export interface Conduct {
  /** What the user has allowed this resource. */
  permissionsOf(job: Job): Pick<Pass, "adopt" | "readOnly" | "shown" | "consent" | "observed">;
  /** The record as the run first takes it up. */
  greet(record: ResourceRecord): ResourceRecord;
  /** When to go on with a resource that has failed. Undefined gives it up for now. */
  retryAt(outcome: Extract<Outcome, { type: "retry" }>): number | undefined;
  /** When to look again at a resource that has nothing to do, or can do nothing. */
  pollAt?(job: Job, outcome: Outcome): number | undefined;
  readonly onConnection?: Pass["onConnection"];
  onEvent(event: RunEvent): void;
}

/** The taker is written before the giver, so a kill in between loses nothing. */
export async function storeHandovers(ledger: StateCache, moves: readonly Move[]): Promise<void> {
  for (const { from, giver, taker } of moves) {
    await ledger.save(taker);
    await (giver ? ledger.save(giver) : ledger.remove(from));
  }
}

/** A job that the run has finished with. */
interface Rest {
  readonly outcome: Outcome;
  readonly dueAt: number | undefined;
}

/** The one reconcile loop: runs passes over its jobs until none is due any more, or it is stopped. */
export class Run {
  /** The last outcome of each job, in the order given. */
  readonly outcomes = new Map<Address, Outcome | undefined>();
  readonly activity = new Activity();
  readonly #runtime: Runtime;
  readonly #ledger: StateCache;
  readonly #conduct: Conduct;
  readonly #jobs = new Map<Address, Job>();
  readonly #values: Values;
  /** For each resource, those that take values from it. */
  readonly #consumers = new Map<Address, Set<Address>>();
  /** The jobs that are on their way to an outcome. */
  readonly #passes = new Map<Address, { readonly pass: Pass; readonly stop: AbortController }>();
  /** Those that must not run, with the times at which they were due. */
  readonly #suspended = new Map<Address, number | undefined>();
  readonly #greeted = new Set<Address>();
  readonly #polls = new Set<Address>();
  readonly #scheduler: Scheduler;
  readonly #peers: Peers;

  constructor(runtime: Runtime, ledger: StateCache, conduct: Conduct) {
    this.#values = new Values(ledger);
    this.#runtime = runtime;
    this.#ledger = ledger;
    this.#conduct = conduct;
    this.#scheduler = new Scheduler(runtime.clock, runtime.parallel, (address) =>
      this.activity.track(address, this.#work(address)),
    );
    this.#peers = new Peers(
      (address) => ledger.get(address),
      (address) => this.#wake(address),
    );
  }

  get jobs(): ReadonlyMap<Address, Job> {
    return this.#jobs;
  }

  /** Adds a job, or gives one its new relations for its next pass. It starts nothing. */
  put(job: Job): void {
    const { address, resource } = job;
    this.#jobs.set(address, job);
    this.outcomes.set(address, this.outcomes.get(address));
    this.#peers.add(job);
    for (const { from } of resource?.inputs ?? [])
      this.#consumers.set(from, (this.#consumers.get(from) ?? new Set()).add(address));
  }

  drop(address: Address): void {
    this.suspend(address);
    for (const { from } of this.#jobs.get(address)?.resource?.inputs ?? []) this.#consumers.get(from)?.delete(address);
    for (const kept of [this.#jobs, this.outcomes, this.#suspended, this.#greeted, this.#polls]) kept.delete(address);
    this.#values.forget(address);
    this.#peers.drop(address);
  }

  /** Takes a job up now. It is urgent if it is new or has changed. */
  start(job: Job): void {
    const stored = this.#ledger.get(job.address);
    const declared = job.resource && stored && declare(stored, job.resource);
    const unchanged =
      declared !== undefined &&
      declared.generation === stored?.generation &&
      declared.retryPolicy.requestedAt === stored.retryPolicy.requestedAt;
    this.#schedule(job.address, this.#runtime.clock.now(), unchanged);
  }

  /** The same, as if the run had never seen it. */
  restart(job: Job): void {
    const { address } = job;
    this.suspend(address);
    this.#suspended.delete(address);
    this.#greeted.delete(address);
    this.outcomes.set(address, undefined);
    this.#peers.reset(address);
    this.start(job);
  }

  /** Stops work on a job until it is restarted or resumed. A write that has left is still seen to its end. */
  suspend(address: Address): void {
    if (this.#suspended.has(address) || !this.#jobs.has(address)) return;
    this.#suspended.set(address, this.#scheduler.cancel(address));
    const running = this.#passes.get(address);
    if (!running) return;
    this.#passes.delete(address);
    this.outcomes.set(address, undefined);
    running.stop.abort("suspended");
    running.pass.caller.finish();
  }

  isSuspended(address: Address): boolean {
    return this.#suspended.has(address);
  }

  /** Takes a job for finished, with no look at it. */
  resume(job: Job, { outcome, dueAt }: Rest): void {
    const { address } = job;
    this.#suspended.delete(address);
    this.outcomes.set(address, outcome);
    this.#peers.noteOutcome(address, outcome, true, isReady(job, this.#ledger.get(address)));
    if (dueAt !== undefined) this.#schedule(address, dueAt, true);
  }

  restOf(address: Address): Rest | undefined {
    const outcome = this.outcomes.get(address);
    const dueAt = this.#suspended.get(address) ?? this.#scheduler.dueAt(address);
    return outcome && !this.#passes.has(address) ? { outcome, dueAt } : undefined;
  }

  /** Brings the next look at a job forward. */
  revisit(address: Address, at: number): void {
    this.#schedule(address, at, true);
  }

  backlog(): Backlog {
    return this.#scheduler.backlog();
  }

  async drain(endless = false): Promise<void> {
    const { signal } = this.#runtime;
    const stopAll = (): void => {
      for (const { stop } of this.#passes.values()) stop.abort(signal.reason);
    };
    signal.addEventListener("abort", stopAll);
    await this.#scheduler.run(signal, endless).finally(() => signal.removeEventListener("abort", stopAll));
  }

  /** Gives back what stopped or parked jobs still hold of the budgets. */
  close(): void {
    for (const { pass } of this.#passes.values()) pass.caller.finish();
  }

  #schedule(address: Address, at: number, poll: boolean): void {
    if (this.#suspended.has(address)) this.outcomes.set(address, undefined);
    if (this.#suspended.has(address) || !this.#jobs.has(address)) return;
    if (!poll) this.#polls.delete(address);
    else if (this.#scheduler.dueAt(address) === undefined) this.#polls.add(address);
    this.#scheduler.schedule(address, at, !poll);
  }

  #wake(address: Address): void {
    const waiting = this.#passes.has(address) || this.outcomes.get(address) === undefined;
    if (waiting) this.#schedule(address, this.#runtime.clock.now(), false);
  }

  async #work(address: Address): Promise<void> {
    const job = this.#jobs.get(address);
    if (!job) return;
    const predecessors = this.#passes.has(address) ? [] : this.#peers.predecessorsOf(job);
    if (predecessors.length > 0) return this.#peers.await(address, predecessors, this.#peers.now());

    const running = this.#passes.get(address) ?? this.#newPass(job);
    this.#passes.set(address, running);
    const outcome = await this.#advance(running.pass);
    if (this.#passes.get(address) !== running) running.pass.caller.finish();
    else if (outcome) this.#conclude(running.pass, outcome);
  }

  /** Runs passes for as long as each sends a step. */
  async #advance(pass: Pass): Promise<Outcome | undefined> {
    const { runtime, caller, scratch } = pass;
    try {
      while (!runtime.signal.aborted) {
        const job = this.#jobs.get(pass.job.address) ?? pass.job;
        job.resource &&= this.#values.bind(job.resource);
        const record = this.#recordOf(job);
        if (!record) return { type: "settled" };
        const healthy = Object.values(record.failures).every(isBlameless);
        const urgent = healthy && (scratch.hasWork === true || !this.#polls.has(job.address));
        caller.priority = { urgent, healthy };
        const outcome = await runPass({ ...pass, job }, record);
        if (outcome) return outcome;
      }
      return undefined;
    } catch (error) {
      if (!(error instanceof StoreError)) throw error;
      this.#greeted.delete(pass.job.address);
      return { type: "blocked", problems: [{ cause: error.message }] };
    } finally {
      caller.giveBack();
    }
  }

  #conclude({ job: first, caller, scratch }: Pass, outcome: Outcome): void {
    const { address } = first;
    const job = this.#jobs.get(address) ?? first;
    this.outcomes.set(address, outcome);
    const next =
      outcome.type === "waiting"
        ? outcome.until
        : outcome.type === "retry"
          ? this.#conduct.retryAt(outcome)
          : undefined;
    const final = next === undefined && outcome.type !== "waiting";
    if (outcome.type !== "waiting") caller.finish();
    if (final) this.#passes.delete(address);
    this.#peers.noteOutcome(address, outcome, final, isReady(job, this.#ledger.get(address)));
    const at = next ?? this.#conduct.pollAt?.(job, outcome);
    if (at !== undefined) this.#schedule(address, at, next === undefined || outcome.type === "retry");
    if (outcome.type === "waiting" && outcome.on) this.#peers.await(address, outcome.on, scratch.lookedAt);
    this.#conduct.onEvent({ type: "outcome", address, outcome, final });
  }

  #recordOf({ address, resource, refusal, location, successor }: Job): ResourceRecord | undefined {
    const stored = this.#ledger.get(address);
    // A manifest that is refused must not change the policies that protect what the record holds.
    if (refusal && stored?.external) return stored;
    const replacement = successor === undefined ? undefined : this.#jobs.get(successor)?.resource;
    const record = resource ? declare(stored, resource) : stored && declareRemoval(stored, replacement?.retryPolicy);
    if (!record || this.#greeted.has(address)) return record;
    this.#greeted.add(address);
    const { principal = record.principal } = location ?? {};
    const isNewcomer = record.principal !== undefined && principal !== record.principal;
    return this.#conduct.greet({ ...(isNewcomer ? makeDue(record, this.#runtime.clock.now()) : record), principal });
  }

  #newPass(job: Job): { readonly pass: Pass; readonly stop: AbortController } {
    const { address } = job;
    const stop = new AbortController();
    // One observation may make many reads at once.
    setMaxListeners(0, stop.signal);
    const runtime = { ...this.#runtime, signal: stop.signal };
    const away = <T>(work: Promise<T>): Promise<T> => this.#scheduler.idle(this.activity.long(address, work));
    const pass: Pass = {
      runtime,
      ledger: this.#ledger,
      peers: this.#peers,
      caller: callerFor(runtime, job, this.#scheduler, away),
      job,
      ...this.#conduct.permissionsOf(job),
      scratch: { lookedAt: 0 },
      values: this.#values,
      emit: this.#conduct.onEvent,
      onConnection: this.#conduct.onConnection,
      onNewValues: () => this.#wakeConsumers(address),
      onRetired: (retired) => {
        const removal = retirementOf(this.#jobs.get(address) ?? job, retired);
        this.put(removal);
        this.restart(removal);
      },
    };
    return { pass, stop };
  }

  #wakeConsumers(source: Address): void {
    for (const address of this.#consumers.get(source) ?? []) {
      const resource = this.#jobs.get(address)?.resource;
      if (!resource || this.#values.bind(resource) === resource) continue;
      this.#peers.reopen(address);
      this.#schedule(address, this.#runtime.clock.now(), false);
    }
  }
}
