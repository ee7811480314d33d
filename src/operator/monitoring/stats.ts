import type { Context } from "../context.ts";
import type { ManagedObject } from "../objects/managed-object.ts";
import type { Sharding } from "../sharding/sharding.ts";
import { isTerminating } from "../sync/deletion.ts";
import { noticeOf } from "../sync/faults.ts";
import type { LeaderStats } from "./metrics.ts";

/** `ownLag` is how late the operator's own work is, apart from the engine's. */
export function statsOf(context: Context, sharding: Sharding | undefined, ownLag: number): LeaderStats {
  const { engine, cache, shard } = context;
  const objects = sharding ? cache.all().filter((object) => sharding.counts(object)) : cache.all();
  const { depth, lag } = engine.backlog();
  const isBlocked = (object: ManagedObject): boolean => {
    const outcome = engine.outcomeOf(object.address);
    const needsPerson = outcome?.type === "blocked" || (outcome?.type === "retry" && outcome.class === "permanent");
    return needsPerson || noticeOf(context, object)?.reason === "ReconcileError";
  };
  const awaitsApproval = (object: ManagedObject): boolean =>
    isTerminating(object) && shard.of(object.address).some(({ status }) => status.approvalDigest);
  return {
    depth,
    lag: Math.max(lag, ownLag),
    objects,
    blocked: objects.filter(isBlocked).length,
    held: objects.filter(awaitsApproval).length,
    shards: sharding?.stats(),
  };
}
