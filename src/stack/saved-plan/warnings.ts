import type { StackPlan } from "../../engine/plan.ts";
import type { ReviewedPlan } from "../../engine/review/reviewed-plan.ts";
import type { Resource } from "../../model/resource.ts";

/** Where a saved plan holds less than its reader would assume. */
export function warningsOf({ resources }: StackPlan, { keyId }: ReviewedPlan, declared: readonly Resource[]): string[] {
  const busy = resources
    .filter(({ waitingFor }) => waitingFor !== undefined)
    .map(
      ({ address, waitingFor }) =>
        `${address} waits for ${waitingFor}, so the saved plan may lack some of its steps. Plan again once that has ended.`,
    );
  if (keyId !== undefined || !declared.some(({ sensitive }) => sensitive)) return busy;
  return [
    ...busy,
    "the state gets its key for saved plans at its next apply, so this plan cannot notice that a Secret changes before then.",
  ];
}
