import type { ResourcePlan } from "../../src/engine/reconcile/resource-plan.ts";
import { savedPlanSchema } from "../../src/stack/saved-plan/format.ts";
import type { Manifests, Rig, RunOptions } from "../support/rig.ts";

const ENVELOPE = {
  kind: "evenkeel-plan",
  format: 1,
  version: "0",
  target: { state: "", sandbox: false, endpoint: "0".repeat(16), providerConfigs: {} },
  inputs: { files: [] },
};

const approvalsOf = (plans: readonly ResourcePlan[]) =>
  new Map(plans.flatMap(({ address, approvalDigest }) => (approvalDigest ? [[address, [approvalDigest]]] : [])));

/** Plans, and takes the plan through the file's format. `apply` is confined to it, and has the consent that it asked for. */
export async function save(rig: Rig, manifests: Manifests, options: RunOptions = {}) {
  const planned = await rig.planForReview(manifests, options);
  const text = JSON.stringify({ ...ENVELOPE, ...planned.reviewed });
  const reviewed = savedPlanSchema.parse(JSON.parse(text));
  const confined = { ...options, reviewed, approvals: approvalsOf(planned.resources) };
  return {
    text,
    plans: planned.resources,
    confined,
    apply: (now = manifests, more: RunOptions = {}) => rig.apply(now, { ...confined, ...more }),
  };
}
