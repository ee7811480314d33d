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
import { type Assignment, assignJobs, type Job, placesOf } from "./jobs.ts";
import { Ledger } from "./ledger.ts";
import { type Pass, runPass } from "./pass.ts";
import type { Runtime } from "./runtime.ts";
import { Scheduler } from "./scheduler.ts";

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
  const removing = (address: Address): boolean => request.remove?.has(address) ?? false;
  const assignment = await assignJobs(runtime, request.resources, ledger.all(), removing);
  request.onStart?.({ count: assignment.jobs.length, places: placesOf(assignment.jobs) });
  await storeRenames(ledger, assignment);
  const outcomes = await new Run(runtime, ledger, request, assignment.jobs).finish();
  return { outcomes, leftAlone: assignment.leftAlone };
}

/** The new record is written before the old one goes, so a kill in between loses nothing. */
async function storeRenames(ledger: Ledger, { renamed, records }: Assignment): Promise<void> {
  for (const [address, old] of renamed) {
    const record = records.get(address);
    if (record) await ledger.save(record);
    await ledger.remove(old);
  }
}

class Run {
  readonly #runtime: Runtime;
  readonly #ledger: Ledger;
  readonly #request: ApplyRequest;
  readonly #jobs: ReadonlyMap<Address, Job>;
  readonly #passes = new Map<Address, Pass>();
  readonly #outcomes: Map<Address, Outcome | undefined>;
  readonly #scheduler: Scheduler;
  readonly #startedAt: number;
  #lastProgressAt: number;

  constructor(runtime: Runtime, ledger: Ledger, request: ApplyRequest, jobs: readonly Job[]) {
    this.#runtime = runtime;
    this.#ledger = ledger;
    this.#request = request;
    this.#jobs = new Map(jobs.map((job) => [job.address, job]));
    this.#outcomes = new Map(jobs.map((job) => [job.address, undefined]));
    this.#scheduler = new Scheduler(runtime.clock, runtime.parallel, (address) => this.#work(address));
    this.#startedAt = runtime.clock.now();
    this.#lastProgressAt = this.#startedAt;
  }

  async finish(): Promise<ReadonlyMap<Address, Outcome | undefined>> {
    for (const address of this.#jobs.keys()) this.#scheduler.schedule(address, this.#startedAt);
    await this.#scheduler.run(this.#runtime.signal);
    return this.#outcomes;
  }

  async #work(address: Address): Promise<void> {
    const job = this.#jobs.get(address);
    if (!job) return;
    const outcome = await this.#advance(job);
    if (!outcome) return;
    this.#outcomes.set(address, outcome);
    if (outcome.type === "settled") this.#lastProgressAt = this.#runtime.clock.now();
    const next = this.#nextPassAt(outcome);
    if (next === undefined) this.#passes.delete(address);
    else this.#scheduler.schedule(address, next);
    this.#request.onEvent?.({ type: "outcome", address, outcome, final: next === undefined });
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

  #recordOf({ address, resource }: Job, first: boolean): ResourceRecord | undefined {
    const stored = this.#ledger.get(address);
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
      job,
      adopt: adopt?.has(address) ?? false,
      readOnly: readOnly?.has(address) ?? false,
      consent: { blanket: allowDestroy?.has(address) ?? false, digests },
      scratch: { observed: observed?.get(address) },
      emit: (event) => {
        if (event.type === "wrote" && event.write.error === undefined) this.#lastProgressAt = this.#runtime.clock.now();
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
