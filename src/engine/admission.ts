import type { Address } from "../model/address.ts";
import { SECOND } from "../model/clock.ts";
import { cached } from "../model/collections.ts";
import { describeCycle } from "../model/graph.ts";
import type { Location } from "../model/location.ts";
import type { Resource } from "../model/resource.ts";
import { StoreError } from "../model/store.ts";
import { messageOf, UserError } from "../model/user-error.ts";
import { endsWithin } from "./background.ts";
import { typeKeyOf } from "./graph/claims.ts";
import { errorOf, isResting, type Locatable, type Locator } from "./graph/locator.ts";
import { type Move, MoveFinder, mayMoveAlone, withCounterparts } from "./graph/moves.ts";
import type { Declaration, DesiredState, Fault, LocatedResource, Node } from "./graph/node.ts";
import type { Run } from "./run.ts";
import type { Workers } from "./workers.ts";

/** In a watch, for how long a batch waits for a call that concerns one resource. */
const GRACE = 2 * SECOND;
const STORE_RETRY_DELAY = 30 * SECOND;

/** What outlasts one batch. */
export interface AdmissionParts extends Run {
  readonly workers: Workers;
  readonly locator: Locator;
  /** Calls that a batch did not wait for, so that a later one can use their results. */
  readonly slowCalls: Map<Address, Partial<Record<Step, Promise<unknown>>>>;
  /** Whether it has changed again, and so belongs to the next batch. */
  isQueued(address: Address): boolean;
  retryAt(address: Address, at: number): void;
}

type Step = "idle" | "locate" | "prepare";

const typeOf = ({ kind, resource, location }: LocatedResource): string =>
  typeKeyOf(kind, kind.identify(resource.spec), location);

/**
 * Takes one batch of changes into the graph, and starts the resources concerned. It touches only those, and whatever is
 * related to them. In a watch, a resource whose call is slow or fails is left to a later batch, and delays no other.
 */
export class Admission {
  readonly #parts: AdmissionParts;
  readonly #isStrict: boolean;
  /** All that this batch has stopped, with their desired states. */
  readonly #batch = new Map<Address, DesiredState | undefined>();
  /** The others that must be told, and for each whether it shares a claim with one of the batch. */
  readonly #related = new Map<Address, boolean>();
  readonly #faults = new Map<Address, Fault>();
  /** The calls that are dropped when this batch ends. One that turns out to be slow leaves this map. */
  readonly #slowCalls: AdmissionParts["slowCalls"] = new Map();

  constructor(parts: AdmissionParts, isStrict: boolean) {
    this.#parts = parts;
    this.#isStrict = isStrict;
  }

