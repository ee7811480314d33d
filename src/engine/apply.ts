import type { Address } from "../model/address.ts";
import { MINUTE } from "../model/clock.ts";
import type { Observation } from "../model/kind.ts";
import type { Outcome } from "../model/outcome.ts";
import type { Place } from "../model/place.ts";
import type { ResourceRecord } from "../model/record.ts";
import type { Resource } from "../model/resource.ts";
import { type Store, StoreError } from "../model/store.ts";
import { PATIENCE } from "./backoff.ts";
import { declare, forgive, hasten } from "./declare.ts";
import type { RunEvent } from "./events.ts";
import type { Handover } from "./handovers.ts";
import { assignJobs, type Job, placesOf } from "./jobs.ts";
import { Ledger } from "./ledger.ts";
import { type Pass, runPass } from "./pass.ts";
import { Peers } from "./peers.ts";
import type { Runtime } from "./runtime.ts";
import { Scheduler } from "./scheduler.ts";
import { isReady } from "./status.ts";

/** A quota that ends sooner than this is sat out. */
const SHORT_QUOTA = 2 * MINUTE;

export interface ApplyRequest {
  readonly resources: readonly Resource[];
  /** Records with no manifest whose resources are to go. */
  readonly remove?: ReadonlySet<Address>;
  readonly adopt?: ReadonlySet<Address>;
  /** Consent to any loss of data. */
  readonly allowDestroy?: ReadonlySet<Address>;
  /** Consent to one exact loss each, as given at the prompt. */
  readonly approvals?: ReadonlyMap<Address, string>;
  /** Resources for which the user was shown no write, and which therefore get none. */
  readonly readOnly?: ReadonlySet<Address>;
  /** Lifts stored waits and stops. */
  readonly retryNow?: boolean;
  /** What a plan has just seen of resources that need no write, which spares reading them again. */
  readonly observed?: ReadonlyMap<Address, Observation>;
  /** Called once, before anything is read. */
  onStart?(jobs: { readonly count: number; readonly places: readonly Place[] }): void;
  onEvent?(event: RunEvent): void;
}

export interface ApplyResult {
  /** The last outcome of each job, in the order given. Undefined if the run was stopped before it had one. */
  readonly outcomes: ReadonlyMap<Address, Outcome | undefined>;
  readonly leftAlone: readonly Address[];
}

/** Works on every resource until each has settled, or has a reason not to that is not worth waiting out. */
export async function apply(runtime: Runtime, store: Store, request: ApplyRequest): Promise<ApplyResult> {
  const ledger = await Ledger.open(store);
  const assignment = await assignJobs(runtime, request.resources, ledger.all(), request.remove);
  request.onStart?.({ count: assignment.jobs.length, places: placesOf(assignment.jobs) });
  await storeHandovers(ledger, assignment.handovers);
  const outcomes = await new Run(runtime, ledger, request, assignment.jobs).finish();
  return { outcomes, leftAlone: assignment.leftAlone };
}

/** The taker is written before the giver, so a kill in between loses nothing. */
async function storeHandovers(ledger: Ledger, handovers: readonly Handover[]): Promise<void> {
  for (const { from, giver, taker } of handovers) {
    await ledger.save(taker);
    await (giver ? ledger.save(giver) : ledger.remove(from));
  }
}

class Run {
  readonly #runtime: Runtime;
  readonly #ledger: Ledger;
  readonly #request: ApplyRequest;
  readonly #jobs: ReadonlyMap<Address, Job>;
  readonly #passes = new Map<Address, Pass>();
  readonly #finished = new Set<Address>();
  readonly #written = new Set<Address>();
  readonly #outcomes: Map<Address, Outcome | undefined>;
  readonly #scheduler: Scheduler;
  readonly #peers: Peers;
  readonly #startedAt: number;
  #lastProgressAt: number;

  constructor(runtime: Runtime, ledger: Ledger, request: ApplyRequest, jobs: readonly Job[]) {
    this.#runtime = runtime;
    this.#ledger = ledger;
    this.#request = request;
    this.#jobs = new Map(jobs.map((job) => [job.address, job]));
    this.#outcomes = new Map(jobs.map((job) => [job.address, undefined]));
    this.#scheduler = new Scheduler(runtime.clock, runtime.parallel, (address) => this.#work(address));
    const wake = (address: Address): void => this.#scheduler.schedule(address, runtime.clock.now());
    this.#peers = new Peers(jobs, (address) => ledger.get(address), wake);
    this.#startedAt = runtime.clock.now();
    this.#lastProgressAt = this.#startedAt;
  }

