import type { Address } from "../model/address.ts";
import { MINUTE, NEVER } from "../model/clock.ts";
import { sameJson } from "../model/json.ts";
import type { Outcome } from "../model/outcome.ts";
import type { Place } from "../model/place.ts";
import type { ResourceRecord } from "../model/record.ts";
import type { Resource } from "../model/resource.ts";
import type { Consent } from "./consent.ts";
import { declare, forgive, hasten } from "./declare.ts";
import { type Assignment, assignJobs, type Circumstances, type Job, placesOf } from "./jobs.ts";
import type { Ledger } from "./ledger.ts";
import { type Conduct, Run, storeHandovers } from "./run.ts";
import type { Runtime } from "./runtime.ts";
import type { Backlog } from "./scheduler.ts";

/** What is blocked may be freed by any change in its neighbours. In a busy set, it is not read more often than this. */
const SECOND_LOOK = MINUTE;

export interface WatchOptions extends Pick<Conduct, "onEvent" | "onConnection"> {
  /** How often a resource that has nothing to do is checked, unless its manifest says otherwise. */
  readonly poll: number;
  readonly prune: boolean;
  /** Whether what is stored as settled waits for its first poll, so that a restart does not read everything at once. */
  readonly spread?: boolean;
  consentOf?(job: Job): Pick<Consent, "ask" | "remedy">;
  /** Something has gone wrong that is no one resource's fault, and the watch has stopped. */
  onFault(error: unknown): void;
}

/** What an object that is being deleted still says. It outranks the record. */
export interface Removal extends Pick<Resource, "approve"> {
  readonly terms: Pick<ResourceRecord, "policies" | "pace" | "providerConfig">;
}

export interface Wish extends Omit<Circumstances, "remove"> {
  readonly resources: readonly Resource[];
  readonly removals?: ReadonlyMap<Address, Removal>;
  /** Those whose credentials have changed, so that what had failed is tried at once. They must be suspended. */
  readonly renewed?: ReadonlySet<Address>;
}

interface Uptake {
  readonly leftAlone: readonly Address[];
  readonly places: readonly Place[];
}

function situationOf(job: Job): unknown {
  const { dependencies, parents, dependants, siblings, neededBy, unnamed, successor, sharesHolding, resource } = job;
  const claimant = resource ? undefined : job.claimant();
  return [dependencies, parents, dependants, siblings, neededBy, unnamed, successor, sharesHolding, claimant].join(" ");
}

/** Keeps a set of resources reconciled. The set may be replaced at any time, which disturbs only what has changed. */
export class Watcher {
  readonly #runtime: Runtime;
  readonly #ledger: Ledger;
  readonly #options: WatchOptions;
  readonly #run: Run;
  readonly #stop = new AbortController();
  readonly #ended: Promise<void>;
  readonly #polled = new Set<Address>();
  readonly #renewed = new Set<Address>();
  #declared = new Map<Address, Resource | Removal>();
  #removals: Wish["removals"];
  #hasBegun = false;

  constructor(runtime: Runtime, ledger: Ledger, options: WatchOptions) {
    this.#runtime = { ...runtime, signal: AbortSignal.any([runtime.signal, this.#stop.signal]) };
    this.#ledger = ledger;
    this.#options = options;
    this.#run = new Run(this.#runtime, ledger, this.#conduct());
    this.#ended = this.#run.drain(true).catch(options.onFault);
  }

