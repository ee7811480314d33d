import type { RemoteResource } from "../../engine/graph/remote.ts";
import type { Address } from "../../model/address.ts";
import type { Context } from "../context.ts";
import type { ManagedObject } from "../objects/managed-object.ts";
import { isFinalized, isTerminating } from "../sync/deletion.ts";
import type { Disposition } from "../sync/disposition.ts";
import { lacksAnnotatedResource } from "../sync/recovery.ts";
import { type Phase, type ShardStatus, STATUS_FORMAT } from "./shard-status.ts";

// What a replica says of its own objects in `status.shard`, and what the other replicas make of that.

const PHASES = { new: "Working", working: "Working", parked: "Waiting", settled: "Settled", stuck: "Blocked" } as const;

const PROGRESS: Record<Phase, Pick<RemoteResource, "phase" | "failing">> = {
  Working: { phase: "working" },
  Retrying: { phase: "working", failing: true },
  Waiting: { phase: "parked" },
  Settled: { phase: "settled" },
  Blocked: { phase: "stuck" },
  NotReconciled: { phase: "stuck" },
};

/** Of the objects at one address, the one that speaks for it. A duplicate's status has only its account. */
export function reporterAt({ cache, objectAt }: Context, address: Address): ManagedObject | undefined {
  const reporters = cache.at(address).filter(({ shard }) => shard?.phase ?? shard?.instance);
  return reporters.find((object) => !isFinalized(object)) ?? objectAt(address);
}

/** Undefined until its replica has seen its latest spec. */
export function currentPhaseOf({ shard, synced, generation }: ManagedObject): Phase | undefined {
  return synced?.observedGeneration === generation ? shard?.phase : undefined;
}

export const dependenciesOf = ({ shard }: ManagedObject): Address[] =>
  shard?.dependsOn?.map(({ address }) => address) ?? [];

/** All but its progress. It holds from the moment that the object is placed. */
export function placedStatusOf(context: Context, object: ManagedObject, account: string): ShardStatus {
  const [{ engine, shard, objectAt, dispositionOf }, { address }] = [context, object];
  if (objectAt(address)?.uid !== object.uid) return { format: STATUS_FORMAT, account };
  const record = shard.state.get(address);
  // What a lost record was built on must not be deleted before that record has been restored.
  const isLost = !record && !shard.fenceOf(address) && lacksAnnotatedResource(object, undefined);
  if (!shard.isLoaded(address) || isLost)
    return { format: STATUS_FORMAT, account, instance: object.shard?.instance, dependsOn: object.shard?.dependsOn };
  // A deposed instance that is yet to be deleted may still use the old instance of a dependency.
  const hasDeposed = engine.graph.claims.deposedOf(address).some((one) => engine.graph.nodeOf(one)?.removing);
  // Deletions go in the order in which the resources were built. A link that was never applied may be part of a cycle.
  const declared = isTerminating(object) ? undefined : dispositionOf(object)?.resource?.dependsOn;
  const addresses = new Set([...(record?.dependsOn ?? []), ...(declared ?? [])]);
  const dependsOn = [...addresses].sort().map((other) => {
    const theirs = reporterAt(context, other)?.shard;
    return { address: other, instance: hasDeposed || theirs?.account === account ? undefined : theirs?.instance };
  });
  const instance = record?.external?.intentId;
  return { format: STATUS_FORMAT, account, instance, dependsOn: dependsOn.length > 0 ? dependsOn : undefined };
}

export function shardStatusOf(
  context: Context,
  object: ManagedObject,
  account: string,
  { role, notice }: Partial<Disposition>,
): ShardStatus {
  const [{ engine }, placed] = [context, placedStatusOf(context, object, account)];
  if (role === "duplicate") return placed;
  const { phase, ready = false, failing } = engine.progressOf(object.address);
  const fault = engine.faultOf(object.address)?.type;
  const isStopped = role === "declared" ? fault === "location" : notice !== undefined;
  if (isStopped || role === "removing") return { ...placed, phase: "NotReconciled", ready: false };
  if (fault === "locating") return placed;
  // Until it has been read again, as after a handover, what was last said of this spec still stands.
  if (phase === "new" && currentPhaseOf(object))
    return { ...placed, phase: object.shard?.phase, ready: object.shard?.ready };
  return { ...placed, phase: phase === "working" && failing ? "Retrying" : PHASES[phase], ready };
}

/** Whether it has yet to move on from a resource of this replica's that is being replaced. */
function usesDeposed({ shard }: Context, object: ManagedObject): boolean {
  return (object.shard?.dependsOn ?? []).some(({ address, instance }) => {
    const isReplacing = shard.of(address).some(({ replacedBy }) => replacedBy !== undefined);
    return isReplacing && (instance === undefined || instance !== shard.state.get(address)?.external?.intentId);
  });
}

/** Another replica's object, as the engine is to see it. */
export function remoteResourceOf(context: Context, object: ManagedObject): RemoteResource {
  // While this replica still has its records, its status may not show the last write.
  const phase = context.shard.isLoaded(object.address) ? undefined : currentPhaseOf(object);
  return {
    ...PROGRESS[phase === "Settled" && usesDeposed(context, object) ? "Waiting" : (phase ?? "Working")],
    ready: phase !== undefined && object.shard?.ready === true,
    writtenAt: Date.parse(object.synced?.lastTransitionTime ?? "") || undefined,
    dependsOn: dependenciesOf(object),
  };
}
