import type { Address } from "../model/address.ts";
import { NEVER } from "../model/clock.ts";
import type { Resource } from "../model/resource.ts";
import { Approvals } from "./diff/approvals.ts";
import type { Consent } from "./diff/consent.ts";
import { Engine } from "./engine.ts";
import type { Job } from "./graph/job.ts";
import { makeDue } from "./lifecycle/declare.ts";
import { runPass } from "./reconcile/pass.ts";
import type { RunPolicy } from "./run.ts";
import type { Runtime } from "./runtime.ts";
import type { StateCache } from "./state-cache.ts";

export interface WatchOptions
  extends Pick<RunPolicy, "multiTenant" | "strictStart" | "spread" | "partition" | "onEvent" | "onConnection"> {
  /** How often a resource that has nothing to do is checked, unless its manifest says otherwise. */
  readonly poll: number;
  /** Beside those in annotations. */
  readonly approvals?: Approvals;
  consentOf?(job: Job): Pick<Consent, "ask" | "remedy">;
  onFault(error: unknown): void;
}

/** A watch takes no `--allow-destroy`. `otherwise` is for a removal, which has no manifest to annotate. */
export function watchRemedy(
  { address, resource, successor }: Job,
  digest: string,
  otherwise = `Start the watch again with --approve ${address}=${digest}.`,
): string {
  const annotated = resource ? address : successor;
  return annotated ? `Set the annotation evenkeel.dev/approve: "${digest}" on ${annotated}.` : otherwise;
}

/** The policy of an engine that keeps its resources reconciled until it is stopped. */
export function watchPolicy({ clock, random }: Runtime, given: WatchOptions): RunPolicy {
  const { poll, consentOf, approvals = new Approvals(), ...options } = given;
  return {
    ...options,
    mode: "watch",
    reconcile: runPass,
    // A long-running command takes no standing consent.
    authorizationOf: (job) => ({
      consent: approvals.consentOf(job, {
        blanket: false,
        remedy: (digest) => watchRemedy(job, digest),
        ...consentOf?.(job),
      }),
    }),
    // The credentials have just served to locate it, so any that were refused have been renewed.
    onFirstReconcile: (record) => makeDue(record, clock.now(), ({ needsLogin = false }) => needsLogin),
    retryAt: ({ at, class: kind }) => (kind === "permanent" || kind === "quota" || at === NEVER ? undefined : at),
    pollAt: (resource, outcome, isFirst) => {
      if (outcome.type === "settled" && (!resource || outcome.lookAgainAt === NEVER)) return undefined;
      // The first interval is cut short at random, which spreads out resources that settled together.
      const share = isFirst ? 0.1 + 0.9 * random.fraction() : 0.95 + random.fraction() / 10;
      const next = Math.ceil(clock.now() + share * (resource?.retryPolicy.pollInterval ?? poll));
      if (outcome.type === "settled") return Math.max(next, outcome.lookAgainAt ?? 0);
      return Math.min(next, outcome.type === "retry" ? outcome.at : NEVER);
    },
  };
}

export interface ResourceSet {
  readonly resources: readonly Resource[];
  readonly remove?: readonly Address[];
  readonly hold?: readonly Address[];
}

/** A watch for a caller that has the whole set each time, as one that reads files does. */
export class Watcher {
  readonly engine: Engine;
  #given: readonly Address[] = [];

  constructor(runtime: Runtime, state: StateCache, options: WatchOptions) {
    this.engine = new Engine(runtime, state, { ...watchPolicy(runtime, options), storesFaults: true });
  }

  /** Disturbs only what has changed since the last set. */
  update({ resources, remove = [], hold = [] }: ResourceSet): Promise<void> {
    const { engine } = this;
    const given = new Set([...resources.map(({ address }) => address), ...remove, ...hold]);
    for (const address of this.#given) if (!given.has(address)) engine.release(address);
    for (const address of remove) engine.remove(address);
    for (const address of hold) engine.hold(address);
    for (const resource of resources) engine.upsert(resource);
    this.#given = [...given];
    return engine.admitted();
  }
}
