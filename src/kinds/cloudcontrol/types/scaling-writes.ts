import { apiOf } from "../../../aws/aws.ts";
import { SECOND } from "../../../model/clock.ts";
import type { CleanupStep, ObserveRequest, StateUpdate } from "../../../model/kind.ts";
import { indexLeftoverSteps } from "../../appautoscaling/index-leftovers.ts";
import { AUTO_SCALING, type ScalingWrite, sendScalingWrite } from "../../appautoscaling/service.ts";
import type { NativeWrite, ReadContext, Write } from "./overrides.ts";

// The writes that go to Auto Scaling itself, and not through Cloud Control.

const SHOWS_WITHIN = 30 * SECOND;

export function nativeWrite(region: string, write: ScalingWrite, stateUpdate: StateUpdate = {}): NativeWrite {
  const request: NativeWrite["request"] = {
    api: apiOf(AUTO_SCALING, region, write.action),
    send: (aws) => sendScalingWrite(aws.channel(AUTO_SCALING, region), write).then(() => stateUpdate),
  };
  const effect = write.action === "DeleteScalingPolicy" ? "delete" : "update";
  return { effect, call: write.action, request, showsWithin: SHOWS_WITHIN };
}

export function nativeSteps(region: string, steps: readonly CleanupStep<ScalingWrite>[]): CleanupStep<Write>[] {
  return steps.map((step) => ({ ...step, request: nativeWrite(region, step.request).request }));
}

/** The part of a table's overrides that removes the scaling which DynamoDB made for the indexes that we added. */
export const indexScalingCleanup = {
  inspectAbsent: async (
    { aws, region }: ReadContext,
    request: ObserveRequest<unknown, unknown>,
  ): Promise<{ readonly cleanup?: CleanupStep<Write>[] }> => {
    const { externalName: name } = request;
    if (name === undefined) return {};
    return { cleanup: nativeSteps(region, await indexLeftoverSteps(aws, { name, region }, request)) };
  },
};
