import type { CompositeReport } from "../../compose/load/report.ts";
import { describeUnusedApproval } from "../../engine/diff/approvals.ts";
import type { StackPlan } from "../../engine/plan.ts";
import type { ResourcePlan } from "../../engine/reconcile/resource-plan.ts";
import { APPROVE } from "../../manifests/annotations.ts";
import { count } from "../../model/text.ts";
import { PROJECT_FILE_NAME } from "../../stack/project/schema.ts";
import type { Options } from "../options.ts";
import { type Line, warningLines } from "../terminal.ts";

/** What decides which ways to consent the reader of a plan has. */
export type ConsentContext = Pick<Options, "cluster" | "out" | "project">;

export const needsConsent = ({ destructive, approved }: ResourcePlan): boolean => destructive && !approved;

/** Only the ways that can work: the operator takes no flag, and a removal has no manifest. */
export function waysToApprove(
  plan: ResourcePlan,
  { cluster, project }: ConsentContext,
  annotated = plan.approvalManifest ?? "",
): string[] {
  const { address, approvalDigest: digest, approvalManifest } = plan;
  const annotation = annotated === "" ? undefined : `the annotation ${APPROVE}: "${digest}" on ${annotated}`;
  if (cluster) return [`  ${annotation ?? `the command in the status of ${address}`}`];
  const flags = `--approve ${address}=${digest}${approvalManifest === address ? `, or --allow-destroy ${address}` : ""}`;
  const inGit = annotation ?? (project && `this under approvals in ${PROJECT_FILE_NAME}: ${address}: "${digest}"`);
  return inGit ? [`  ${inGit}`, `    or apply ${flags}`] : [`  apply ${flags}`];
}

/** A composed resource is annotated through its claim, which has room for one digest. The operator reads no claims. */
export function waysToApproveIn(
  plans: readonly ResourcePlan[],
  composites: readonly CompositeReport[] | undefined,
  context: ConsentContext,
): (plan: ResourcePlan) => string[] {
  const losing = new Set(plans.filter(({ destructive }) => destructive).map(({ address }) => address));
  const annotated = new Map(
    (context.cluster ? [] : (composites ?? [])).flatMap(({ address: claim, resources }) => {
      const hasRoom = resources.filter((address) => losing.has(address)).length === 1;
      return resources.map((address) => [address, hasRoom ? claim : ""] as const);
    }),
  );
  return (plan) => waysToApprove(plan, context, annotated.get(plan.approvalManifest ?? ""));
}

export function consentLines(
  plans: readonly ResourcePlan[],
  context: ConsentContext,
  composites?: readonly CompositeReport[],
): Line[] {
  const waiting = plans.filter(needsConsent);
  const approved = plans.filter((plan) => plan.approved).length;
  const how = context.cluster || context.out !== undefined ? "Consent with:" : "Consent at apply's prompt, or with:";
  const red = (text: string): Line => ({ text, style: "red" });
  return [
    ...(approved > 0 ? [red(`${count(approved, "resource")} would lose data, with approval.`)] : []),
    ...(waiting.length > 0 ? [red(`${count(waiting.length, "resource")} would lose data. ${how}`)] : []),
    ...waiting.flatMap(waysToApproveIn(plans, composites, context)),
  ];
}

export function unusedApprovalLines({ unusedApprovals }: Pick<StackPlan, "unusedApprovals">): Line[] {
  return warningLines(unusedApprovals.map(describeUnusedApproval));
}
