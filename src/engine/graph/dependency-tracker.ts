import type { Address } from "../../model/address.ts";
import { abridged, append, cached } from "../../model/collections.ts";
import type { Need } from "../../model/links.ts";
import type { Outcome } from "../../model/outcome.ts";
import type { ResourceRecord } from "../../model/record.ts";
import type { Problem, Step } from "../../model/step.ts";
import type { Job } from "../jobs.ts";
import { failedRenameProblem } from "../possible-renames.ts";
import type { Diff } from "../reconcile/diff.ts";
import { scopeOf } from "./claims.ts";

/** A wait that other resources end, not time. */
export interface PeerWait {
  readonly on: readonly Address[];
  readonly reason: string;
}

interface Peer {
  job: Job;
  /** `parked` is waiting for other resources; `settled` and `stuck` are final. */
  phase: "new" | "working" | "parked" | "settled" | "stuck";
  ready: boolean;
  /** Whether it is about to be made, or made again. */
  coming: boolean;
  /** Whether it turned out, on removal, to have become another stack's. */
  disowned?: boolean;
  /** Whether it turned out, on removal, to be someone else's in any way, and so stays. */
  foreign?: boolean;
  /** The manifest whose name its removal waits for. */
  pendingName?: Diff["pendingName"];
  /** The removals that its next step waits for. */
  awaitedRemovals?: readonly Address[];
  /** Whether its last pass ended in a failure that is to be tried again. */
  failing?: boolean;
  /** The tick of the last change that a waiter might care about. */
  changedAt: number;
  readonly waiters: Set<Address>;
  /** The exclusive keys that it has written under. */
  readonly locks: Set<string>;
}

/** A job that waits for more than this many is not woken by each of them. */
const FEW = 10;

const UNSEEN = {
  phase: "new",
  ready: false,
  coming: false,
  disowned: false,
  foreign: false,
  failing: false,
  pendingName: undefined,
  awaitedRemovals: undefined,
} as const;

/** The resources of this run that would meet a need. */
export function providersOf(job: Job, { keys, gone }: Need): Address[] {
  const disposition = gone ? "removing" : "managed";
  return keys.flatMap((key) =>
    job.neighbours(key).flatMap((other) => (other.disposition === disposition ? other.address : [])),
  );
}

export function isComing({ action, observation }: Diff): boolean {
  const arriving = observation?.state === "present" && observation.readiness === "Creating";
  return action === "create" || action === "replace" || arriving;
}

const KEPT_REMEDY = "Mend that, or destroy this one by its own address.";

export function keptWithParent(parent: Address): Problem {
  return {
    cause: `it is part of ${parent}, which cannot be removed`,
    remedy: KEPT_REMEDY,
  };
}

/**
 * What the resources of one run know of each other. One that waits for another sets no timer, and is woken by a change
 * in that one. So a wait that nothing can end lets the run end too, and is reported.
 */
export class Peers {
  readonly #peers = new Map<Address, Peer>();
  /** For each exclusive key, who wrote under it last. They hold it for as long as they are working. */
  readonly #writers = new Map<string, Address>();
  readonly #wake: (address: Address) => void;
  readonly #recordOf: (address: Address) => ResourceRecord | undefined;
  /** For each waiter, how many more changes it takes to wake it. */
  readonly #changesLeft = new Map<Address, number>();
  /** For each list of `Job.unnamed`, which many removals share, those that may not have been looked at yet. */
  #unnamedLeft = new WeakMap<readonly Address[], Address[]>();
  /** Made when first needed after the jobs have changed. */
  #dependants: Map<Address, Address[]> | undefined;
  /** For each successor, its old incarnations. Some may have gone. */
  readonly #retired = new Map<Address, Set<Address>>();
  #tick = 0;
  #lastDrop = 0;

  constructor(recordOf: (address: Address) => ResourceRecord | undefined, wake: (address: Address) => void) {
    this.#recordOf = recordOf;
    this.#wake = wake;
  }

