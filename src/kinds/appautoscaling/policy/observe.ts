import type { ScalingPolicy } from "@aws-sdk/client-application-auto-scaling";
import type { Aws } from "../../../aws/aws.ts";
import type { JsonObject } from "../../../model/json.ts";
import type { Observation, ObserveRequest } from "../../../model/kind.ts";
import { observeScaledTable, requestKeyOf, type ScaledTable } from "../scaled.ts";
import { AUTO_SCALING, describePolicies, describeTargets } from "../service.ts";
import { isSideEffect } from "../side-effects.ts";
import { clearingSteps } from "./clearing.ts";
import { fromApi } from "./configuration.ts";
import { CONFIGURATIONS, type PolicyType } from "./parameters.ts";
import type { PolicySpec } from "./spec.ts";

export interface FoundPolicy {
  readonly name: string;
  readonly type: PolicyType;
  readonly configuration: JsonObject;
  readonly createdAt?: number;
}

export interface LivePolicy {
  /** Undefined when it does not exist. */
  readonly policy?: FoundPolicy;
  /** The other policies on the same target. */
  readonly siblings: readonly FoundPolicy[];
  readonly hasTarget: boolean;
  readonly table?: ScaledTable;
}

export function policyFrom(policy: ScalingPolicy): FoundPolicy {
  const configuration =
    policy.TargetTrackingScalingPolicyConfiguration ??
    policy.StepScalingPolicyConfiguration ??
    policy.PredictiveScalingPolicyConfiguration;
  return {
    name: policy.PolicyName ?? "",
    type: policy.PolicyType ?? "StepScaling",
    configuration: fromApi(configuration),
    createdAt: policy.CreationTime?.getTime(),
  };
}

export async function observePolicy(
  aws: Aws,
  request: ObserveRequest<PolicySpec, LivePolicy>,
): Promise<Observation<LivePolicy>> {
  const { spec, removing, caller } = request;
  const scaling = aws.channel(AUTO_SCALING, spec.region);
  const policies = await describePolicies(scaling, requestKeyOf(spec), caller);
  const found = policies.find(({ PolicyName }) => PolicyName === spec.name);
  const siblings = policies.filter((other) => other !== found).map(policyFrom);
  const table = removing ? undefined : await observeScaledTable(aws, spec, caller);
  if (!found) {
    const { ResourceId, ...key } = requestKeyOf(spec);
    const hasTarget =
      removing ||
      siblings.length > 0 ||
      (await describeTargets(scaling, { ...key, ResourceIds: [ResourceId] }, caller)).length > 0;
    const steps = removing ? [] : await clearingSteps(aws, spec, policies, request);
    const staying = siblings.filter(({ name }) => !steps.some((step) => step.request.input.PolicyName === name));
    const cleanup = steps.map((step) => ({ ...step, request: { write: step.request } }));
    return { state: "absent", cleanup, creationContext: { siblings: staying, hasTarget, table } };
  }

  const policy = policyFrom(found);
  const isNew = !removing && request.fingerprint !== found.PolicyARN;
  const { name, region, namespace: serviceNamespace, resourceId, dimension: scalableDimension } = spec;
  return {
    state: "present",
    live: { policy, siblings, hasTarget: true, table },
    stateUpdate: { externalName: name, fingerprint: found.PolicyARN },
    readiness: "Available",
    ownerTag: null,
    isSideEffect: isNew && (await isSideEffect(aws, spec, request)),
    createdAt: policy.createdAt,
    atProvider: {
      id: name,
      arn: found.PolicyARN,
      alarmArns: found.Alarms?.flatMap(({ AlarmARN }) => AlarmARN ?? []).sort(),
      region,
      serviceNamespace,
      resourceId,
      scalableDimension,
      policyType: policy.type,
      [CONFIGURATIONS[policy.type]]: policy.configuration,
    },
  };
}
