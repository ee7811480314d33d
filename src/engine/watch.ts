import type { Address } from "../model/address.ts";
import { NEVER } from "../model/clock.ts";
import type { Place } from "../model/place.ts";
import type { Resource } from "../model/resource.ts";
import type { Store } from "../model/store.ts";
import { declare, hasten } from "./declare.ts";
import type { RunEvent } from "./events.ts";
import { type Assignment, assignJobs, type Job, placesOf } from "./jobs.ts";
import { Ledger } from "./ledger.ts";
import { type Conduct, Run, storeHandovers } from "./run.ts";
import type { Runtime } from "./runtime.ts";

export interface WatchOptions {
  /** How often a resource that has nothing to do is checked, unless its manifest says otherwise. */
  readonly poll: number;
  readonly prune: boolean;
  onEvent(event: RunEvent): void;
  /** Something has gone wrong that is no one resource's fault, and the watch has stopped. */
  onFault(error: unknown): void;
}

interface Uptake {
  readonly leftAlone: readonly Address[];
  readonly places: readonly Place[];
}

/** Keeps a set of resources reconciled. The set may be replaced at any time. */
export class Watcher {
  readonly #runtime: Runtime;
  readonly #ledger: Ledger;
  readonly #options: WatchOptions;
  readonly #polled = new Set<Address>();
  /** Long work that has outlasted its run. */
  readonly #unfinished = new Map<Address, Promise<void>>();
  readonly #endings = new Set<Promise<unknown>>();
  #current: { readonly run: Run; readonly stop: AbortController } | undefined;
  #hasNewCredentials = false;
  #resources: readonly Resource[] | undefined;

  private constructor(runtime: Runtime, ledger: Ledger, options: WatchOptions) {
    this.#runtime = runtime;
    this.#ledger = ledger;
    this.#options = options;
  }

  static async open(runtime: Runtime, store: Store, options: WatchOptions): Promise<Watcher> {
    return new Watcher(runtime, await Ledger.open(store, runtime.kinds), options);
  }

  /**
   * Goes on with these resources. What has not changed keeps its place in the schedule. If they cannot be taken up, it
   * throws and goes on with the last ones.
   */
  async update(resources: readonly Resource[]): Promise<Uptake> {
    // A trial first, while the last set is still being reconciled.
    await this.#assign(resources);
    await this.#pause();
    try {
      return await this.#begin(resources);
    } catch (error) {
      if (this.#resources) await this.#begin(this.#resources).catch(this.#options.onFault);
      throw error;
    }
  }

  /**
   * The same, after a change that may lead to other accounts. Nothing runs from `change` until every resource has been
   * located again, so if this throws, the watch stands still until the next update. What had failed is tried at once.
   */
  async updateCredentials(change: () => void, resources: readonly Resource[]): Promise<Uptake> {
    await this.#pause();
    this.#resources = undefined;
    this.#hasNewCredentials = true;
    change();
    return this.#begin(resources);
  }

  /** Returns once every write that has left is recorded. */
  async stop(): Promise<void> {
    await this.#pause();
    await Promise.all(this.#endings);
  }

  async #pause(): Promise<void> {
    const current = this.#current;
    current?.stop.abort("stopped");
    for (const [address, work] of (await current?.run.windDown()) ?? []) {
      const ended: Promise<void> = work.then(() => {
        if (this.#unfinished.get(address) === ended) this.#unfinished.delete(address);
      });
      this.#unfinished.set(address, ended);
    }
    current?.run.close();
  }

  #assign(resources: readonly Resource[]): Promise<Assignment> {
    const records = this.#ledger.all();
    return assignJobs(
      this.#runtime,
      resources,
      records,
      new Set(this.#options.prune ? records.map(({ address }) => address) : []),
    );
  }

  async #begin(resources: readonly Resource[]): Promise<Uptake> {
    const assignment = await this.#assign(resources);
    const moving = assignment.handovers.flatMap(({ from, to }) =>
      [from, to].flatMap((address) => this.#unfinished.get(address) ?? []),
    );
    if (moving.length > 0) return Promise.all(moving).then(() => this.#begin(resources));
    await storeHandovers(this.#ledger, assignment.handovers);
    const [earlier, newCredentials] = [this.#current?.run, this.#hasNewCredentials];
    this.#hasNewCredentials = false;
    const stop = new AbortController();
    const runtime = { ...this.#runtime, signal: AbortSignal.any([this.#runtime.signal, stop.signal]) };
    const run = new Run(runtime, this.#ledger, assignment, this.#conduct(newCredentials));
    for (const job of assignment.jobs) {
      const rest = earlier?.restOf(job.address);
      if (rest?.outcome.type === "settled" && this.#isUnchanged(job)) run.resume(job, rest.outcome, rest.dueAt);
      else run.start(job);
    }
    this.#resources = resources;
    this.#current = { run, stop };
    const ending: Promise<unknown> = run
      .drain()
      .catch(this.#options.onFault)
      .finally(() => this.#endings.delete(ending));
    this.#endings.add(ending);
    return { leftAlone: assignment.leftAlone, places: placesOf(assignment.jobs) };
  }

  #isUnchanged({ address, resource, refusal }: Job): boolean {
    const stored = this.#ledger.get(address);
    return resource !== undefined && refusal === undefined && this.#ledger.has(declare(stored, resource));
  }

  /** The first interval is cut short at random, which spreads out resources that settled together. */
  #nextPoll({ address, resource }: Job): number {
    const { clock, random } = this.#runtime;
    const share = this.#polled.has(address) ? 0.95 + random.fraction() / 10 : 0.1 + 0.9 * random.fraction();
    this.#polled.add(address);
    return Math.ceil(clock.now() + share * (resource?.pace.pollInterval ?? this.#options.poll));
  }

  #conduct(newCredentials: boolean): Conduct {
    const { clock } = this.#runtime;
    return {
      // A long-running command takes no standing consent.
      permissionsOf: ({ resource }) => ({
        adopt: false,
        readOnly: false,
        consent: { blanket: false, digests: resource?.approve ? [resource.approve] : [] },
      }),
      // The credentials have just served to locate it, so any that were refused have been renewed.
      greet: (record) => hasten(record, clock.now(), ({ needsLogin = false }) => newCredentials || needsLogin),
      retryAt: ({ at, class: kind }) => (kind === "permanent" || kind === "quota" || at === NEVER ? undefined : at),
      pollAt: (job, outcome) => {
        if (!job.resource && outcome.type === "settled") return undefined;
        if (outcome.type === "settled" && outcome.lookAgainAt === NEVER) return undefined;
        if (outcome.type === "settled") return Math.max(this.#nextPoll(job), outcome.lookAgainAt ?? 0);
        return Math.min(this.#nextPoll(job), outcome.type === "retry" ? outcome.at : NEVER);
      },
      unfinished: (address) => this.#unfinished.get(address),
      onEvent: this.#options.onEvent,
    };
  }
}
