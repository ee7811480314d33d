// DynamoDB's rules for changing a table, for every kind that manages one. The planner is pure and knows no request
// format: `table/render.ts` turns its decisions into API calls, and `cloudcontrol/types/table-patches.ts` into patches.

import type { BillingMode } from "../table/spec.ts";
import { type Decision, delegation } from "./decisions.ts";
import { diffIndexes, planIndexCreations, planIndexDeletions } from "./indexes.ts";
import type { PlannerInput } from "./input.ts";
import { planClass, planProtection, planRecovery, planStream, planTtl } from "./settings.ts";
import { decideBillingMode, planThroughput, planWarmThroughput } from "./throughput.ts";

export interface TableUpdate {
  /** In order. Quick changes and safeguards come first, so that they never wait for an index that takes hours to build. */
  readonly decisions: readonly Decision[];
  /** What the table will have afterwards. */
  readonly billingMode: BillingMode;
  readonly indexNames: readonly string[];
}

/** The changes that can be made in place. `replacementChanges` finds those that cannot. */
export function planUpdate(input: PlannerInput): TableUpdate {
  const { mode, refusals } = decideBillingMode(input);
  const indexes = diffIndexes(input, mode);
  const throughput = planThroughput(input, indexes, mode);
  const deletions = planIndexDeletions(indexes, mode);
  const decisions = [
    delegation("tags"),
    ...planProtection(input),
    ...planTtl(input),
    ...planRecovery(input),
    delegation("replicaRemovals"),
    ...refusals,
    ...indexes.refusals,
    // A switch to provisioned billing needs capacity for every index (D11), so those that are leaving go first.
    ...(mode === "PAY_PER_REQUEST" ? [...throughput, ...deletions] : [...deletions, ...throughput]),
    ...planStream(input),
    ...planClass(input),
    delegation("encryption"),
    ...planIndexCreations(input, indexes, mode),
    ...planWarmThroughput(input, indexes, mode),
  ];
  return { decisions, billingMode: mode, indexNames: [...indexes.keep, ...indexes.create].map(({ name }) => name) };
}
