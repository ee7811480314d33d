import type { Address } from "../../model/address.ts";
import { abridged, cached } from "../../model/collections.ts";
import type { Need } from "../../model/links.ts";
import type { Location } from "../../model/location.ts";
import { toMoveOrRemove, toRemovePart } from "../../model/remedies.ts";
import type { Problem, Step } from "../../model/step.ts";
import type { Diff } from "../diff/diff.ts";
import { linkKeyOf } from "./claims.ts";
import type { Job } from "./job.ts";

/** A wait that other resources end, not time. */
export interface Wait {
  readonly on: readonly Address[];
  readonly reason: string;
  /** True if those resources are removals that make room for this one. */
  readonly isForRoom?: boolean;
}

/** How far one resource has got in this run. */
export interface Progress extends Pick<Diff, "disowned" | "foreign" | "pendingName" | "former"> {
  /** `parked` is waiting for other resources. `settled` and `stuck` are final. */
  readonly phase: "new" | "working" | "parked" | "settled" | "stuck";
  readonly ready?: boolean;
  /** Whether it is about to be created, or replaced. */
  readonly coming?: boolean;
  /** The removals that its next step waits for. */
  readonly awaitedRemovals?: readonly Address[];
  /** Whether its last pass ended in a failure that is to be tried again. */
  readonly failing?: boolean;
  /** For another engine's resource, which has no record here: when it was last created or changed. */
  readonly writtenAt?: number;
  /** The tick of the last change that a waiter might care about. */
  readonly changedAt: number;
}

/** A job that waits for more than this many is not woken by each of them. */
const FEW = 10;

export function keptWithParent(parent: Address): Problem {
  return { cause: `it is part of ${parent}, which cannot be removed`, remedy: toRemovePart() };
}

/**
 * What the resources of one run know of each other. One that waits for another sets no timer, and is woken by a change
 * in that one. So a wait that nothing can end lets the run end too, and is reported.
 */
export class DependencyTracker {
  readonly #progress = new Map<Address, Progress>();
  readonly #waiters = new Map<Address, Set<Address>>();
  /** For each waiter, how many more changes it takes to wake it. */
  readonly #changesLeft = new Map<Address, number>();
  /** For each exclusive key, who wrote under it last. They hold it for as long as they are working. */
  readonly #writers = new Map<string, Address>();
  readonly #wake: (address: Address) => void;
  #tick = 0;
  #lastDrop = 0;

  constructor(wake: (address: Address) => void) {
    this.#wake = wake;
  }

  /** Taken before a resource is read, to tell afterwards whether the others have moved on meanwhile. */
  now(): number {
    return this.#tick;
  }

  /** A pass that is under way may still ask about a resource that has been dropped. It is made to read again. */
  of(address: Address): Progress {
    return this.#progress.get(address) ?? { phase: "new", changedAt: this.#lastDrop };
  }

  /** Makes a resource one that has yet to be read. Until it is, a switchover that it had planned still stands. */
  reset(address: Address): void {
    this.#progress.set(address, { phase: "new", former: this.of(address).former, changedAt: ++this.#tick });
    this.#notifyWaitersOf(address);
  }

