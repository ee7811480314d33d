import type { Address } from "../model/address.ts";
import { MINUTE } from "../model/clock.ts";
import { describeCycle } from "../model/graph.ts";
import type { Location } from "../model/location.ts";
import type { Resource } from "../model/resource.ts";
import { StoreError } from "../model/store.ts";
import { messageOf, UserError } from "../model/user-error.ts";
import { endsWithin, GRACE } from "./background.ts";
import { type Move, typeKeyOf } from "./graph/claims.ts";
import { errorOf, type Locatable, type Locator, type Unavailable } from "./graph/locator.ts";
import { findMoves, withCounterparts } from "./graph/moves.ts";
import type { DesiredState, Fault, Node } from "./graph/node.ts";
import { OBSERVE } from "./pacing/backoff.ts";
import type { Parts, Workers } from "./workers.ts";

/** What outlasts one batch. */
export interface AdmissionParts extends Parts {
  readonly workers: Workers;
  readonly locator: Locator;
  /** Calls that a batch did not wait for, so that a later one can use their results. */
  readonly slowCalls: Map<Address, Partial<Record<Step, Promise<unknown>>>>;
  /** For each member of a dependency cycle, all its members. */
  readonly cycles: Map<Address, readonly Address[]>;
  /** Whether it has changed again, and so belongs to the next batch. */
  isQueued(address: Address): boolean;
  retryAt(address: Address, at: number): void;
}

