import type { Address } from "../../model/address.ts";
import { AddressIndex } from "../../model/collections.ts";
import type { Context } from "../context.ts";
import type { KubeObject } from "../kube/objects.ts";
import type { ManagedObject } from "../objects/managed-object.ts";
import { isFinalized, isTerminating } from "../sync/deletion.ts";
import { claimantOf } from "../sync/disposition.ts";
import type { Reading } from "../sync/reading.ts";
import type { Remotes } from "./contract.ts";
import type { Placement } from "./placement.ts";
import { RemoteOutputs } from "./remote-outputs.ts";
import { currentPhaseOf, dependenciesOf, remoteResourceOf, reporterAt } from "./reports.ts";
import { NO_ACCOUNT } from "./shard-status.ts";

/** Shows the engine the objects of other replicas, by their status, so that references and ordering cross shards. */
export class RemoteObjects implements Remotes {
  readonly #context: Context;
  readonly #placement: Placement;
  readonly #isRemote: (address: Address) => boolean;
  readonly #outputs: RemoteOutputs;
  /** The objects of every shard, by the dependencies that their status lists. */
  readonly #users = new AddressIndex();

  constructor(context: Context, placement: Placement, isRemote: (address: Address) => boolean) {
    this.#context = context;
    this.#placement = placement;
    this.#isRemote = isRemote;
    this.#outputs = new RemoteOutputs(context, (address) => this.mirror(address));
  }

  /** Takes a change that the cache already has. */
  noteChange({ address, uid }: ManagedObject, latest: KubeObject | undefined): void {
    const reporter = reporterAt(this.#context, address);
    this.#users.set(address, reporter ? dependenciesOf(reporter) : []);
    if (!reporter || reporter.uid === uid) this.#outputs.note(address, latest);
    this.mirror(address);
  }

  requireOutputs(reading: Reading): void {
    for (const { from } of reading.resource?.inputs ?? []) {
      this.#outputs.track(from, reading);
      const arriving = this.fetchOutputs(from);
      if (arriving && !reading.sources.arriving.includes(arriving)) reading.sources.arriving.push(arriving);
    }
  }

  fetchOutputs(address: Address): Promise<void> | undefined {
    const object = this.#remoteAt(address);
    return object && this.#outputs.fetch(object);
  }

  mirror(address: Address): void {
    const [{ engine, reader }, object] = [this.#context, this.#remoteAt(address)];
    if (!object) return;
    const phase = currentPhaseOf(object);
    const isStopped = phase === "NotReconciled";
    // One that has no resource, and is not reconciled yet, may be the new name of an object that is being deleted here.
    const isUnplaced = this.#placement.accountOf(address) === NO_ACCOUNT && phase !== "Settled";
    const mayClaim = (isStopped || !phase || isUnplaced) && !object.shard?.instance && !isTerminating(object);
    const claimant = mayClaim ? claimantOf(object, reader.read(address)?.resource, !isStopped) : undefined;
    if (!mayClaim) reader.release(address);
    const outputs = this.#outputs.of(address);
    if (isStopped) engine.hold(address, claimant);
    else engine.mirror(address, { ...remoteResourceOf(this.#context, object), outputs }, claimant);
  }

  /** A deposed instance is deleted only once its users in other shards have settled on its successor. */
  noteRecords(address: Address): void {
    if (this.#context.shard.of(address).length > 1) for (const user of this.#users.get(address)) this.mirror(user);
  }

  usersOf(used: Address): ManagedObject[] {
    const [placement, { shard }] = [this.#placement, this.#context];
    const isApart = (user: Address): boolean =>
      placement.accountOf(user) !== placement.accountOf(used) || !shard.isLoaded(user);
    const users = this.#users
      .get(used)
      .filter(isApart)
      .flatMap((user) => reporterAt(this.#context, user) ?? [])
      .filter((user) => user.shard?.instance && !isFinalized(user));
    // Deletions that wait for each other would never end.
    const waiting = users.some(isTerminating) ? this.#deletionsAfter(used) : undefined;
    return users.filter(({ address }) => !waiting?.has(address));
  }

  dependenciesOf(address: Address): readonly Address[] {
    return this.#users.keysOf(address);
  }

  isStopped(address: Address): boolean {
    const object = this.#remoteAt(address);
    return object !== undefined && currentPhaseOf(object) === "NotReconciled";
  }

  /** The deletions that wait for this one, directly or not, by statuses that were written since they began. */
  #deletionsAfter(first: Address): Set<Address> {
    const isBeingDeleted = (address: Address): boolean => {
      const object = reporterAt(this.#context, address);
      return object !== undefined && isTerminating(object) && currentPhaseOf(object) !== undefined;
    };
    const found = new Set([first].filter(isBeingDeleted));
    for (const address of found)
      for (const used of this.dependenciesOf(address).filter(isBeingDeleted)) found.add(used);
    return found;
  }

  #remoteAt(address: Address): ManagedObject | undefined {
    return this.#isRemote(address) ? reporterAt(this.#context, address) : undefined;
  }
}