  async run(changes: ReadonlyMap<Address, DesiredState | undefined>, maySkip: boolean): Promise<void> {
    const { runtime, state, graph, activity } = this.#parts;
    for (const [address, desired] of changes) this.#include(address, { desired });
    for (const address of this.#batch.keys())
      for (const other of graph.followersOf(address).concat(graph.nodeOf(address)?.nextInCycles ?? []))
        this.#include(other);
    const kinds = [...this.#batch].map(
      ([address, desired]) => (desired?.type === "present" ? desired.resource : state.get(address))?.kind,
    );
    await runtime.clock.hold(runtime.kinds.load(kinds.filter((kind) => kind !== undefined)));
    const busy = [...this.#batch].filter(([address, desired]) => desired?.type !== "held" && activity.isBusy(address));
    await this.#gather("idle", busy, (_, address) => activity.quiet([address], true));

    await this.#declare();
    if (runtime.signal.aborted) return;
    this.#breakCycles();
    for (let moves = this.#findMoves(); moves.length > 0; moves = this.#findMoves()) await this.#move(moves);
    await this.#findRemovals();
    this.#start(maySkip);
  }

  #include(address: Address, { desired }: Pick<Node, "desired"> = this.#parts.graph.nodeOf(address) ?? {}): void {
    if (this.#batch.has(address)) return;
    const { workers, slowCalls, isQueued } = this.#parts;
    this.#batch.set(address, desired);
    // One that has changed again must not leave this batch's calls to the next.
    this.#slowCalls.set(address, isQueued(address) ? {} : cached(slowCalls, address, () => ({})));
    workers.suspend(address);
    this.#noteRelated(address);
  }

  #noteRelated(address: Address): void {
    const { graph, policy } = this.#parts;
    if (policy.mode !== "watch") return;
    for (const other of graph.relativesOf(address)) this.#related.set(other, this.#related.get(other) ?? false);
    for (const other of graph.claims.withSameClaim(address)) this.#related.set(other, true);
  }

  /** Returns the results that come in time. A resource whose result is late has a fault until it is admitted again. */
  async #gather<Input, Result>(
    step: Step,
    inputs: Iterable<readonly [Address, Input]>,
    call: (input: Input, address: Address) => Promise<Result>,
  ): Promise<Map<Address, Result>> {
    const { runtime, graph, readmit } = this.#parts;
    const results = new Map<Address, Result>();
    const wanted = [...inputs].filter(([address]) => !this.#faults.has(address));
    const calls = wanted.map(async ([address, input]) => {
      const earlier = this.#slowCalls.get(address) ?? {};
      const calling = (step !== "idle" && (earlier[step] as Promise<Result> | undefined)) || call(input, address);
      earlier[step] = calling;
      results.set(address, await calling);
      const isLate = !this.#slowCalls.has(address);
      if (isLate && this.#parts.slowCalls.get(address) === earlier) readmit(address);
    });
    if (calls.length > 0)
      await (this.#isStrict && step !== "prepare" ? Promise.all(calls) : this.#endsInTime(Promise.all(calls)));
    for (const [address] of wanted.filter(([one]) => !results.has(one))) {
      // A failure stays on show while the next try is under way.
      const { fault } = graph.nodeOf(address) ?? {};
      this.#faults.set(address, fault?.type === "location" ? fault : { type: step === "idle" ? "busy" : "locating" });
      this.#slowCalls.delete(address);
    }
    // A command that is stopped this early still says which call it was waiting for.
    return runtime.signal.aborted && !this.#isStrict ? new Map() : results;
  }

  #endsInTime(work: Promise<unknown>): Promise<boolean> {
    const { runtime, policy } = this.#parts;
    return policy.mode === "watch" ? endsWithin(runtime.clock, GRACE, work) : work.then(() => true);
  }

  async #locate(resources: Iterable<readonly [Address, Locatable]>): Promise<Map<Address, Location>> {
    const { locator, retryAt } = this.#parts;
    const locations = new Map<Address, Location>();
    const attempts = this.#isStrict ? undefined : 1;
    for (const [address, result] of await this.#gather("locate", resources, (one) => locator.locate(one, attempts))) {
      if (!("failure" in result)) locations.set(address, result);
      else if (this.#isStrict) throw errorOf(result.failure);
      else {
        const { message: cause, remedy, class: kind } = result.failure;
        this.#faults.set(address, { type: "location", problem: { cause, remedy }, isTransient: kind !== "permanent" });
        retryAt(address, result.retryAt);
      }
    }
    return locations;
  }

  /** Finds the account of each manifest, lets its kind load what it needs, and puts it in the graph. */
  async #declare(): Promise<void> {
    const { runtime, state, graph, values, locator, policy, readmit } = this.#parts;
    for (const [address, desired] of this.#batch) {
      const { kind = "", spec } = desired?.type === "present" ? desired.resource : {};
      values.declare(address, runtime.kinds.get(kind)?.knownOutputs?.(spec));
    }
    const resources = new Map<Address, Resource>();
    for (const [address, desired] of this.#batch)
      if (desired?.type === "present") resources.set(address, values.bind(desired.resource));
    const locations = await this.#locate(resources);
    const located = new Map<Address, LocatedResource>();
    for (const [address, resource] of resources) {
      const location = locations.get(address);
      if (location && policy.partition?.isElsewhere(address, location))
        this.#faults.set(address, { type: "elsewhere" });
      else if (location) located.set(address, { resource, location, kind: runtime.kinds.require(resource.kind) });
    }
    // One that cannot be prepared says so in its first pass.
    const unprepared = [...located].filter(
      ([address, { resource, kind }]) => kind.prepare && !isResting(resource, state.get(address), runtime.clock.now()),
    );
    const prepared = await this.#gather("prepare", unprepared, async (one) =>
      (await locator.prepare(one.resource, one.location)) ? [] : [typeOf(one)],
    );
    for (const typeKey of new Set([...prepared.values()].flat()))
      for (const other of graph.notePrepared(typeKey)) if (!this.#batch.has(other)) readmit(other);

    for (const [address, desired] of this.#batch) {
      const found = located.get(address);
      const fault = this.#faults.get(address);
      let declaration: Declaration | undefined;
      if (found && !fault) {
        const isPrepared = !found.kind.prepare || graph.prepared.has(typeOf(found));
        declaration = { ...found, isPrepared, isNew: this.#isNew(address) };
      } else if (resources.has(address) && (fault?.type === "busy" || fault?.type === "locating")) {
        // Until a slow call has ended, the others see the manifest as it was.
        declaration = graph.nodeOf(address)?.declaration;
      }
      graph.patch(address, { desired, fault, declaration, nextInCycles: undefined });
      if (resources.has(address)) graph.patch(address, { removing: undefined });
    }
    for (const address of this.#batch.keys()) graph.index(address);
  }

  #isNew(address: Address): boolean {
    return this.#parts.state.get(address)?.external?.externalName === undefined;
  }

  /** Takes the manifests that are at fault out of the graph, until no cycle is left. */
  #breakCycles(): void {
    const { graph, readmit } = this.#parts;
    const cycles = [...graph.declared.cycles(this.#batch.keys())];
    for (const cycle of cycles) {
      if (this.#isStrict) throw new UserError(`Nothing was done, because ${describeCycle(cycle)}.`);
      const problem = { cause: describeCycle(cycle), remedy: "Remove one link." };
      const nextOf = (at: number): Address => cycle[at + 1]?.address ?? "";
      const members = cycle.slice(0, -1);
      for (const [at, { address }] of members.entries()) {
        // While a slow call is under way, the graph has its manifest as it was, and the new one may have no cycle.
        if (!this.#batch.has(address) && graph.nodeOf(address)?.fault) readmit(address);
        this.#include(address);
        graph.patch(address, { nextInCycles: [...(graph.nodeOf(address)?.nextInCycles ?? []), nextOf(at)] });
      }
      // Only what a manifest says can be at fault, so a link that is merely implied does not stop its owner.
      const culprits = members.filter(({ dependsOn }, at) => dependsOn.includes(nextOf(at)));
      for (const { address } of culprits.length > 0 ? culprits : members)
        this.#fail(address, { type: "cycle", problem });
    }
    if (cycles.length > 0) this.#breakCycles();
  }

  #fail(address: Address, fault: Fault): void {
    const { graph } = this.#parts;
    this.#faults.set(address, fault);
    graph.patch(address, fault.type === "cycle" ? { fault, declaration: undefined } : { fault });
    graph.index(address);
  }

  /** Finds moves among the batch and all that share a claim, a name or an intent with it. */
  #findMoves(): Move[] {
    const { runtime, graph, isQueued } = this.#parts;
    const involved = new Set(this.#batch.keys());
    const [visited, linked] = [new Set<string>(), new Set<Address>()];
    for (const address of involved)
      for (const other of graph.claims.counterpartsOf(address, visited)) {
        involved.add(other);
        if (other !== address) linked.add(address).add(other);
      }
    // Leaving out the rest keeps a large batch from needing all its records in memory at once.
    const mayMove = (address: Address): boolean =>
      linked.has(address) || mayMoveAlone(graph.claims.locatedAt(address), graph.recordOf(address));
    const movable = [...involved].filter(
      (address) => !graph.isFrozen(address) && !isQueued(address) && mayMove(address),
    );
    const located = movable.flatMap((address) => graph.claims.update(address) ?? []);
    const records = movable.flatMap((address) => graph.recordOf(address) ?? []);
    return new MoveFinder(runtime, located, records, graph.multiTenant).find();
  }

  /** The moves that the run's policy allows. One that it refuses stops its parties, and the moves that depend on it. */
  #allowed(moves: readonly Move[]): readonly Move[] {
    const { state, graph, policy } = this.#parts;
    if (!policy.checkMove) return moves;
    const allowed: Move[] = [];
    for (const move of moves) {
      const checked = policy.checkMove(move, state, graph.nodeOf(move.taker.address)?.declaration);
      if ("taker" in checked) allowed.push(checked);
      else if (!this.#faults.has(move.from))
        for (const address of withCounterparts([move.from], moves))
          this.#fail(address, { type: "move", problem: checked });
    }
    return allowed.filter(({ from }) => this.#faults.get(from)?.type !== "move");
  }

  /** Stores the moves, or else stops their parties until they can be. */
  async #move(moves: readonly Move[]): Promise<void> {
    const { runtime, state, graph, values, activity, readmit, retryAt } = this.#parts;
    const parties = [...new Set(moves.flatMap(({ from, taker }) => [from, taker.address]))];
    const postpone = (addresses: readonly Address[]): void => {
      const linked = withCounterparts(addresses, moves);
      for (const address of linked) this.#fail(address, { type: "busy" });
      void activity.quiet(linked, false).then(() => linked.forEach(readmit));
    };
    for (const address of parties) this.#include(address);
    const busy = (): Address[] => parties.filter((address) => activity.isBusy(address));
    if (busy().length > 0) {
      // Their records may change before their calls end, so the moves are found again.
      if (!(await this.#endsInTime(activity.quiet(parties, false)))) postpone(busy());
      return;
    }
    const allowed = this.#allowed(moves);
    let failing: Address[] = [];
    const store = async (): Promise<void> => {
      for (const { from, giver, taker } of allowed) {
        failing = [from, taker.address];
        // The taker is written before the giver, so a kill in between loses nothing.
        await state.save(taker);
        await (giver ? state.save(giver) : state.remove(from));
        if (from !== taker.address) graph.patch(taker.address, { movedFrom: from });
      }
    };
    const storing = store();
    for (const address of parties) void activity.track(address, storing).catch(() => undefined);
    try {
      if (!(await this.#endsInTime(storing))) postpone(parties);
    } catch (error) {
      if (this.#isStrict || !(error instanceof StoreError)) throw error;
      for (const address of withCounterparts(failing, moves)) {
        this.#fail(address, { type: "store", problem: { cause: messageOf(error) }, isTransient: true });
        retryAt(address, runtime.clock.now() + STORE_RETRY_DELAY);
      }
    }
    // A move brings stored values with it, and those may tell what another manifest names.
    for (const address of this.#batch.keys()) {
      const resource = graph.nodeOf(address)?.declaration?.resource;
      if (resource) graph.patchDeclaration(address, { isNew: this.#isNew(address), resource: values.bind(resource) });
      graph.index(address);
    }
  }

  /** Decides which records go, and finds their accounts. */
  async #findRemovals(): Promise<void> {
    const { graph } = this.#parts;
    for (const address of this.#batch.keys()) for (const other of graph.followersOf(address)) this.#include(other);
    const removals = new Set([...this.#batch.keys()].filter((address) => graph.isToBeRemoved(address)));
    const held = new Map<Address, Locatable>();
    for (const record of [...removals].map(graph.recordOf))
      if (record?.external) held.set(record.address, { ...record, spec: record.external.spec });
    const locations = await this.#locate(held);
    for (const address of this.#batch.keys()) {
      const removing = removals.has(address) ? { location: locations.get(address) } : undefined;
      const [node, fault] = [graph.nodeOf(address), this.#faults.get(address)];
      // A manifest that was admitted without a fault has just been indexed.
      if (node?.declaration && !(node.removing ?? removing ?? node.fault ?? fault)) continue;
      graph.patch(address, { removing, fault });
      graph.index(address);
    }
  }

  #start(maySkip: boolean): void {
    const { runtime, graph, workers, slowCalls, isQueued, readmit } = this.#parts;
    if (runtime.signal.aborted) return;
    // One that shares a claim with a resource of the next batch goes with that, since the two may need a move.
    for (const address of this.#batch.keys()) if (graph.claims.withSameClaim(address).some(isQueued)) readmit(address);
    const addresses = [...this.#batch.keys()].filter((address) => !isQueued(address));
    for (const [address, calls] of this.#slowCalls) if (slowCalls.get(address) === calls) slowCalls.delete(address);
    for (const address of addresses) graph.noteQueued(address, undefined);
    const isDeclared = (address: Address): boolean => this.#batch.get(address)?.type === "present";
    for (const address of addresses.filter(isDeclared)) workers.start(address, maySkip);
    for (const address of addresses.filter((one) => !isDeclared(one))) {
      if (graph.nodeOf(address)?.removing) workers.start(address);
      else if (this.#batch.get(address)?.type !== "remote") workers.drop(address);
    }
    for (const address of addresses) this.#noteRelated(address);
    for (const [address, hasClaimChanged] of this.#related)
      if (!this.#batch.has(address)) workers.reconsider(address, hasClaimChanged);
  }
}
