import type { ScalableTarget, ScalingPolicy } from "@aws-sdk/client-application-auto-scaling";
import type { Location } from "../names.ts";
import type { World } from "../world.ts";

// In wire form, so timestamps are seconds since the epoch although the SDK's types say Date.

export interface ScalableTargetState extends Location {
  target: ScalableTarget;
  tags: Record<string, string>;
}

export interface ScalingPolicyState extends Location {
  policy: ScalingPolicy;
}

export function inspectTargets({ autoScaling }: World): ScalableTargetState[] {
  const states = (autoScaling?.regions ?? []).flatMap(({ account, region, targets }) =>
    targets.flatMap(({ value }) => (value ? { account, region, target: value.wire, tags: value.tags } : [])),
  );
  return JSON.parse(JSON.stringify(states));
}

export function inspectPolicies({ autoScaling }: World): ScalingPolicyState[] {
  const states = (autoScaling?.regions ?? []).flatMap(({ account, region, policies }) =>
    policies.flatMap(({ value }) => (value ? { account, region, policy: value } : [])),
  );
  return JSON.parse(JSON.stringify(states));
}
