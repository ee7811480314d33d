import type { ScalingPolicy } from "@aws-sdk/client-application-auto-scaling";
import type { Aws } from "../../../aws/aws.ts";
import type { CleanupStep, ObserveRequest } from "../../../model/kind.ts";
import { requestKeyOf, type Scaled, stepOf } from "../scaled.ts";
import type { ScalingWrite } from "../service.ts";
import { isReplaceable } from "../side-effects.ts";

type Deletion = Extract<ScalingWrite, { action: "DeleteScalingPolicy" }>;

/** Before a policy is created: deletes the one that DynamoDB made for us under another name. */
export async function clearingSteps(
  aws: Aws,
  scaled: Scaled,
  policies: readonly ScalingPolicy[],
  request: Pick<ObserveRequest<unknown, unknown>, "neighbours" | "caller" | "madeByOurCreate">,
): Promise<CleanupStep<Deletion>[]> {
  const steps: CleanupStep<Deletion>[] = [];
  for (const { PolicyName: name = "" } of policies) {
    if (!(await isReplaceable(aws, { ...scaled, name }, request))) continue;
    const write: Deletion = { action: "DeleteScalingPolicy", input: { ...requestKeyOf(scaled), PolicyName: name } };
    const details = { id: `clear:${name}`, summary: `delete policy ${name}, which DynamoDB made`, changes: [] };
    steps.push({ ...stepOf({ write }, details), request: write, role: "unblocksCreate" });
  }
  return steps;
}
