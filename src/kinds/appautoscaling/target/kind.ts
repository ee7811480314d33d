import { type Aws, apiOf } from "../../../aws/aws.ts";
import type { Kind } from "../../../model/kind.ts";
import { identifyTarget, type ScalingRequest } from "../scaled.ts";
import { sendScaling } from "../send.ts";
import { AUTO_SCALING } from "../service.ts";
import { type LiveTarget, observeTarget } from "./observe.ts";
import { planTarget, planTargetDeletion, planTargetRelease } from "./plan.ts";
import { TARGET, type TargetSpec } from "./spec.ts";

export function targetKind(aws: Aws): Kind<TargetSpec, LiveTarget, ScalingRequest> {
  return {
    name: TARGET,
    isTaggable: () => true,
    locate: (spec) => aws.locate(AUTO_SCALING, spec.region),
    identify: identifyTarget,
    observe: (request) => observeTarget(aws, request),
    plan: planTarget,
    planDeletion: planTargetDeletion,
    planRelease: planTargetRelease,
    apiOf: ({ call }, spec) => apiOf(AUTO_SCALING, spec.region, call),
    send: ({ request }, { spec }) => sendScaling(aws, spec.region, request),
  };
}
