import {
  ApplicationAutoScalingClient,
  DeleteScalingPolicyCommand,
  type DeleteScalingPolicyRequest,
  DeregisterScalableTargetCommand,
  type DeregisterScalableTargetRequest,
  DescribeScalableTargetsCommand,
  type DescribeScalableTargetsRequest,
  DescribeScalingPoliciesCommand,
  type DescribeScalingPoliciesRequest,
  ListTagsForResourceCommand,
  PutScalingPolicyCommand,
  type PutScalingPolicyRequest,
  RegisterScalableTargetCommand,
  type RegisterScalableTargetRequest,
  type ScalableTarget,
  type ScalingPolicy,
  TagResourceCommand,
  type TagResourceRequest,
  UntagResourceCommand,
  type UntagResourceRequest,
} from "@aws-sdk/client-application-auto-scaling";
import { type Channel, type Service, unlessMissing } from "../../aws/aws.ts";
import type { AwsError, Verdict } from "../../aws/errors.ts";
import { allPages } from "../../aws/paging.ts";
import { notVisibleYet, staleRead } from "../../aws/transient-messages.ts";
import type { Caller } from "../../model/api.ts";

export type AutoScaling = Channel<ApplicationAutoScalingClient>;

export type ScalingWrite =
  | { readonly action: "RegisterScalableTarget"; readonly input: RegisterScalableTargetRequest }
  | { readonly action: "DeregisterScalableTarget"; readonly input: DeregisterScalableTargetRequest }
  | { readonly action: "PutScalingPolicy"; readonly input: PutScalingPolicyRequest }
  | { readonly action: "DeleteScalingPolicy"; readonly input: DeleteScalingPolicyRequest }
  | { readonly action: "TagResource"; readonly input: TagResourceRequest }
  | { readonly action: "UntagResource"; readonly input: UntagResourceRequest };

const MOST_RESOURCE_IDS = 50;

/** Someone has registered a target, put a policy or deregistered a target since our read (S1, S6, S8). The next read shows it. */
const STALE_READ =
  /tried to tag already exists|Only one TargetTrackingScaling policy|when registering a new scalable target/;

/** Writes show late, here and in the services that are scaled, so these errors are usually transient (S2, S5). */
function classify({ code, message }: AwsError): Verdict | undefined {
  if (code === "ConcurrentUpdateException") return { class: "busy" };
  if (/^(Object|Resource)NotFoundException$/.test(code) || /No scalable target registered/.test(message))
    return staleRead("If it goes on, check that the scalable target is registered.");
  if (code === "FailedResourceAccessException")
    return notVisibleYet("If it goes on, allow cloudwatch:DescribeAlarms for the target's role.");
  if (/Unable to assume IAM role/.test(message))
    return notVisibleYet("If it goes on, check that the target's role exists and trusts Auto Scaling.");
  if (STALE_READ.test(message)) return notVisibleYet("If it goes on, find what else manages this scaling.");
  return /does(n't| not) exist/.test(message)
    ? notVisibleYet("If it goes on, check that resourceId names something in this account and region.")
    : undefined;
}

export const AUTO_SCALING: Service<ApplicationAutoScalingClient> = {
  name: "application-autoscaling",
  createClient: (config) => new ApplicationAutoScalingClient(config),
  classify,
};

export async function describeTargets(
  scaling: AutoScaling,
  filter: DescribeScalableTargetsRequest,
  caller: Caller,
): Promise<ScalableTarget[]> {
  const { ResourceIds, ScalableDimension } = filter;
  const narrowed = { ...filter, ResourceIds: (ResourceIds?.length ?? 0) > MOST_RESOURCE_IDS ? undefined : ResourceIds };
  const targets = await allPages(
    (NextToken) =>
      scaling.read("DescribeScalableTargets", caller, (client) =>
        client.send(new DescribeScalableTargetsCommand({ ...narrowed, NextToken })),
      ),
    (page) => page.ScalableTargets,
  );
  // Not every server filters, and acting on another resource's target would be grave (S9).
  return targets.filter(
    (t) =>
      (ResourceIds?.includes(t.ResourceId ?? "") ?? true) &&
      (ScalableDimension ?? t.ScalableDimension) === t.ScalableDimension,
  );
}

/** The policies of one target. */
export async function describePolicies(
  scaling: AutoScaling,
  target: DescribeScalingPoliciesRequest,
  caller: Caller,
): Promise<ScalingPolicy[]> {
  const policies = await allPages(
    (NextToken) =>
      scaling.read("DescribeScalingPolicies", caller, (client) =>
        client.send(new DescribeScalingPoliciesCommand({ ...target, NextToken })),
      ),
    (page) => page.ScalingPolicies,
  );
  return policies.filter(
    (policy) => policy.ResourceId === target.ResourceId && policy.ScalableDimension === target.ScalableDimension,
  );
}

export async function listTags(scaling: AutoScaling, arn: string, caller: Caller): Promise<Record<string, string>> {
  const listing = new ListTagsForResourceCommand({ ResourceARN: arn });
  return (await scaling.read("ListTagsForResource", caller, (client) => client.send(listing))).Tags ?? {};
}

function dispatch(client: ApplicationAutoScalingClient, write: ScalingWrite): Promise<object> {
  switch (write.action) {
    case "RegisterScalableTarget":
      return client.send(new RegisterScalableTargetCommand(write.input));
    case "DeregisterScalableTarget":
      return client.send(new DeregisterScalableTargetCommand(write.input));
    case "PutScalingPolicy":
      return client.send(new PutScalingPolicyCommand(write.input));
    case "DeleteScalingPolicy":
      return client.send(new DeleteScalingPolicyCommand(write.input));
    case "TagResource":
      return client.send(new TagResourceCommand(write.input));
    case "UntagResource":
      return client.send(new UntagResourceCommand(write.input));
  }
}

export async function sendScalingWrite(scaling: AutoScaling, write: ScalingWrite): Promise<void> {
  const sending = scaling.write(write.action, (client) => dispatch(client, write));
  // Deleting what is already gone is success (S4).
  await (/^De(lete|register)/.test(write.action) ? unlessMissing(sending, "ObjectNotFoundException") : sending);
}