type Step = "idle" | "locate" | "prepare";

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
  readonly #slowCalls: AdmissionParts["slowCalls"] = new Map();

  constructor(parts: AdmissionParts, isStrict: boolean) {
    this.#parts = parts;
    this.#isStrict = isStrict;
  }

  async run(changes: ReadonlyMap<Address, DesiredState | undefined>, maySkip: boolean): Promise<void> {
    const { runtime, state, graph, workers, cycles } = this.#parts;
    for (const [address, desired] of changes) this.#include(address, { desired });
    for (const address of this.#batch.keys()) {
      const members = cycles.get(address) ?? [];
      for (const other of members) if (cycles.get(other) === members) cycles.delete(other);
      for (const other of [...graph.followersOf(address), ...members]) this.#include(other);
    }
    const kinds = [...this.#batch].map(
      ([address, desired]) => (desired?.type === "present" ? desired.resource : state.get(address))?.kind,
    );
    await runtime.clock.hold(runtime.kinds.load(kinds.filter((kind) => kind !== undefined)));
    const busy = [...this.#batch].filter(
      ([address, desired]) => desired?.type !== "held" && workers.activity.isBusy(address),
    );
    await this.#gather("idle", busy, (_, address) => workers.activity.quiet([address], true));

    await this.#declare();
    if (runtime.signal.aborted) return;
    this.#findCycles();
    for (let moves = this.#findMoves(); moves.length > 0; moves = this.#findMoves()) await this.#move(moves);
    await this.#findRemovals();
    this.#start(maySkip);
  }

  #include(address: Address, { desired }: Pick<Node, "desired"> = this.#parts.graph.nodeOf(address) ?? {}): void {
    if (this.#batch.has(address)) return;
    const { workers, slowCalls } = this.#parts;
    this.#batch.set(address, desired);
    this.#slowCalls.set(address, slowCalls.get(address) ?? {});
    slowCalls.set(address, this.#slowCalls.get(address) ?? {});
    workers.suspend(address);
    this.#noteRelated(address);
  }

  #noteRelated(address: Address): void {
    const { graph, policy } = this.#parts;
    if (policy.mode !== "watch") return;
    for (const other of graph.relativesOf(address)) this.#related.set(other, this.#related.get(other) ?? false);
    for (const other of graph.claims.rivalsOf(address)) this.#related.set(other, true);
  }

  /** Returns the results that come in time. A resource whose result is late has a fault until it is admitted again. */
  async #gather<Input, Result>(
    step: Step,
    inputs: Iterable<readonly [Address, Input]>,
    call: (input: Input, address: Address) => Promise<Result>,
  ): Promise<Map<Address, Result>> {
    const { runtime, graph, readmit } = this.#parts;
    const [results, late] = [new Map<Address, Result>(), new Set<Address>()];
    const wanted = [...inputs].filter(([address]) => !this.#faults.has(address));
    const calls = wanted.map(async ([address, input]) => {
      const earlier = this.#slowCalls.get(address) ?? {};
      const calling = (step !== "idle" && (earlier[step] as Promise<Result> | undefined)) || call(input, address);
      earlier[step] = calling;
      results.set(address, await calling);
      if (late.has(address) && this.#parts.slowCalls.get(address) === earlier) readmit(address);
    });
    if (calls.length > 0)
      await (this.#isStrict && step !== "prepare" ? Promise.all(calls) : this.#endsInTime(Promise.all(calls)));
    for (const [address] of wanted.filter(([one]) => !results.has(one))) {
      // A failure stays on show while the next try is under way.
      const { fault } = graph.nodeOf(address) ?? {};
      this.#faults.set(address, fault?.type === "location" ? fault : { type: step === "idle" ? "busy" : "locating" });
      this.#slowCalls.delete(address);
      late.add(address);
    }
    return runtime.signal.aborted ? new Map() : results;
  }

  #endsInTime(work: Promise<unknown>): Promise<boolean> {
    const { runtime, policy } = this.#parts;
    return policy.mode === "watch" ? endsWithin(runtime.clock, GRACE, work) : work.then(() => true);
  }

  async #locate(resources: Iterable<readonly [Address, Locatable]>): Promise<Map<Address, Location>> {
    const { locator, retryAt } = this.#parts;
    const locations = new Map<Address, Location>();
    const locate = (resource: Locatable): Promise<Location | Unavailable> =>
      locator.locate(resource, this.#isStrict ? undefined : 1);
    for (const [address, result] of await this.#gather("locate", resources, locate)) {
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
    const { runtime, state, graph, workers, locator, readmit } = this.#parts;
    const resources = new Map<Address, Resource>();
    for (const [address, desired] of this.#batch)
      if (desired?.type === "present") resources.set(address, workers.values.bind(desired.resource));
    const locations = await this.#locate(resources);
    const located = [...resources].flatMap(([address, resource]) => {
      const location = locations.get(address);
      return location ? [[address, { resource, location, kind: runtime.kinds.require(resource.kind) }] as const] : [];
    });
    // One that is paused, or waiting after a failure, causes no call. One that cannot be prepared says so in its first pass.
    const unprepared = located.filter(([address, { resource, kind }]) => {
      const isResting = (state.get(address)?.failures[OBSERVE]?.notBefore ?? 0) > runtime.clock.now();
      return kind.prepare && !resource.policies.paused && !isResting;
    });
    const prepared = await this.#gather("prepare", unprepared, async ({ resource, kind, location }) =>
      (await locator.prepare(resource, location)) ? undefined : typeKeyOf(kind, kind.identify(resource.spec), location),
    );
    for (const typeKey of new Set(prepared.values()))
      for (const other of typeKey === undefined ? [] : graph.notePrepared(typeKey))
        if (!this.#batch.has(other)) readmit(other);

    const declarations = new Map(located);
    for (const [address, desired] of this.#batch) {
      const [found, fault] = [declarations.get(address), this.#faults.get(address)];
      const isPrepared =
        found &&
        (!found.kind.prepare ||
          graph.prepared.has(typeKeyOf(found.kind, found.kind.identify(found.resource.spec), found.location)));
      const declaration = found && {
        ...found,
        isPrepared: isPrepared ?? false,
        isNew: state.get(address)?.external?.externalName === undefined,
      };
      // Until a slow call has ended, the others see the manifest as it was.
      const earlier =
        desired?.type === "present" && fault && !("problem" in fault) ? graph.nodeOf(address)?.declaration : undefined;
      graph.patch(address, {
        desired,
        fault,
        declaration: fault ? earlier : declaration,
        ...(desired?.type === "present" && { removing: undefined }),
      });
    }
    for (const address of this.#batch.keys()) graph.index(address);
  }

  #findCycles(): void {
    const { graph, cycles } = this.#parts;
    for (
      let found = [...graph.declared.cycles(this.#batch.keys())];
      found.length > 0;
      found = [...graph.declared.cycles(this.#batch.keys())]
    ) {
      for (const cycle of found) {
        if (this.#isStrict) throw new UserError(`Nothing was done, because ${describeCycle(cycle)}.`);
        const [members, problem] = [
          cycle.map(({ address }) => address),
          { cause: describeCycle(cycle), remedy: "Remove one link." },
        ];
        // Only what a manifest says can be at fault, so a link that is merely implied does not stop its owner.
        const culprits = cycle.filter((vertex, at) => vertex.dependsOn.includes(members[at + 1] ?? ""));
        for (const address of members) {
          this.#include(address);
          cycles.set(address, cycles.has(address) ? [...(cycles.get(address) ?? []), ...members] : members);
        }
        for (const { address } of culprits.length > 0 ? culprits : cycle)
          this.#fail(address, { type: "cycle", problem });
      }
    }
  }

  #fail(address: Address, fault: Fault): void {
    const { graph } = this.#parts;
    this.#faults.set(address, fault);
    graph.patch(address, fault.type === "cycle" ? { fault, declaration: undefined } : { fault });
    graph.index(address);
  }

  /** Looks for moves among the batch and all that share a claim, a name or an intent with it. */
  #findMoves(): Move[] {
    const { runtime, graph, isQueued } = this.#parts;
    const involved = new Set(this.#batch.keys());
    const visited = new Set<string>();
    for (const address of involved)
      for (const other of graph.claims.counterpartsOf(address, visited)) involved.add(other);
    const movable = [...involved].filter((address) => !graph.isFrozen(address) && !isQueued(address));
    const located = movable.flatMap((address) => graph.claims.update(address) ?? []);
    const records = movable.flatMap((address) => graph.recordOf(address) ?? []);
    return findMoves(runtime, located, new Map(records.map((record) => [record.address, record])), graph.multiTenant);
  }

  /** Stores the moves, or else stops their parties until they can be. */
  async #move(moves: readonly Move[]): Promise<void> {
    const { runtime, state, graph, workers, readmit, retryAt } = this.#parts;
    const parties = [...new Set(moves.flatMap(({ from, to }) => [from, to]))];
    const postpone = (addresses: readonly Address[]): void => {
      const linked = withCounterparts(addresses, moves);
      for (const address of linked) this.#fail(address, { type: "busy" });
      void workers.activity.quiet(linked, false).then(() => linked.forEach(readmit));
    };
    for (const address of parties) this.#include(address);
    const busy = (): Address[] => parties.filter((address) => workers.activity.isBusy(address));
    if (busy().length > 0) {
      // Their records may change before their calls end, so the moves are found again.
      if (!(await this.#endsInTime(workers.activity.quiet(parties, false)))) postpone(busy());
      return;
    }
    let failing: Address[] = [];
    const store = async (): Promise<void> => {
      for (const { from, to, giver, taker } of moves) {
        failing = [from, to];
        // The taker is written before the giver, so a kill in between loses nothing.
        await state.save(taker);
        await (giver ? state.save(giver) : state.remove(from));
        if (from !== to) graph.patch(to, { movedFrom: from });
      }
    };
    const storing = store();
    for (const address of parties) void workers.activity.track(address, storing).catch(() => undefined);
    try {
      if (!(await this.#endsInTime(storing))) postpone(parties);
    } catch (error) {
      if (this.#isStrict || !(error instanceof StoreError)) throw error;
      for (const address of withCounterparts(failing, moves)) {
        this.#fail(address, { type: "store", problem: { cause: messageOf(error) }, isTransient: true });
        retryAt(address, runtime.clock.now() + MINUTE / 2);
      }
    }
    // A move brings stored values with it, and those may tell what another manifest names.
    for (const address of this.#batch.keys()) {
      const declaration = graph.nodeOf(address)?.declaration;
      const isNew = state.get(address)?.external?.externalName === undefined;
      if (declaration)
        graph.patch(address, {
          declaration: { ...declaration, isNew, resource: workers.values.bind(declaration.resource) },
        });
      graph.index(address);
    }
  }

  /** Decides which records go, and finds their accounts. */
  async #findRemovals(): Promise<void> {
    const { graph } = this.#parts;
    for (const address of this.#batch.keys()) for (const other of graph.followersOf(address)) this.#include(other);
    const removals = new Set([...this.#batch.keys()].filter((address) => graph.isToBeRemoved(address)));
    const locations = await this.#locate(
      [...removals].flatMap((address) => {
        const record = graph.recordOf(address);
        return record?.external ? [[address, { ...record, spec: record.external.spec }] as const] : [];
      }),
    );
    for (const address of this.#batch.keys()) {
      const removing = removals.has(address) ? { location: locations.get(address) } : undefined;
      graph.patch(address, { removing, fault: this.#faults.get(address) });
      graph.index(address);
    }
  }

  #start(maySkip: boolean): void {
    const { runtime, graph, workers, slowCalls, isQueued, readmit } = this.#parts;
    if (runtime.signal.aborted) return;
    // One that shares a claim with a resource of the next batch goes with that, since the two may need a move.
    for (const address of this.#batch.keys()) if (graph.claims.rivalsOf(address).some(isQueued)) readmit(address);
    const addresses = [...this.#batch.keys()].filter((address) => !isQueued(address));
    for (const [address, calls] of this.#slowCalls) if (slowCalls.get(address) === calls) slowCalls.delete(address);
    const isDeclared = (address: Address): boolean => this.#batch.get(address)?.type === "present";
    for (const address of addresses.filter(isDeclared)) workers.start(address, maySkip);
    for (const address of addresses.filter((one) => !isDeclared(one))) {
      if (graph.nodeOf(address)?.removing) workers.start(address);
      else workers.drop(address);
    }
    for (const address of addresses) this.#noteRelated(address);
    for (const [address, hasClaimChanged] of this.#related)
      if (!this.#batch.has(address)) workers.reconsider(address, hasClaimChanged);
  }
}