  /**
   * Goes on with these resources. If they cannot be taken up, it throws and goes on with the last ones, but for those
   * that the caller has suspended.
   */
  async update(wish: Wish): Promise<Uptake> {
    const run = this.#run;
    const declared = new Map<Address, Resource | Removal>(wish.removals);
    for (const resource of wish.resources) declared.set(resource.address, resource);
    const changed = new Set(
      [...this.#declared.keys(), ...declared.keys()].filter(
        (address) => !sameJson(this.#declared.get(address), declared.get(address)),
      ),
    );
    // An old incarnation is removed on its successor's terms.
    for (const [address, { successor }] of run.jobs)
      if (successor !== undefined && changed.has(successor)) changed.add(address);
    const running = new Set([...run.jobs.keys()].filter((address) => !run.isSuspended(address)));
    try {
      // Their records must stand still while their jobs are worked out.
      await this.suspend(changed);
      const assignment = await this.#assign(wish, changed);
      this.#declared = declared;
      this.#removals = wish.removals;
      for (const address of wish.renewed ?? []) this.#renewed.add(address);
      this.#takeUp(assignment.jobs, changed);
      return { leftAlone: assignment.leftAlone, places: placesOf(assignment.jobs) };
    } catch (error) {
      for (const [address, job] of run.jobs) if (running.has(address) && run.isSuspended(address)) run.restart(job);
      throw error;
    }
  }

  /** Stops work on these, or on all, until the next update that succeeds. It waits for calls, but for no child process. */
  suspend(addresses: Iterable<Address> = this.#run.jobs.keys()): Promise<void> {
    const all = [...addresses];
    for (const address of all) this.#run.suspend(address);
    return this.#run.activity.quiet(all, true);
  }

  /** Undefined until the resource, as it was last given, has come to one. */
  outcomeOf(address: Address): Outcome | undefined {
    return this.#run.outcomes.get(address);
  }

  isBusy(address: Address): boolean {
    return this.#run.activity.isBusy(address);
  }

  backlog(): Backlog {
    return this.#run.backlog();
  }

  /** Returns once every write that has left is recorded. */
  async stop(): Promise<void> {
    this.#stop.abort("stopped");
    await this.#ended;
    this.#run.close();
  }

  /** Stores the handovers, and adds their parties to `changed`. */
  async #assign(wish: Wish, changed: Set<Address>): Promise<Assignment> {
    for (const still = new Set<Address>(); ; ) {
      const records = this.#ledger.all().map((record) => ({ ...record, ...wish.removals?.get(record.address)?.terms }));
      const remove = new Set(this.#options.prune ? records.map(({ address }) => address) : wish.removals?.keys());
      const assignment = await assignJobs(this.#runtime, wish.resources, records, { ...wish, remove });
      const moving = assignment.handovers.flatMap(({ from, to }) => [from, to]).filter((party) => !still.has(party));
      if (moving.length === 0) return storeHandovers(this.#ledger, assignment.handovers).then(() => assignment);
      for (const party of moving) {
        this.#run.suspend(party);
        still.add(party);
        changed.add(party);
      }
      await this.#run.activity.quiet(moving, false);
    }
  }

  #takeUp(jobs: readonly Job[], changed: ReadonlySet<Address>): void {
    const run = this.#run;
    const earlier = new Map(run.jobs);
    const wanted = new Set(jobs.map(({ address }) => address));
    for (const [address, { successor }] of earlier) {
      // An old incarnation may have been retired while the jobs were being worked out.
      const isLate =
        successor !== undefined && wanted.has(successor) && !run.isSuspended(address) && this.#ledger.get(address);
      if (wanted.has(address) || isLate) continue;
      run.drop(address);
      this.#polled.delete(address);
      this.#renewed.delete(address);
    }
    for (const job of jobs) run.put(job);
    for (const job of jobs) {
      const before = earlier.get(job.address);
      if (before && !changed.has(job.address) && sameJson(before.refusal, job.refusal))
        this.#carryOver(job, before, changed.size > 0);
      else if (!this.#hasBegun && this.#options.spread && this.#isStoredAsSettled(job))
        run.resume(job, { outcome: { type: "settled" }, dueAt: this.#nextPoll(job) });
      else run.restart(job);
    }
    this.#hasBegun = true;
  }

  #carryOver(job: Job, before: Job, othersChanged: boolean): void {
    const [run, { address }] = [this.#run, job];
    const [rest, outcome] = [run.restOf(address), run.outcomes.get(address)];
    if (rest?.outcome.type === "settled") {
      if (run.isSuspended(address)) run.resume(job, rest);
    } else if (run.isSuspended(address) || situationOf(job) !== situationOf(before)) run.restart(job);
    else if (othersChanged && (outcome?.type === "blocked" || (outcome?.type === "waiting" && outcome.on)))
      run.revisit(address, this.#runtime.clock.now() + SECOND_LOOK);
  }

  #isStoredAsSettled({ address, resource, refusal }: Job): boolean {
    const stored = this.#ledger.get(address);
    const settled =
      stored?.status.conditions.filter(({ status }) => status === "True").length === 2 && !stored.holding?.sent;
    return resource !== undefined && refusal === undefined && settled && this.#ledger.has(declare(stored, resource));
  }

  /** The first interval is cut short at random, which spreads out resources that settled together. */
  #nextPoll({ address, resource }: Job): number {
    const { clock, random } = this.#runtime;
    const share = this.#polled.has(address) ? 0.95 + random.fraction() / 10 : 0.1 + 0.9 * random.fraction();
    this.#polled.add(address);
    return Math.ceil(clock.now() + share * (resource?.pace.pollInterval ?? this.#options.poll));
  }

  #greet(record: ResourceRecord): ResourceRecord {
    const { policies, pace, providerConfig } = record;
    const terms = this.#removals?.get(record.address)?.terms;
    if (terms && !sameJson(terms, { policies, pace, providerConfig })) return forgive({ ...record, ...terms });
    const renewed = this.#renewed.delete(record.address);
    // The credentials have just served to locate it, so any that were refused have been renewed.
    return hasten(record, this.#runtime.clock.now(), ({ needsLogin = false }) => renewed || needsLogin);
  }

  #conduct(): Conduct {
    const { consentOf, onEvent, onConnection } = this.#options;
    return {
      // A long-running command takes no standing consent.
      permissionsOf: (job) => {
        const approve = this.#declared.get(job.successor ?? job.address)?.approve;
        return {
          adopt: false,
          readOnly: false,
          consent: { blanket: false, digests: approve ? [approve] : [], ...consentOf?.(job) },
        };
      },
      greet: (record) => this.#greet(record),
      retryAt: ({ at, class: kind }) => (kind === "permanent" || kind === "quota" || at === NEVER ? undefined : at),
      pollAt: (job, outcome) => {
        if (!job.resource && outcome.type === "settled") return undefined;
        if (outcome.type === "settled" && outcome.lookAgainAt === NEVER) return undefined;
        if (outcome.type === "settled") return Math.max(this.#nextPoll(job), outcome.lookAgainAt ?? 0);
        return Math.min(this.#nextPoll(job), outcome.type === "retry" ? outcome.at : NEVER);
      },
      onEvent,
      onConnection,
    };
  }
}