  async finish(): Promise<ReadonlyMap<Address, Outcome | undefined>> {
    for (const address of this.#jobs.keys()) this.#scheduler.schedule(address, this.#startedAt);
    await this.#scheduler.run(this.#runtime.signal);
    this.#revisitParents();
    await this.#scheduler.run(this.#runtime.signal);
    return this.#outcomes;
  }

  /** A resource may have settled before its parts were written to. One more look makes its status say what they did. */
  #revisitParents(): void {
    const parts = [...this.#written].flatMap((address) => this.#jobs.get(address) ?? []);
    for (const address of new Set(parts.flatMap(({ parents }) => parents))) {
      const job = this.#jobs.get(address);
      if (!job?.resource || job.parents.length > 0 || this.#outcomes.get(address)?.type !== "settled") continue;
      this.#finished.delete(address);
      this.#passes.set(address, { ...this.#newPass(job), scratch: { announced: true, lookedAt: 0 } });
      this.#scheduler.schedule(address, this.#runtime.clock.now());
    }
  }

  async #work(address: Address): Promise<void> {
    const job = this.#jobs.get(address);
    if (!job || this.#finished.has(address)) return;
    const predecessors = this.#passes.has(address) ? [] : this.#peers.predecessorsOf(job);
    if (predecessors.length > 0) return this.#peers.await(address, predecessors, this.#peers.now());

    const outcome = await this.#advance(job);
    if (!outcome) return;
    this.#outcomes.set(address, outcome);
    if (outcome.type === "settled") this.#lastProgressAt = this.#runtime.clock.now();
    const next = this.#nextPassAt(outcome);
    const final = next === undefined && outcome.type !== "waiting";
    this.#peers.noteOutcome(address, outcome, final, isReady(this.#ledger.get(address)));
    if (next !== undefined) this.#scheduler.schedule(address, next);
    if (outcome.type === "waiting" && outcome.on)
      this.#peers.await(address, outcome.on, this.#passes.get(address)?.scratch.lookedAt ?? 0);
    if (final) {
      this.#passes.delete(address);
      this.#finished.add(address);
    }
    this.#request.onEvent?.({ type: "outcome", address, outcome, final });
  }

  /** Runs passes for as long as each sends a step. */
  async #advance(job: Job): Promise<Outcome | undefined> {
    let first = !this.#passes.has(job.address);
    const pass = this.#passes.get(job.address) ?? this.#newPass(job);
    this.#passes.set(job.address, pass);
    try {
      while (!this.#runtime.signal.aborted) {
        const record = this.#recordOf(job, first);
        const outcome = record ? await runPass(pass, record) : ({ type: "settled" } as const);
        if (outcome) return outcome;
        first = false;
      }
      return undefined;
    } catch (error) {
      if (!(error instanceof StoreError)) throw error;
      return { type: "blocked", problems: [{ cause: error.message }] };
    }
  }

  #recordOf({ address, resource, refusal }: Job, first: boolean): ResourceRecord | undefined {
    const stored = this.#ledger.get(address);
    // A manifest that is refused must not change the policies that protect what the record holds.
    if (refusal && stored?.holding) return stored;
    const record = resource && (first || !stored) ? declare(stored, resource) : stored;
    if (!record || !first) return record;
    return this.#request.retryNow ? forgive(record) : hasten(record, this.#runtime.clock.now());
  }

  #newPass(job: Job): Pass {
    const { adopt, allowDestroy, approvals, readOnly, observed, onEvent } = this.#request;
    const { address } = job;
    const digests = [approvals?.get(address), job.resource?.approve].filter((digest) => digest !== undefined);
    return {
      runtime: this.#runtime,
      ledger: this.#ledger,
      peers: this.#peers,
      job,
      adopt: adopt?.has(address) ?? false,
      readOnly: readOnly?.has(address) ?? false,
      consent: { blanket: allowDestroy?.has(address) ?? false, digests },
      scratch: { observed: observed?.get(address), lookedAt: 0 },
      emit: (event) => {
        if (event.type === "wrote" && event.write.error === undefined) {
          this.#lastProgressAt = this.#runtime.clock.now();
          this.#written.add(address);
        }
        onEvent?.(event);
      },
    };
  }

  #nextPassAt(outcome: Outcome): number | undefined {
    if (outcome.type === "waiting") return outcome.until;
    if (outcome.type !== "retry" || outcome.class === "permanent") return undefined;
    if (outcome.class === "quota")
      return outcome.at - this.#runtime.clock.now() <= SHORT_QUOTA ? outcome.at : undefined;
    // Throttling is worth waiting out for as long as others are getting through.
    const since = Math.max(outcome.since, outcome.class === "throttled" ? this.#lastProgressAt : this.#startedAt);
    return outcome.at - since <= (outcome.class === "passing" ? PATIENCE : 2 * PATIENCE) ? outcome.at : undefined;
  }
}
