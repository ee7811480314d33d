import { knownLater } from "../../model/values.ts";
import type { ResourcePlan } from "../reconcile/resource-plan.ts";
import type { ReviewedPlan, ReviewedResource, ReviewedStep } from "./reviewed-plan.ts";

/** A module may compute another value in each plan, such as a token or the time. Its paths are still compared. */
function withOpenValues(step: ReviewedStep): ReviewedStep {
  if (step.content === undefined) return step;
  return {
    ...step,
    content: undefined,
    commit: undefined,
    changes: step.changes.map((change) => ({ ...change, to: knownLater() })),
  };
}

/**
 * The plan that confines an apply after its prompt. Whoever has agreed to work on a resource has agreed to the steps
 * that the plan could not list yet, too. A loss of data still needs its own consent.
 */
export function forPrompt(reviewed: ReviewedPlan, shown: readonly ResourcePlan[]): ReviewedPlan {
  const busy = new Set(shown.flatMap(({ address, waitingFor }) => (waitingFor === undefined ? [] : address)));
  const opened = (resource: ReviewedResource): ReviewedResource => {
    const { address, action, steps, hasUnknownInputs } = resource;
    const hasWork = steps.length > 0 || (action !== "none" && action !== "blocked");
    return {
      ...resource,
      steps: steps.map(withOpenValues),
      allowsAnyStep: hasWork && (busy.has(address) || hasUnknownInputs),
    };
  };
  return { ...reviewed, resources: reviewed.resources.map(opened) };
}
