import type { Accounts } from "../../../aws/accounts.ts";
import { apiOf } from "../../../aws/aws.ts";
import type { Kind } from "../../../model/kind.ts";
import { recordingIndex } from "../rebuilt-index.ts";
import { identifyPolicy, type ScalingRequest } from "../scaled.ts";
import { sendScaling } from "../send.ts";
import { AUTO_SCALING } from "../service.ts";
import { type LivePolicy, observePolicy } from "./observe.ts";
import { planPolicy, planPolicyDeletion } from "./plan.ts";
import { POLICY, type PolicySpec } from "./spec.ts";

export function policyKind(accounts: Accounts): Kind<PolicySpec, LivePolicy, ScalingRequest> {
  return {
    name: POLICY,
    isTaggable: () => false,
    locate: (spec, config) => accounts.of(config).locate(AUTO_SCALING, spec.region),
    identify: (spec) => ({ name: identifyPolicy(spec) }),
    observe: async (request) =>
      recordingIndex(await observePolicy(accounts.of(request.providerConfig), request), request),
    plan: planPolicy,
    planDeletion: planPolicyDeletion,
    apiOf: ({ call }, spec) => apiOf(AUTO_SCALING, spec.region, call),
    send: ({ request }, { spec, providerConfig }) => sendScaling(accounts.of(providerConfig), spec.region, request),
  };
}
