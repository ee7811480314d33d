import type { Partition } from "../../engine/graph/remote.ts";
import type { Address } from "../../model/address.ts";
import type { Location } from "../../model/location.ts";
import type { Context } from "../context.ts";
import { KubeError } from "../kube/client.ts";
import { type KubeObject, MERGE_PATCH } from "../kube/objects.ts";
import type { ShardStats } from "../monitoring/metrics.ts";
import { type ManagedObject, objectPathOf } from "../objects/managed-object.ts";
import type { Disposition } from "../sync/disposition.ts";
import { Balancer } from "./balancer.ts";
import type { Shards } from "./contract.ts";
import { Handover, type HandoverHooks } from "./handover.ts";
import { Placement } from "./placement.ts";
import { RemoteObjects } from "./remote-objects.ts";
import type { Replica } from "./replica.ts";
import { currentPhaseOf, dependenciesOf, placedStatusOf, shardStatusOf } from "./reports.ts";
import { NO_ACCOUNT, type ShardStatus } from "./shard-status.ts";

export interface ShardingHooks extends Omit<HandoverHooks, "onDrained" | "endTerm"> {
  /** Brings the status of the objects at an address up to date. */
  publish(address: Address): void;
  /** Wakes the deletions that wait for an object. */
  wake(address: Address): void;
}

/** What the status of an object that refers to this one depends on. */
const reportedBy = (object: ManagedObject | undefined): string =>
  [object?.shard?.account, object?.shard?.instance, object && currentPhaseOf(object) === "NotReconciled"].join();

/** The engine is made before its sharding is, so this looks that up at each call. */
export function partitionOf(sharding: () => Sharding | undefined): Partition {
  return {
    isElsewhere: (address, location) => sharding()?.isElsewhere(address, location) ?? false,
    areTogether: (a, b) => sharding()?.areTogether(a, b) ?? true,
    isHandedOver: (address) => sharding()?.handover.isHandedOver(address) ?? false,
  };
}

/**
 * `--shard-by account`. Every replica watches all the objects, and has one engine. It reconciles the objects of the
 * accounts whose Leases it holds, and knows the others by their status.
 */
export class Sharding implements Shards {
  readonly handover: Handover;
  readonly remote: RemoteObjects;
  readonly #context: Context;
  readonly #replica: Replica;
  readonly #hooks: ShardingHooks;
  readonly #placement: Placement;
  readonly #balancer: Balancer;

