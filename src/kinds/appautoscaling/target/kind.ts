import type { Accounts } from "../../../aws/accounts.ts";
import { apiOf } from "../../../aws/aws.ts";
import type { Kind } from "../../../model/kind.ts";
import { notingIgnored } from "../../shared/ignored-fields.ts";
import { recordingIndex } from "../rebuilt-index.ts";
import { identifyTarget, type ScalingRequest } from "../scaled.ts";
import { sendScaling } from "../send.ts";
import { AUTO_SCALING } from "../service.ts";
import { type LiveTarget, observeTarget } from "./observe.ts";
import { planTarget, planTargetDeletion, planTargetRelease } from "./plan.ts";
import { TARGET, type TargetSpec } from "./spec.ts";

export function targetKind(accounts: Accounts): Kind<TargetSpec, LiveTarget, ScalingRequest> {
  return {
    name: TARGET,
    isTaggable: () => true,
    locate: (spec, config) => accounts.of(config).locate(AUTO_SCALING, spec.region),
    identify: (spec) => ({ name: identifyTarget(spec) }),
    observe: async (request) =>
      recordingIndex(await observeTarget(accounts.of(request.providerConfig), request), request),
    plan: notingIgnored(planTarget),
    planDeletion: planTargetDeletion,
    planRelease: planTargetRelease,
    apiOf: ({ call }, spec) => apiOf(AUTO_SCALING, spec.region, call),
    send: ({ request }, { spec, providerConfig }) => sendScaling(accounts.of(providerConfig), spec.region, request),
  };
}
