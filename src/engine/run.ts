import type { Address } from "../model/address.ts";
import type { Outcome } from "../model/outcome.ts";
import type { ResourceRecord } from "../model/record.ts";
import { StoreError } from "../model/store.ts";
import { Activity } from "./activity.ts";
import { isBlameless } from "./backoff.ts";
import { declare, declareRemoval, hasten } from "./declare.ts";
import type { RunEvent } from "./events.ts";
import type { Handover } from "./handovers.ts";
import { type Assignment, type Job, retirementOf, spenderFor } from "./jobs.ts";
import type { Ledger } from "./ledger.ts";
import { type Pass, runPass } from "./pass.ts";
import { Peers } from "./peers.ts";
import type { Runtime } from "./runtime.ts";
import { Scheduler } from "./scheduler.ts";
import { isReady } from "./status.ts";
import type { Values } from "./values.ts";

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
  /** Work on a resource that an earlier run began, and that must end before this one looks at it. */
  unfinished?(address: Address): Promise<void> | undefined;
  onEvent(event: RunEvent): void;
}

/** The taker is written before the giver, so a kill in between loses nothing. */
export async function storeHandovers(ledger: Ledger, handovers: readonly Handover[]): Promise<void> {
  for (const { from, giver, taker } of handovers) {
    await ledger.save(taker);
    await (giver ? ledger.save(giver) : ledger.remove(from));
  }
}

/** The one reconcile loop: runs passes over a fixed set of jobs until none is due any more, or it is stopped. */
export class Run {
  /** The last outcome of each job, in the order given. */
  readonly outcomes: Map<Address, Outcome | undefined>;
  readonly #runtime: Runtime;
  readonly #ledger: Ledger;
  readonly #conduct: Conduct;
  readonly #jobs: Map<Address, Job>;
  readonly #values: Values;
  /** For each resource, those that take values from it. */
  readonly #consumers = new Map<Address, Set<Job>>();
  /** The jobs that are on their way to an outcome. */
  readonly #passes = new Map<Address, Pass>();
  readonly #greeted = new Set<Address>();
  readonly #polls = new Set<Address>();
  readonly #activity = new Activity();
  readonly #scheduler: Scheduler;
  readonly #peers: Peers;

