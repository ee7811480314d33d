import type { Address } from "../model/address.ts";
import { MINUTE, NEVER } from "../model/clock.ts";
import { digestOf, sameJson } from "../model/json.ts";
import type { Location } from "../model/location.ts";
import type { Outcome } from "../model/outcome.ts";
import type { ResourceRecord } from "../model/record.ts";
import type { Resource } from "../model/resource.ts";
import { UserError } from "../model/user-error.ts";
import { Background, endsWithin, GRACE } from "./background.ts";
import { withCounterparts } from "./graph/moves.ts";
import { type Assignment, assignJobs, type Circumstances, type Job, locationsOf } from "./jobs.ts";
import { declare, makeDue, resetBackoff } from "./lifecycle/declare.ts";
import type { Backlog } from "./pacing/scheduler.ts";
import type { Prepared } from "./preparation.ts";
import type { Consent } from "./reconcile/consent.ts";
import { type Conduct, Run, storeHandovers } from "./run.ts";
import type { Runtime } from "./runtime.ts";
import type { StateCache } from "./state-cache.ts";

/** What is blocked may be freed by any change in its neighbours. In a busy set, it is not read more often than this. */
const SECOND_LOOK = MINUTE;

export interface WatchOptions extends Pick<Conduct, "onEvent" | "onConnection"> {
  /** How often a resource that has nothing to do is checked, unless its manifest says otherwise. */
  readonly poll: number;
  readonly prune: boolean;
  /** Whether what is stored as settled waits for its first poll, so that a restart does not read everything at once. */
  readonly spread?: boolean;
  consentOf?(job: Job): Pick<Consent, "ask" | "remedy">;
  /** Slow work that an update went on without has ended, so another is due. By default the watch repeats the last. */
  onUpdateDue?(): void;
  /** Something has gone wrong that is no one resource's fault, and the watch has stopped. */
  onFault(error: unknown): void;
}

/** What an object that is being deleted still says. It outranks the record. */
export interface Removal extends Pick<Resource, "approve"> {
  readonly terms: Pick<ResourceRecord, "policies" | "retryPolicy" | "providerConfig">;
}

export interface Wish extends Omit<Circumstances, "remove" | "background"> {
  readonly resources: readonly Resource[];
  readonly removals?: ReadonlyMap<Address, Removal>;
  /** Those whose credentials have changed, so that what had failed is tried at once. They must be suspended. */
  readonly renewed?: ReadonlySet<Address>;
}

interface Uptake {
  readonly leftAlone: readonly Address[];
  readonly locations: readonly Location[];
}

/** Many removals share one list. */
const unnamedDigests = new WeakMap<Job["unnamed"], string>();

function situationOf(job: Job): unknown {
  const { dependencies, parents, dependants, siblings, neededBy, unnamed, successor, sharesHolding, resource } = job;
  const names = unnamedDigests.get(unnamed) ?? (unnamed.length > 0 ? digestOf(unnamed) : "");
  unnamedDigests.set(unnamed, names);
  const claimant = resource ? undefined : job.claimant();
  return [dependencies, parents, dependants, siblings, neededBy, names, successor, sharesHolding, claimant].join(" ");
}

/** Keeps a set of resources reconciled. The set may be replaced at any time, which disturbs only what has changed. */
export class Watcher {
  readonly #runtime: Runtime;
  readonly #ledger: StateCache;
  readonly #options: WatchOptions;
  readonly #run: Run;
  readonly #stop = new AbortController();
  readonly #ended: Promise<void>;
  readonly #polled = new Set<Address>();
  readonly #renewed = new Set<Address>();
  #declared = new Map<Address, Resource | Removal>();
  #removals: Wish["removals"];
  #hasBegun = false;
  readonly #background: Background<Prepared>;
  /** Suspended, with work in progress that has outlasted the grace period. */
  readonly #slow = new Set<Address>();
  /** Those that the last update left suspended, for a later one to take up. */
  #deferred: ReadonlySet<Address> = new Set();
  /** The last wish that was taken up. Undefined while the caller has suspended everything. */
  #wish: Wish | undefined;
  #updating: Promise<unknown> = Promise.resolve();

