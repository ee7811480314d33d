import { READ_LAG } from "../../autoscaling/lagging-map.ts";
import { NOT_SUSPENDED } from "../../autoscaling/records.ts";
import { NAMESPACES, type TargetId } from "../../autoscaling/requests.ts";
import type { Target } from "../../autoscaling/state.ts";
import type { Context } from "../../service.ts";
import { alreadyExists, invalidRequest, notFound } from "../errors.ts";
import { splitIdentifier } from "../identifiers.ts";
import { type Handler, pause, type Work } from "./handler.ts";
import { callAutoScaling, listAll } from "./native.ts";

/** C20. */
export function targetIdOf(identifier: string): TargetId {
  const [ResourceId = "", ScalableDimension = "", ServiceNamespace = ""] = splitIdentifier(identifier, 3);
  return { ResourceId, ScalableDimension, ServiceNamespace };
}

function describeTargets(context: Context, query: object): Target["wire"][] {
  return listAll(callAutoScaling, context, "DescribeScalableTargets", query, "ScalableTargets");
}

function describeTarget(context: Context, identifier: string): Target["wire"] | undefined {
  const { ResourceId, ...query } = targetIdOf(identifier);
  return describeTargets(context, { ...query, ResourceIds: [ResourceId] })[0];
}

function register(work: Work): void {
  const { ScheduledActions, SuspendedState, ...target } = work.desired;
  if (Array.isArray(ScheduledActions) && ScheduledActions.length > 0) {
    throw invalidRequest("The sandbox does not model ScheduledActions");
  }
  // S1: the native call keeps what is omitted, and a model does not.
  callAutoScaling(work, "RegisterScalableTarget", {
    ...target,
    SuspendedState: { ...NOT_SUSPENDED, ...(SuspendedState as object | undefined) },
  });
}

function create(work: Work): void {
  if (describeTarget(work, work.identifier)) throw alreadyExists(work.schema.typeName, work.identifier);
  register(work);
}

/** Each request waits out the lag of S5. */
export const scalableTarget: Handler = {
  create: (work) => [{ run: () => create(work) }, pause(work, READ_LAG)],
  update: (work) => [{ run: () => register(work) }, pause(work, READ_LAG)],
  delete: (work) => [
    { run: () => callAutoScaling(work, "DeregisterScalableTarget", targetIdOf(work.identifier)) },
    pause(work, READ_LAG),
  ],
  read: (context, identifier) => {
    const target = describeTarget(context, identifier);
    if (!target) throw notFound(context.schema.typeName, identifier);
    const { MinCapacity, MaxCapacity, SuspendedState } = target;
    return {
      Id: identifier,
      ...targetIdOf(identifier),
      MinCapacity,
      MaxCapacity,
      SuspendedState,
      ScheduledActions: [],
    };
  },
  list: (context, { ServiceNamespace: wanted }) =>
    (wanted === undefined ? NAMESPACES : [wanted])
      .flatMap((ServiceNamespace) => describeTargets(context, { ServiceNamespace }))
      .map((target) => `${target.ResourceId}|${target.ScalableDimension}|${target.ServiceNamespace}`),
};