  drop(address: Address): void {
    for (const kept of [this.#progress, this.#changesLeft]) kept.delete(address);
    this.#lastDrop = ++this.#tick;
    this.#notifyWaitersOf(address);
  }

  update(address: Address, change: Partial<Progress>): void {
    const before = this.#progress.get(address);
    if (!before) return;
    const after = { ...before, ...change };
    const matters =
      (after.ready && !before.ready) ||
      (after.failing && !before.failing) ||
      (after.awaitedRemovals && !before.awaitedRemovals) ||
      (before.pendingName && !after.pendingName) ||
      (after.phase !== before.phase && (before.phase === "new" || after.phase !== "working"));
    this.#progress.set(address, matters ? { ...after, changedAt: ++this.#tick } : after);
    if (matters) this.#notifyWaitersOf(address);
  }

  /** Keeps other resources from writing under this key for as long as this one is working. */
  lock(address: Address, location: Location | undefined, exclusive: string | undefined): void {
    if (location && exclusive !== undefined) this.#writers.set(linkKeyOf(location, exclusive), address);
  }

  /**
   * Wakes `waiter` at the next change in any of these, or at once if there has been one since its read. A wait for many
   * needs them all, so it is woken when half have changed, and its cost is the sum of those halves.
   */
  await(waiter: Address, on: readonly Address[], since: number): void {
    const all = [...new Set(on)];
    const unchanged = all.filter((address) => this.of(address).changedAt <= since);
    const active = all.length - this.#in(all, "stuck").length;
    const left = (active > FEW ? Math.ceil(active / 2) : 1) - (all.length - unchanged.length);
    this.#changesLeft.set(waiter, left);
    if (left <= 0) this.#notify(waiter);
    else for (const address of unchanged) cached(this.#waiters, address, () => new Set()).add(waiter);
  }

  /** Undefined if all of them have settled. */
  untilSettled(addresses: readonly Address[], purpose: string): Wait | undefined {
    return this.#waitFor(this.#unsettled(addresses), purpose);
  }

  /** What keeps a step from being sent now, as far as other resources go. It changes nothing. */
  obstacleTo(job: Job, step: Step, since: number): Wait | Problem | undefined {
    let obstacle = job.resource ? this.#obstacleToWrite(job) : this.#obstacleToRemoval(job, step);
    for (const need of step.needs ?? []) obstacle ??= this.#obstacleFrom(need, job, since);
    if (obstacle) return obstacle;
    const writer = job.location && this.#writers.get(linkKeyOf(job.location, step.exclusive ?? ""));
    if (writer === undefined || writer === job.address || !this.#progress.has(writer)) return undefined;
    const { phase, changedAt } = this.of(writer);
    const isWriting = phase === "new" || phase === "working" || changedAt > since;
    return this.#waitFor(isWriting ? [writer] : [], "to finish its own change");
  }

  #obstacleToWrite({ dependencies, resource }: Job): Wait | undefined {
    const unready = dependencies.filter((address) => !this.of(address).ready);
    const sources = (resource?.inputs ?? []).map(({ from }) => from);
    const changing = this.#in(sources, "working").filter((address) => !this.of(address).failing);
    return this.#waitFor(unready, "to be Ready") ?? this.#waitFor(changing, "to finish its own change");
  }

  /** Nothing is taken off a resource until it is clear that it can go. */
  #obstacleToRemoval(job: Job, step: Step): Wait | Problem | undefined {
    const { address, parents } = job;
    const [stuckParent] = this.#in(parents, "stuck");
    if (stuckParent) return keptWithParent(stuckParent);
    const { pendingName } = this.of(address);
    if (pendingName) {
      const wait = this.#waitFor(pendingName.sources, `to show whether ${pendingName.address} names this resource`);
      return { on: [...pendingName.sources, pendingName.address], reason: wait?.reason ?? "" };
    }
    const undecided = parents.filter((parent) => this.of(parent).pendingName);
    if (undecided.length > 0) return this.#waitFor(undecided, "to know whether it is to be removed");
    const uncreated = this.#unsettled(step.effect === "delete" ? job.possibleRenames() : []);
    const [failed] = this.#in(uncreated, "stuck");
    if (failed) {
      return {
        cause: `${failed}, of the same type, could not be created, and may be meant for this resource`,
        remedy: toMoveOrRemove(address, failed),
      };
    }
    if (uncreated.length > 0) return this.#waitFor(uncreated, "to be created, since it may be meant for this resource");
    // The other parts matter only while the whole has yet to be removed.
    const siblings = job.siblings(this.#unsettled(parents));
    const [stuckSibling] = this.#in(siblings, "stuck");
    if (stuckSibling)
      return { cause: `what it is part of cannot be removed, because ${stuckSibling} cannot`, remedy: toRemovePart() };
    return (
      this.#waitFor(this.#in(siblings, "new"), "to be read") ??
      this.untilSettled(job.users(), "to settle, so that nothing uses the old one") ??
      this.untilSettled(job.dependants(), "to be removed")
    );
  }

  #obstacleFrom(need: Need, job: Job, since: number): Wait | Problem | undefined {
    const isOpen = (address: Address): boolean =>
      this.of(address).phase !== "settled" || this.of(address).changedAt > since;
    // One that has turned out to be someone else's since this job was read calls for a new plan.
    const providers = job.providersOf(need).filter((address) => !this.of(address).foreign || isOpen(address));
    // This removal goes first after all if it makes room for one of them.
    if (providers.some((address) => this.of(address).awaitedRemovals?.includes(job.address))) return undefined;
    const wait = this.#waitFor(providers.filter(isOpen), `since ${need.cause}`);
    if (wait) return { ...wait, isForRoom: need.gone && job.resource !== undefined };
    // Once they have all settled, only a late read can hide the result, so the step is worth a try.
    return providers.length === 0 || need.strict ? { cause: need.cause, remedy: need.remedy } : undefined;
  }

  #in(addresses: readonly Address[], phase: Progress["phase"]): Address[] {
    return addresses.filter((address) => this.of(address).phase === phase);
  }

  #unsettled(addresses: readonly Address[]): Address[] {
    return addresses.filter((address) => this.of(address).phase !== "settled");
  }

  #waitFor(on: readonly Address[], purpose: string): Wait | undefined {
    if (on.length === 0) return undefined;
    const all = [...new Set(on)];
    const stuck = new Set(this.#in(all, "stuck"));
    // Those that need a person must not be among the names that are left out.
    const ordered = all.length > FEW ? [...new Set([...stuck, ...all])] : all;
    const names = ordered.map((address) => address + (stuck.has(address) ? " (which did not settle)" : ""));
    return { on, reason: `${abridged(names)} ${purpose}` };
  }

  #notifyWaitersOf(address: Address): void {
    const waiters = this.#waiters.get(address) ?? [];
    this.#waiters.delete(address);
    for (const waiter of waiters) this.#notify(waiter);
  }

  #notify(waiter: Address): void {
    const left = (this.#changesLeft.get(waiter) ?? 1) - 1;
    if (left > 0) this.#changesLeft.set(waiter, left);
    else {
      this.#changesLeft.delete(waiter);
      this.#wake(waiter);
    }
  }
}