  constructor(context: Context, replica: Replica, hooks: ShardingHooks) {
    this.#context = context;
    this.#replica = replica;
    this.#hooks = hooks;
    this.#placement = new Placement(context);
    this.handover = new Handover(context, this.#placement, {
      ...hooks,
      stop: (address) => {
        this.#placement.forgetLocation(address);
        hooks.stop(address);
      },
      onDrained: () => this.#balancer.request(),
      endTerm: () => replica.endTerm(),
    });
    this.#balancer = new Balancer(context, replica, this.#placement, this.handover);
    this.remote = new RemoteObjects(context, this.#placement, (address) => this.isRemote(address));
    context.runtime.signal.addEventListener("abort", () => this.#balancer.request(0));
  }

  /** Takes a share of the accounts, until `ended` aborts or the term is lost. */
  run(ended: AbortSignal): Promise<void> {
    return this.#balancer.run(AbortSignal.any([ended, this.#replica.term.lost]));
  }

  isRemote(address: Address): boolean {
    const account = this.#placement.accountOf(address);
    return account !== undefined && this.handover.stateOf(account) !== "active";
  }

  isDraining(address: Address): boolean {
    return this.handover.stateOf(this.#placement.accountOf(address)) === "draining";
  }

  /** Whether this replica's metrics count the object. It may have just gone. */
  counts({ address, shard }: ManagedObject): boolean {
    return this.handover.stateOf(this.#placement.accountOf(address) ?? shard?.account ?? NO_ACCOUNT) === "active";
  }

  isMisplaced(address: Address): boolean {
    return this.#placement.destinationOf(address) !== undefined;
  }

  isElsewhere(address: Address, location: Location): boolean {
    const isElsewhere = this.#placement.noteLocation(address, location);
    if (isElsewhere) this.#hooks.publish(address);
    return isElsewhere;
  }

  areTogether(a: Address, b: Address): boolean {
    return this.#placement.accountOf(a) === this.#placement.accountOf(b);
  }

  /** Takes a change that the cache already has. `latest` is the object as the API server sent it. */
  noteChange(now: ManagedObject | undefined, before: ManagedObject | undefined, latest: KubeObject | undefined): void {
    const [object, hooks] = [now ?? before, this.#hooks];
    if (!object) return;
    const { address } = object;
    const { from, to } = this.#placement.noteChange(object, now, before);
    const isFirstOrLast = (to && this.#placement.count(to) === 1) || (from && this.#placement.count(from) === 0);
    if (from !== to && isFirstOrLast) this.#balancer.request();
    if (from !== to && from !== undefined && to !== undefined) {
      if (this.isRemote(address)) hooks.stop(address);
      hooks.requeue(address, true);
    }
    this.remote.noteChange(object, latest);
    if (reportedBy(now) !== reportedBy(before))
      for (const user of this.#context.engine.graph.referrersOf(address)) hooks.publish(user);
    if (now?.shard?.dependsOn || before?.shard?.dependsOn)
      for (const awaited of [address, ...dependenciesOf(object)]) hooks.wake(awaited);
  }

  statusOf(object: ManagedObject, disposition: Partial<Disposition>): ShardStatus {
    return shardStatusOf(this.#context, object, this.#placement.accountOf(object.address) ?? NO_ACCOUNT, disposition);
  }

  async move(object: ManagedObject): Promise<boolean> {
    const { cache, engine } = this.#context;
    const account = this.#placement.destinationOf(object.address);
    if (account === undefined || account === object.shard?.account) return true;
    if (engine.isBusy(object.address)) return false;
    await this.#place(object, account);
    if (cache.get(object.uid)?.resourceVersion !== object.resourceVersion) return true;
    throw new KubeError(`Its definition has no status.shard. Apply this release's "evenkeel crds".`);
  }

  async reportSuccessors({ uid, shard: status }: ManagedObject): Promise<void> {
    const { engine, shard, objectAt } = this.#context;
    if (status?.instance === undefined || !status.dependsOn) return;
    const { instance } = status;
    for (const address of engine.graph.claims.find("intent", instance)) {
      const [record, successor] = [shard.state.get(address), objectAt(address)];
      const hasTaken = record?.external?.intentId === instance && record.replacedBy === undefined;
      if (!hasTaken || !successor || successor.uid === uid || this.isRemote(address)) continue;
      if (successor.shard?.instance !== instance)
        await this.#place(successor, this.#placement.accountOf(address) ?? NO_ACCOUNT);
    }
  }

  whyNotReady(): string | undefined {
    return this.#balancer.whyNotReady();
  }

  stats(): ShardStats {
    const accounts = new Map(this.handover.active().map((account) => [account, this.#placement.count(account)]));
    return { accounts, unassigned: this.#balancer.unassigned() };
  }

  /** Writes all of `status.shard` but the progress, which is not known yet. */
  async #place(object: ManagedObject, account: string): Promise<void> {
    const { kube, cache } = this.#context;
    const { instance = null, dependsOn = null, ...placed } = placedStatusOf(this.#context, object, account);
    const shard = { ...placed, instance, dependsOn, phase: null, ready: null };
    const body = { metadata: { resourceVersion: object.resourceVersion }, status: { shard } };
    cache.noteReply(await kube.send("PATCH", `${objectPathOf(object)}/status`, { body, contentType: MERGE_PATCH }));
  }
}
