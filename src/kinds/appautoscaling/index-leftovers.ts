import { type Aws, askIfAllowed } from "../../aws/aws.ts";
import { SECOND } from "../../model/clock.ts";
import type { CleanupStep, ObserveRequest } from "../../model/kind.ts";
import { writeScalingKey } from "../shared/link-keys.ts";
import { requestKeyOf } from "./scaled.ts";
import type { ScalingWrite } from "./service.ts";
import { causeAmong, causesIn, indexWritesOf, managersOf, mayBeAdopted } from "./side-effects.ts";

type Request = Pick<
  ObserveRequest<unknown, unknown>,
  "sideEffects" | "neighbours" | "caller" | "kept" | "madeByOurCreate"
>;
type Deregistration = Extract<ScalingWrite, { action: "DeregisterScalableTarget" }>;

/**
 * For a table that has gone: deregisters the scaling that DynamoDB made for the indexes which we added, and which
 * outlives them (S7). What a Target or Policy has taken over is left to that resource, in any stack.
 */
export async function indexLeftoverSteps(
  aws: Aws,
  { name: table, region }: { readonly name: string; readonly region: string },
  request: Request,
): Promise<CleanupStep<Deregistration>[]> {
  const { sideEffects = [], neighbours, kept } = request;
  const causes = kept ? [] : causesIn(sideEffects, region);
  const steps: CleanupStep<Deregistration>[] = [];
  for (const index of new Set(causes.flatMap((cause) => cause.index ?? []))) {
    const scaled = indexWritesOf(region, table, index);
    const managers = [
      ...managersOf(scaled, neighbours),
      ...neighbours(writeScalingKey(region, scaled.resourceId)).filter(({ disposition }) => disposition !== "removing"),
    ];
    if (managers.some(({ disposition, held }) => held || disposition !== "managed")) continue;
    const ofIndex = causes.filter((cause) => cause.index === index);
    const asked = await askIfAllowed(causeAmong(ofIndex, aws, scaled, request));
    if (!("answer" in asked && asked.answer) || (await mayBeAdopted(aws, scaled, request))) continue;
    steps.push({
      id: `index:${index}:scaling`,
      effect: "update",
      call: "DeregisterScalableTarget",
      summary: `deregister the write scaling that DynamoDB made for index ${index}`,
      request: { action: "DeregisterScalableTarget", input: requestKeyOf(scaled) },
      changes: [],
      showsWithin: 30 * SECOND,
      // An IAM policy that an earlier release printed may not allow it.
      role: "bestEffort",
    });
  }
  return steps;
}