  constructor(runtime: Runtime, ledger: Ledger, { jobs, values }: Assignment, conduct: Conduct) {
    this.#values = values;
    for (const job of jobs)
      for (const { from } of job.resource?.inputs ?? [])
        this.#consumers.set(from, (this.#consumers.get(from) ?? new Set()).add(job));
    this.#runtime = runtime;
    this.#ledger = ledger;
    this.#conduct = conduct;
    this.#jobs = new Map(jobs.map((job) => [job.address, job]));
    this.outcomes = new Map(jobs.map((job) => [job.address, undefined]));
    this.#scheduler = new Scheduler(runtime.clock, runtime.parallel, (address) =>
      this.#activity.track(address, this.#work(address)),
    );
    this.#peers = new Peers(
      jobs,
      (address) => ledger.get(address),
      (address) => this.#wake(address),
    );
  }

  /** Takes a job up now. It is urgent if it is new or has changed. */
  start(job: Job): void {
    const stored = this.#ledger.get(job.address);
    const declared = job.resource && stored && declare(stored, job.resource);
    const unchanged =
      declared !== undefined &&
      declared.generation === stored?.generation &&
      declared.pace.requestedAt === stored.pace.requestedAt;
    this.#schedule(job.address, this.#runtime.clock.now(), unchanged);
  }

  /** Carries over a job that an earlier run had finished with. */
  resume(job: Job, outcome: Outcome, dueAt: number | undefined): void {
    const { address } = job;
    this.outcomes.set(address, outcome);
    this.#peers.noteOutcome(address, outcome, true, isReady(job, this.#ledger.get(address)));
    if (dueAt !== undefined) this.#schedule(address, dueAt, true);
  }

  /** What `resume` needs, for a job that this run has finished with. */
  restOf(address: Address): { readonly outcome: Outcome; readonly dueAt: number | undefined } | undefined {
    const outcome = this.outcomes.get(address);
    return outcome && !this.#passes.has(address) ? { outcome, dueAt: this.#scheduler.dueAt(address) } : undefined;
  }

  drain(): Promise<void> {
    return this.#scheduler.run(this.#runtime.signal);
  }

  /** For a run that has been stopped: waits for all but its long work, and returns that. */
  windDown(): Promise<ReadonlyMap<Address, Promise<void>>> {
    return this.#activity.allButLong();
  }

  /** Gives back what stopped or parked jobs still hold of the budgets. */
  close(): void {
    for (const { spender } of this.#passes.values()) spender.finish();
  }

  #schedule(address: Address, at: number, poll: boolean): void {
    if (poll) this.#polls.add(address);
    else this.#polls.delete(address);
    this.#scheduler.schedule(address, at, !poll);
  }

  #wake(address: Address): void {
    const waiting = this.#passes.has(address) || this.outcomes.get(address) === undefined;
    if (waiting) this.#schedule(address, this.#runtime.clock.now(), false);
  }

  async #work(address: Address): Promise<void> {
    const job = this.#jobs.get(address);
    if (!job) return;
    const unfinished = this.#conduct.unfinished?.(address);
    if (unfinished) await this.#away(address, unfinished);
    const predecessors = this.#passes.has(address) ? [] : this.#peers.predecessorsOf(job);
    if (predecessors.length > 0) return this.#peers.await(address, predecessors, this.#peers.now());

    const pass = this.#passes.get(address) ?? this.#newPass(job);
    this.#passes.set(address, pass);
    const outcome = await this.#advance(pass);
    if (outcome) this.#conclude(pass, outcome);
  }

  /** Runs passes for as long as each sends a step. */
  async #advance(pass: Pass): Promise<Outcome | undefined> {
    const { job, spender, scratch } = pass;
    try {
      while (!this.#runtime.signal.aborted) {
        job.resource &&= this.#values.bind(job.resource);
        const record = this.#recordOf(job);
        if (!record) return { type: "settled" };
        const healthy = Object.values(record.failures).every(isBlameless);
        const urgent = healthy && (scratch.hasWork === true || !this.#polls.has(job.address));
        spender.standing = { urgent, healthy };
        const outcome = await runPass(pass, record);
        if (outcome) return outcome;
      }
      return undefined;
    } catch (error) {
      if (!(error instanceof StoreError)) throw error;
      this.#greeted.delete(job.address);
      return { type: "blocked", problems: [{ cause: error.message }] };
    } finally {
      spender.giveBack();
    }
  }

  #conclude({ job, spender, scratch }: Pass, outcome: Outcome): void {
    const { address } = job;
    this.outcomes.set(address, outcome);
    const next =
      outcome.type === "waiting"
        ? outcome.until
        : outcome.type === "retry"
          ? this.#conduct.retryAt(outcome)
          : undefined;
    const final = next === undefined && outcome.type !== "waiting";
    if (outcome.type !== "waiting") spender.finish();
    if (final) this.#passes.delete(address);
    this.#peers.noteOutcome(address, outcome, final, isReady(job, this.#ledger.get(address)));
    const at = next ?? this.#conduct.pollAt?.(job, outcome);
    if (at !== undefined) this.#schedule(address, at, next === undefined || outcome.type === "retry");
    if (outcome.type === "waiting" && outcome.on) this.#peers.await(address, outcome.on, scratch.lookedAt);
    this.#conduct.onEvent({ type: "outcome", address, outcome, final });
  }

  #recordOf({ address, resource, refusal, place }: Job): ResourceRecord | undefined {
    const stored = this.#ledger.get(address);
    // A manifest that is refused must not change the policies that protect what the record holds.
    if (refusal && stored?.holding) return stored;
    const record = resource ? declare(stored, resource) : stored && declareRemoval(stored);
    if (!record || this.#greeted.has(address)) return record;
    this.#greeted.add(address);
    const { principal = record.principal } = place ?? {};
    const isNewcomer = record.principal !== undefined && principal !== record.principal;
    return this.#conduct.greet({ ...(isNewcomer ? hasten(record, this.#runtime.clock.now()) : record), principal });
  }

  #newPass(job: Job): Pass {
    return {
      runtime: this.#runtime,
      ledger: this.#ledger,
      peers: this.#peers,
      spender: spenderFor(this.#runtime, job, this.#scheduler, (work) => this.#away(job.address, work)),
      job,
      ...this.#conduct.permissionsOf(job),
      scratch: { lookedAt: 0 },
      values: this.#values,
      emit: this.#conduct.onEvent,
      onNewValues: () => this.#wakeConsumers(job.address),
      onRetired: (address) => this.#add(retirementOf(job, address)),
    };
  }

  #away<T>(address: Address, work: Promise<T>): Promise<T> {
    return this.#scheduler.idle(this.#activity.long(address, work));
  }

  #wakeConsumers(source: Address): void {
    for (const { address, resource } of this.#consumers.get(source) ?? []) {
      if (resource && this.#values.bind(resource) === resource) continue;
      this.#peers.reopen(address);
      this.#schedule(address, this.#runtime.clock.now(), false);
    }
  }

  #add(job: Job): void {
    this.#jobs.set(job.address, job);
    this.outcomes.set(job.address, undefined);
    this.#peers.add(job);
    this.start(job);
  }
}