  constructor(runtime: Runtime, ledger: StateCache, options: WatchOptions) {
    this.#runtime = { ...runtime, signal: AbortSignal.any([runtime.signal, this.#stop.signal]) };
    this.#ledger = ledger;
    this.#options = options;
    this.#background = new Background(runtime.clock, () => this.#noteUpdateDue());
    this.#run = new Run(this.#runtime, ledger, this.#conduct());
    this.#ended = this.#run.drain(true).catch(options.onFault);
  }

  /**
   * Goes on with these resources. If they cannot be taken up, it throws and goes on with the last ones, but for those
   * that the caller has suspended. A resource whose call is slow to end is taken up later, and holds up no other.
   */
  update(wish: Wish): Promise<Uptake> {
    return this.#inTurn(() => this.#update(wish));
  }

  #inTurn<T>(work: () => Promise<T>): Promise<T> {
    const result = this.#updating.then(work);
    this.#updating = result.catch(() => undefined);
    return result;
  }

  async #update(wish: Wish): Promise<Uptake> {
    const run = this.#run;
    const declared = new Map<Address, Resource | Removal>(wish.removals);
    for (const resource of wish.resources) declared.set(resource.address, resource);
    const changed = new Set(
      [...this.#declared.keys(), ...declared.keys()].filter(
        (address) => !sameJson(this.#declared.get(address), declared.get(address)),
      ),
    );
    for (const address of this.#deferred) changed.add(address);
    // An old incarnation is removed on its successor's terms.
    for (const [address, { successor }] of run.jobs)
      if (successor !== undefined && changed.has(successor)) changed.add(address);
    const running = new Set([...run.jobs.keys()].filter((address) => !run.isSuspended(address)));
    try {
      // Their records must stand still while their jobs are worked out.
      const deferred = await this.suspendBriefly([...changed, ...this.#slow]);
      const assignment = await this.#assign(wish, changed, deferred);
      for (const address of assignment.preparing) if (changed.has(address)) deferred.add(address);
      this.#wish = { ...wish, renewed: undefined };
      this.#deferred = deferred;
      this.#declared = declared;
      this.#removals = wish.removals;
      for (const address of wish.renewed ?? []) this.#renewed.add(address);
      this.#takeUp(assignment.jobs, changed);
      return { leftAlone: assignment.leftAlone, locations: locationsOf(assignment.jobs) };
    } catch (error) {
      for (const [address, job] of run.jobs) if (running.has(address) && run.isSuspended(address)) run.restart(job);
      throw error;
    }
  }

  /** Stops all work until the next update that succeeds. It waits for calls, but for no child process. */
  suspend(): Promise<void> {
    return this.#inTurn(() => {
      const all = [...this.#run.jobs.keys()];
      this.#wish = undefined;
      for (const address of all) this.#run.suspend(address);
      return this.#run.activity.quiet(all, true);
    });
  }

  /** The same for these, with a limit on the wait. Returns those whose work goes on. An update is due when it ends. */
  async suspendBriefly(addresses: readonly Address[], butLong = true): Promise<Set<Address>> {
    const { activity } = this.#run;
    for (const address of addresses) this.#run.suspend(address);
    const awaited = addresses.filter((address) => !this.#slow.has(address));
    await endsWithin(this.#runtime.clock, GRACE, activity.quiet(awaited, butLong));
    const slow = new Set(addresses.filter((address) => !activity.isQuiet(address, butLong)));
    for (const address of slow) {
      if (this.#slow.has(address)) continue;
      this.#slow.add(address);
      void activity.quiet([address], butLong).then(() => {
        this.#slow.delete(address);
        this.#noteUpdateDue();
      });
    }
    return slow;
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
    await Promise.all([this.#ended, this.#updating]);
    this.#run.close();
  }

  #noteUpdateDue(): void {
    if (this.#options.onUpdateDue) this.#options.onUpdateDue();
    else this.#repeatUpdate();
  }

  #repeatUpdate(): void {
    const { clock, signal } = this.#runtime;
    const repeat = async (): Promise<unknown> =>
      this.#wish && this.#deferred.size > 0 && !signal.aborted ? this.#update(this.#wish) : undefined;
    this.#inTurn(repeat).catch((error: unknown) =>
      error instanceof UserError
        ? clock.sleep(SECOND_LOOK, signal).then(() => this.#repeatUpdate())
        : this.#options.onFault(error),
    );
  }

  /** Stores the handovers, and adds their parties to `changed`. Those with a slow party wait, and are added to `deferred`. */
  async #assign(wish: Wish, changed: Set<Address>, deferred: Set<Address>): Promise<Assignment> {
    const background = this.#background;
    for (const still = new Set<Address>(); ; ) {
      const records = this.#ledger.all().map((record) => ({ ...record, ...wish.removals?.get(record.address)?.terms }));
      const remove = new Set(this.#options.prune ? records.map(({ address }) => address) : wish.removals?.keys());
      const assignment = await assignJobs(this.#runtime, wish.resources, records, { ...wish, remove, background });
      const moving = assignment.moves.flatMap(({ from, to }) => [from, to]).filter((party) => !still.has(party));
      if (moving.length === 0) {
        await this.#store(assignment.moves, deferred);
        return assignment;
      }
      for (const party of moving) for (const set of [still, changed]) set.add(party);
      for (const party of await this.suspendBriefly(moving, false)) deferred.add(party);
    }
  }

  async #store(moves: Assignment["moves"], deferred: Set<Address>): Promise<void> {
    for (const party of withCounterparts(deferred, moves)) deferred.add(party);
    const ready = moves.filter(({ to }) => !deferred.has(to));
    if (ready.length === 0) return;
    const storing = storeHandovers(this.#ledger, ready);
    if (await endsWithin(this.#runtime.clock, GRACE, storing)) return;
    // If it fails later, the update that is then due tries again.
    const parties = [...new Set(ready.flatMap(({ from, to }) => [from, to]))];
    for (const party of parties) {
      void this.#run.activity.track(party, storing);
      deferred.add(party);
    }
    if ((await this.suspendBriefly(parties, false)).size === 0) this.#noteUpdateDue();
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
      if (this.#deferred.has(job.address)) {
        run.restart(job);
        run.suspend(job.address);
      } else if (before && !changed.has(job.address) && sameJson(before.refusal, job.refusal))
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
      stored?.status.conditions.filter(({ status }) => status === "True").length === 2 && !stored.external?.sent;
    return resource !== undefined && refusal === undefined && settled && this.#ledger.has(declare(stored, resource));
  }

  /** The first interval is cut short at random, which spreads out resources that settled together. */
  #nextPoll({ address, resource }: Job): number {
    const { clock, random } = this.#runtime;
    const share = this.#polled.has(address) ? 0.95 + random.fraction() / 10 : 0.1 + 0.9 * random.fraction();
    this.#polled.add(address);
    return Math.ceil(clock.now() + share * (resource?.retryPolicy.pollInterval ?? this.#options.poll));
  }

  #greet(record: ResourceRecord): ResourceRecord {
    const { policies, retryPolicy, providerConfig } = record;
    const terms = this.#removals?.get(record.address)?.terms;
    if (terms && !sameJson(terms, { policies, retryPolicy, providerConfig }))
      return resetBackoff({ ...record, ...terms });
    const renewed = this.#renewed.delete(record.address);
    // The credentials have just served to locate it, so any that were refused have been renewed.
    return makeDue(record, this.#runtime.clock.now(), ({ needsLogin = false }) => renewed || needsLogin);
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
