import type { Address } from "../../model/address.ts";
import { NEVER } from "../../model/clock.ts";
import { formatTime } from "../../model/duration.ts";
import { wasSeen } from "../../model/lifecycle.ts";
import type { ResourceRecord } from "../../model/record.ts";
import type { Change, Problem, Step } from "../../model/step.ts";
import { approvalDigestOf, type Consent, isApprovalOf, isDeletionAgreed } from "../diff/consent.ts";
import type { Action, Diff } from "../diff/diff.ts";
import type { Job } from "../graph/job.ts";
import { ineffectiveWriteOf } from "../lifecycle/in-flight.ts";
import type { Runtime } from "../runtime.ts";
import { withUnknownFields } from "./unknown-changes.ts";

interface PlannedStep {
  readonly call: string;
  readonly summary: string;
  readonly loses?: string;
  /** When a quota next allows it. */
  readonly notBefore?: string;
}

/** One entry of `plan --json`. Programs depend on these names. */
export interface ResourcePlan {
  readonly address: Address;
  readonly action: Action;
  readonly changes: readonly Change[];
  readonly calls: readonly string[];
  readonly destructive: boolean;
  readonly steps: readonly PlannedStep[];
  /** The value of `evenkeel.dev/approve` that consents to exactly these losses. */
  readonly approvalDigest?: string;
  /** Where it loses data: whether an approval consents to that already. */
  readonly approved?: boolean;
  /** Where it loses data: the resource whose manifest can carry the approval. A removal has none. */
  readonly approvalManifest?: Address;
  /** True when nothing is sent until the resource is adopted. */
  readonly awaitsAdoption: boolean;
  /** The resources whose own steps come first. */
  readonly after: readonly Address[];
  readonly waitingFor?: string;
  readonly problems: readonly Problem[];
  readonly notes: readonly string[];
}

/** Leaves out the steps that could never be sent, and those that follow from them, and says why. */
export function feasibleSteps(job: Job, diff: Diff): { steps: Step[]; problems: Problem[] } {
  const problems = new Map(diff.problems.map((problem) => [problem.cause, problem]));
  const dropped = new Set<string>();
  for (const step of diff.steps) {
    const unmet = step.needs?.find((need) => job.providersOf(need).length === 0);
    const problem = ineffectiveWriteOf(step, diff.external) ?? (unmet && { cause: unmet.cause, remedy: unmet.remedy });
    if (problem) problems.set(problem.cause, problem);
    if (problem || step.after?.some((id) => dropped.has(id))) dropped.add(step.id);
  }
  return { steps: diff.steps.filter(({ id }) => !dropped.has(id)), problems: [...problems.values()] };
}

/** The part of a pass that a plan needs. */
interface PlanContext {
  readonly job: Job;
  readonly runtime: Runtime;
  readonly authorization: { readonly consent: Consent };
}

function isApproved({ job, authorization }: PlanContext, record: ResourceRecord, diff: Diff): boolean {
  if (isDeletionAgreed(record, job.successorRecord())) return true;
  return authorization.consent.digests.some((digest) => isApprovalOf(digest, diff));
}

export function resourcePlanOf(pass: PlanContext, record: ResourceRecord, diff: Diff): ResourcePlan {
  const [{ job }, now] = [pass, pass.runtime.clock.now()];
  const { action, changes, waitingFor, unadopted } = diff;
  const { steps, problems } = feasibleSteps(job, diff);
  const planned = ({ id, call, summary, loses, notBefore }: Step): PlannedStep => {
    const failure = record.failures[id];
    const at = Math.max(notBefore?.at ?? 0, failure?.binding || failure?.byUser ? failure.notBefore : 0);
    return { call, summary, loses, notBefore: at === NEVER ? "never" : at > now ? formatTime(at) : undefined };
  };
  const vanished =
    action === "create" && !diff.former && diff.observation?.state === "absent" && wasSeen(record.external?.lifecycle);
  const destructive = steps.some((step) => step.loses !== undefined);
  const shown = diff.isThenReplaced && job.resource?.isUsuallyForeign ? "replace" : action;
  return {
    address: record.address,
    action: steps.length === 0 && problems.length > 0 ? "blocked" : shown,
    changes: withUnknownFields(changes, job.resource),
    calls: steps.map((step) => step.call),
    destructive,
    steps: steps.map(planned),
    approvalDigest: approvalDigestOf(diff),
    ...(destructive && {
      approved: isApproved(pass, record, diff),
      approvalManifest: job.resource ? job.address : job.successor,
    }),
    awaitsAdoption: unadopted !== undefined,
    after: job.resource ? job.dependencies : job.dependants(),
    waitingFor,
    problems,
    notes: [
      ...(job.movedFrom ? [`it takes over from ${job.movedFrom}`] : []),
      ...(vanished ? ["it existed at the last run, and has been deleted since"] : []),
      ...(unadopted ? [`${unadopted.cause}. ${unadopted.remedy}`] : []),
      ...diff.notes,
    ],
  };
}
