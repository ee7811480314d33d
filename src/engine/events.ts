import type { Address } from "../model/address.ts";
import type { Outcome } from "../model/outcome.ts";
import type { WriteEntry } from "../model/record.ts";
import type { Step } from "../model/step.ts";
import type { ResourcePlan } from "./reconcile/resource-plan.ts";

/** What a run tells its caller as it goes. */
export type RunEvent = { readonly address: Address } & (
  | { readonly type: "planned"; readonly plan: ResourcePlan; readonly leftBehind?: string }
  | { readonly type: "wrote"; readonly write: WriteEntry; readonly effect: Step["effect"] }
  | { readonly type: "progress"; readonly text: string }
  /** `final` says that this run will not come back to the resource. */
  | { readonly type: "outcome"; readonly outcome: Outcome; readonly final: boolean }
);
