import { READ_LAG } from "../../autoscaling/lagging-map.ts";
import type { Policy } from "../../autoscaling/state.ts";
import type { Context } from "../../service.ts";
import { HandlerFailure, invalidRequest, notFound } from "../errors.ts";
import { splitIdentifier } from "../identifiers.ts";
import type { Model } from "../state.ts";
import { type Handler, pause, type TypeContext, type Work } from "./handler.ts";
import { callAutoScaling, listAll } from "./native.ts";
import { targetIdOf } from "./scalable-target.ts";

const POLICY_ARN = /:resource\/([^/]+)\/(.+?):policyName\/(.+)$/;

function identifierOf({ PolicyARN, ScalableDimension }: Pick<Policy, "PolicyARN" | "ScalableDimension">): string {
  return `${PolicyARN}|${ScalableDimension}`;
}

function describePolicies(context: Context, query: object): Policy[] {
  return listAll(callAutoScaling, context, "DescribeScalingPolicies", query, "ScalingPolicies");
}

/** C18: all that the handler knows comes from the ARN, which it cannot take apart if the name holds a separator. */
function requirePolicy(context: TypeContext, identifier: string): Policy {
  const [arn = "", ScalableDimension] = splitIdentifier(identifier, 2);
  const [, ServiceNamespace, ResourceId, name] = POLICY_ARN.exec(arn) ?? [];
  if (name === undefined || /[:/]/.test(name)) throw new HandlerFailure("NotFound", "null");
  const [policy] = describePolicies(context, { ServiceNamespace, ResourceId, ScalableDimension, PolicyNames: [name] });
  if (policy?.PolicyARN !== arn) throw notFound(context.schema.typeName, identifier);
  return policy;
}

/** C21: the target is named either by its three parts or by its identifier. */
function targetOf({ ScalingTargetId, ServiceNamespace, ResourceId, ScalableDimension }: Model): Model {
  if (typeof ScalingTargetId === "string") return targetIdOf(ScalingTargetId);
  if (ServiceNamespace && ResourceId && ScalableDimension) return { ServiceNamespace, ResourceId, ScalableDimension };
  throw invalidRequest("Specify either ScalingTargetId, or ResourceId, ScalableDimension and ServiceNamespace");
}

function create(work: Work): void {
  const target = targetOf(work.desired);
  const [existing] = describePolicies(work, { ...target, PolicyNames: [work.desired.PolicyName] });
  if (existing) throw new HandlerFailure("AlreadyExists", "Scaling Policy Already Exists", identifierOf(existing));
  const { PolicyARN } = callAutoScaling<Policy>(work, "PutScalingPolicy", { ...work.desired, ...target });
  work.identify(identifierOf({ PolicyARN, ScalableDimension: String(target.ScalableDimension) }));
}

/** Each request waits out the lag of S5. */
export const scalingPolicy: Handler = {
  create: (work) => [{ run: () => create(work) }, pause(work, READ_LAG)],
  update: (work) => [{ run: () => callAutoScaling(work, "PutScalingPolicy", work.desired) }, pause(work, READ_LAG)],
  delete: (work) => [
    { run: () => callAutoScaling(work, "DeleteScalingPolicy", requirePolicy(work, work.identifier)) },
    pause(work, READ_LAG),
  ],
  read: (context, identifier) => {
    const { PolicyARN, Alarms: _alarms, CreationTime: _created, ...policy } = requirePolicy(context, identifier);
    return { ...policy, Arn: PolicyARN };
  },
  list: (context, filter) => describePolicies(context, filter).map(identifierOf),
};
