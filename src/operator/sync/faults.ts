import type { Fault } from "../../engine/graph/node.ts";
import { describeProblems } from "../../model/outcome.ts";
import type { Context } from "../context.ts";
import type { ManagedObject } from "../objects/managed-object.ts";
import { isTerminating, withoutCredentials } from "./deletion.ts";
import { failing, type Notice, waiting } from "./disposition.ts";

/** Why an object is not being reconciled. The engine writes no record for a resource that it cannot start. */
export function noticeOf(context: Context, object: ManagedObject): Notice | undefined {
  const [{ engine, shard }, { notice, resource, removal } = {}] = [context, context.dispositionOf(object)];
  if (notice || !(resource || removal)) return notice;
  const addresses = removal ? shard.of(object.address).map(({ address }) => address) : [object.address];
  // Without an outcome, a fault is that of an earlier version.
  const fault = addresses.map((address) => engine.outcomeOf(address) && engine.faultOf(address)).find(Boolean);
  if (!removal || fault?.type !== "location") return fault && noticeOfFault(context, fault);
  return failing(withoutCredentials(object, describeProblems([fault.problem])));
}

function noticeOfFault({ engine, sharding, objectAt, dispositionOf }: Context, fault: Fault): Notice | undefined {
  if (fault.type === "cycle") return failing(`It is not reconciled, because ${describeProblems([fault.problem])}`);
  if ("problem" in fault) return { ...failing(describeProblems([fault.problem])), isTransient: fault.isTransient };
  if (fault.type === "locating") return waiting("Waiting for AWS to identify its account, or to send its schema.");
  if (!("on" in fault)) return undefined;
  if (fault.type === "claimant") {
    const cause = `Its deletion waits for ${fault.on}, which may name the same resource and is not reconciled yet.`;
    return waiting(`${cause} See that object's status, or delete it too.`);
  }
  const other = objectAt(fault.on);
  if (other && isTerminating(other))
    return failing(`It refers to ${fault.on}, which is being deleted. Point it elsewhere, or make that again.`);
  // A dependency that has nothing to report is only waiting for a call to end.
  const report = other && (dispositionOf(other)?.notice ?? engine.faultOf(fault.on));
  if (!report && !sharding?.remote.isStopped(fault.on)) return undefined;
  return waiting(`It waits for ${fault.on}, which cannot be reconciled. See that object's status.`);
}