  /** What is known of a job that it has already stands. */
  add(job: Job): void {
    const known = this.#peers.get(job.address);
    if (known) known.job = job;
    else this.#peers.set(job.address, { job, ...UNSEEN, changedAt: 0, waiters: new Set(), locks: new Set() });
    if (job.resource || known) this.#dependants = undefined;
    if (job.successor !== undefined) cached(this.#retired, job.successor, () => new Set()).add(job.address);
    // A write that an earlier run sent may not show yet, and must still keep the others off.
    const key = !known && this.#lockKey(job, this.#recordOf(job.address)?.external?.sent?.exclusive);
    if (key) this.#lock(key, job.address);
  }

  /** Makes a job one that has yet to be looked at. */
  reset(address: Address): void {
    Object.assign(this.#peer(address), UNSEEN);
    this.#unnamedLeft = new WeakMap();
  }

  drop(address: Address): void {
    const { waiters, locks } = this.#peer(address);
    for (const kept of [this.#peers, this.#changesLeft, this.#retired]) kept.delete(address);
    this.#dependants = undefined;
    this.#lastDrop = ++this.#tick;
    for (const key of locks) if (this.#writers.get(key) === address) this.#writers.delete(key);
    for (const waiter of waiters) this.#notify(waiter);
  }

  /** Says that a job which had come to an end has more to do. */
  reopen(address: Address): void {
    if (["settled", "stuck"].includes(this.#peer(address).phase)) this.#update(address, { phase: "working" });
  }

  /** What a job must do about an input that has no value: wait for its source, unless that has settled without it. */
  sourceWait(sources: readonly Address[]): PeerWait | undefined {
    const unsettled = sources.filter((address) => this.#peer(address).phase !== "settled");
    return unsettled.length > 0 ? this.#waitFor(unsettled, "to have the values that it needs") : undefined;
  }

  /** Taken before a resource is read, to tell afterwards whether the others have moved on meanwhile. */
  now(): number {
    return this.#tick;
  }

  /** Those that must be looked at before this job is. Nothing is taken off a resource until it is clear that it can go. */
  predecessorsOf(job: Job): Address[] {
    if (job.resource) return job.dependencies.filter((address) => this.#peer(address).phase === "new");
    const unnamed = this.#unnamedLeft.get(job.unnamed) ?? job.unnamed.toReversed();
    this.#unnamedLeft.set(job.unnamed, unnamed);
    while (unnamed.length > 0 && this.#peer(unnamed[0] ?? "").phase !== "new") unnamed.shift();
    return [
      // One at a time is enough, and the last is likely to be looked at last.
      ...unnamed.slice(0, 1),
      ...job.parents.filter((address) => ["new", "working"].includes(this.#peer(address).phase)),
    ];
  }

  /** For a declared resource, a removal that has turned out to be someone else's stays in AWS. */
  withForeignKept(job: Job): Job {
    const neighbours: Job["neighbours"] = (key) =>
      job
        .neighbours(key)
        .map((other) => (this.#peer(other.address).foreign ? { ...other, disposition: "kept" } : other));
    return job.resource ? { ...job, neighbours } : job;
  }

  isParentComing(job: Job): boolean {
    return job.resource !== undefined && job.parents.some((address) => this.#peer(address).coming);
  }

  isParentDisowned(job: Job): boolean {
    return job.parents.some((address) => this.#peer(address).disowned);
  }

  /** What keeps a step from being sent now, as far as other resources go. */
  obstacleTo(job: Job, step: Step, since: number): PeerWait | Problem | undefined {
    const stuckParent = job.resource ? undefined : job.parents.find((address) => this.#peer(address).phase === "stuck");
    if (stuckParent) return keptWithParent(stuckParent);
    const { pendingName } = this.#peer(job.address);
    if (pendingName)
      return this.#waitFor(pendingName.sources, `to show whether ${pendingName.address} names this resource`);
    const undecided = job.resource ? [] : job.parents.filter((address) => this.#peer(address).pendingName);
    if (undecided.length > 0) return this.#waitFor(undecided, "to know whether it is to be removed");
    const uncreated =
      step.effect === "delete" ? job.possibleRenames.filter((other) => this.#peer(other).phase !== "settled") : [];
    const failed = uncreated.find((other) => this.#peer(other).phase === "stuck");
    if (failed) return failedRenameProblem(job.address, failed);
    if (uncreated.length > 0) return this.#waitFor(uncreated, "to be created, since it may be meant for this resource");
    // The other parts matter only while the whole has yet to be removed.
    const siblings = job.parents.some((address) => this.#peer(address).phase !== "settled") ? job.siblings : [];
    const stuckSibling = siblings.find((address) => this.#peer(address).phase === "stuck");
    if (stuckSibling)
      return { cause: `what it is part of cannot be removed, because ${stuckSibling} cannot`, remedy: KEPT_REMEDY };
    const unseen = siblings.filter((address) => this.#peer(address).phase === "new");
    if (unseen.length > 0) return this.#waitFor(unseen, "to be looked at");
    const unready = job.dependencies.filter((address) => !this.#peer(address).ready);
    if (unready.length > 0) return this.#waitFor(unready, "to be Ready");
    const busy = (job.resource?.inputs ?? [])
      .map(({ from }) => from)
      .filter((from) => this.#peer(from).phase === "working" && !this.#peer(from).failing);
    if (busy.length > 0) return this.#waitFor(busy, "to finish its own change");
    const unmoved = this.#usersOf(job.successor).filter((address) => this.#peer(address).phase !== "settled");
    if (unmoved.length > 0) return this.#waitFor(unmoved, "to settle, so that nothing uses the old one");
    const remaining = job.dependants.filter((address) => this.#peer(address).phase !== "settled");
    if (remaining.length > 0) return this.#waitFor(remaining, "to be removed");

    for (const need of step.needs ?? []) {
      // One that has turned out to be someone else's since this job looked calls for a new plan.
      const providers = providersOf(job, need).filter((address) => {
        const { foreign, phase, changedAt } = this.#peer(address);
        return !foreign || phase !== "settled" || changedAt > since;
      });
      if (providers.length === 0) return { cause: need.cause, remedy: need.remedy };
      // This removal goes first after all if it makes room for one of them.
      if (providers.some((address) => this.#peer(address).awaitedRemovals?.includes(job.address))) continue;
      // Once they have all settled, only a late read can hide the result, so the step is worth a try.
      const unsettled = providers.filter(
        (address) => this.#peer(address).phase !== "settled" || this.#peer(address).changedAt > since,
      );
      if (unsettled.length === 0 && need.strict) return { cause: need.cause, remedy: need.remedy };
      if (unsettled.length === 0) continue;
      if (need.gone && job.resource) this.#update(job.address, { awaitedRemovals: unsettled });
      return this.#waitFor(unsettled, `since ${need.cause}`);
    }

    const writer = this.#writers.get(this.#lockKey(job, step.exclusive) ?? "");
    if (writer === undefined || writer === job.address) return undefined;
    const { phase, changedAt } = this.#peer(writer);
    return phase === "new" || phase === "working" || changedAt > since
      ? this.#waitFor([writer], "to finish its own change")
      : undefined;
  }

  noteAssessment(job: Job, diff: Diff, ready: boolean): void {
    const [coming, { disowned, foreign, pendingName }] = [isComing(diff), diff];
    // A resource that is about to be replaced is no foundation, however healthy.
    this.#update(
      job.address,
      job.resource
        ? { ready: ready && !coming, coming, awaitedRemovals: undefined }
        : { disowned, foreign, pendingName },
    );
  }

  noteWrite(job: Job, step: Step): void {
    const key = this.#lockKey(job, step.exclusive);
    if (key !== undefined) this.#lock(key, job.address);
    this.#update(job.address, { phase: "working" });
  }

  noteOutcome(address: Address, outcome: Outcome, final: boolean, ready: boolean): void {
    if (final) this.#update(address, { phase: outcome.type === "settled" ? "settled" : "stuck", ready, coming: false });
    else
      this.#update(address, {
        phase: outcome.type === "waiting" && outcome.on ? "parked" : "working",
        failing: outcome.type === "retry",
      });
  }

  /**
   * Wakes `waiter` at the next change in any of these, or at once if there has been one since it looked. A wait for many
   * needs them all, so it is woken when half have changed, and its cost is the sum of those halves.
   */
  await(waiter: Address, on: readonly Address[], since: number): void {
    const peers = [...new Set(on)].map((address) => this.#peer(address));
    const unchanged = peers.filter(({ changedAt }) => changedAt <= since);
    const active = peers.filter(({ phase }) => phase !== "stuck").length;
    const left = (active > FEW ? Math.ceil(active / 2) : 1) - (peers.length - unchanged.length);
    this.#changesLeft.set(waiter, left);
    if (left <= 0) this.#notify(waiter);
    else for (const { waiters } of unchanged) waiters.add(waiter);
  }

  #notify(waiter: Address): void {
    const left = (this.#changesLeft.get(waiter) ?? 1) - 1;
    if (left > 0) this.#changesLeft.set(waiter, left);
    else {
      this.#changesLeft.delete(waiter);
      this.#wake(waiter);
    }
  }

  /** A successor, and all that build on it. */
  #usersOf(successor: Address | undefined): Address[] {
    if (successor === undefined) return [];
    if (!this.#dependants) {
      this.#dependants = new Map();
      for (const { job } of this.#peers.values())
        for (const dependency of job.dependencies) append(this.#dependants, dependency, job.address);
    }
    const users = this.#dependants.get(successor) ?? [];
    // Their own old incarnations still point at the old one.
    const retired = users.flatMap((user) =>
      [...(this.#retired.get(user) ?? [])].filter((address) => this.#peers.get(address)?.job.successor === user),
    );
    return [successor, ...users, ...retired];
  }

  #waitFor(on: readonly Address[], purpose: string): PeerWait {
    const all = [...new Set(on)];
    const isStuck = (address: Address): boolean => this.#peer(address).phase === "stuck";
    // Those that need a person must not be among the names that are left out.
    const ordered = all.length > FEW ? [...all.filter(isStuck), ...all.filter((address) => !isStuck(address))] : all;
    const names = ordered.map((address) => address + (isStuck(address) ? " (which did not settle)" : ""));
    return { on, reason: `${abridged(names)} ${purpose}` };
  }

  #lock(key: string, address: Address): void {
    this.#writers.set(key, address);
    this.#peer(address).locks.add(key);
  }

  #update(address: Address, change: Partial<Peer>): void {
    const peer = this.#peer(address);
    const { phase = peer.phase, ready = peer.ready, failing } = change;
    const matters =
      (ready && !peer.ready) ||
      (failing && !peer.failing) ||
      (change.awaitedRemovals !== undefined && peer.awaitedRemovals === undefined) ||
      ("pendingName" in change && !change.pendingName && peer.pendingName !== undefined) ||
      (phase !== peer.phase && (peer.phase === "new" || phase !== "working"));
    Object.assign(peer, change);
    if (!matters) return;
    peer.changedAt = ++this.#tick;
    for (const waiter of peer.waiters) this.#notify(waiter);
    peer.waiters.clear();
  }

  #lockKey({ location }: Job, exclusive: string | undefined): string | undefined {
    return location && exclusive !== undefined ? `${scopeOf(location)} ${exclusive}` : undefined;
  }

  /** A pass that is under way may still ask about a job that has been dropped. It is made to wait, and to look again. */
  #peer(address: Address): Omit<Peer, "job"> {
    return this.#peers.get(address) ?? { ...UNSEEN, changedAt: this.#lastDrop, waiters: new Set(), locks: new Set() };
  }
}
