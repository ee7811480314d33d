import { type Aws, apiOf } from "../../../aws/aws.ts";
import type { Kind } from "../../../model/kind.ts";
import { identifyPolicy, type ScalingRequest } from "../scaled.ts";
import { sendScaling } from "../send.ts";
import { AUTO_SCALING } from "../service.ts";
import { type LivePolicy, observePolicy } from "./observe.ts";
import { planPolicy, planPolicyDeletion } from "./plan.ts";
import { POLICY, type PolicySpec } from "./spec.ts";

export function policyKind(aws: Aws): Kind<PolicySpec, LivePolicy, ScalingRequest> {
  return {
    name: POLICY,
    isTaggable: () => false,
    locate: (spec) => aws.locate(AUTO_SCALING, spec.region),
    identify: identifyPolicy,
    observe: (request) => observePolicy(aws, request),
    plan: planPolicy,
    planDeletion: planPolicyDeletion,
    apiOf: ({ call }, spec) => apiOf(AUTO_SCALING, spec.region, call),
    send: ({ request }, { spec }) => sendScaling(aws, spec.region, request),
  };
}
