import type { Address } from "../model/address.ts";
import { formatTime } from "../model/duration.ts";
import type { ResourceRecord } from "../model/record.ts";
import type { Change, Problem, Step } from "../model/step.ts";
import type { Action, Assessment } from "./assessment.ts";
import { approvalDigestOf } from "./consent.ts";
import { futilityOf } from "./in-flight.ts";

export interface PlannedStep {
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
  readonly waitingFor?: string;
  readonly problems: readonly Problem[];
  readonly notes: readonly string[];
}

export function resourcePlanOf(record: ResourceRecord, assessment: Assessment, now: number): ResourcePlan {
  const { action, changes, waitingFor, unadopted } = assessment;
  const futilities = assessment.steps.map((step) => futilityOf(step, assessment.holding));
  const steps = assessment.steps.filter((_, index) => !futilities[index]);
  const problems = [...assessment.problems, ...futilities.filter((problem) => problem !== undefined)];
  const planned = ({ id, call, summary, loses, notBefore }: Step): PlannedStep => {
    const failure = record.failures[id];
    const at = Math.max(notBefore?.at ?? 0, failure?.class === "quota" ? failure.notBefore : 0);
    return { call, summary, loses, notBefore: at > now ? formatTime(at) : undefined };
  };
  const vanished =
    action === "create" && assessment.observation?.state === "absent" && record.holding?.stage === "seen";
  return {
    address: record.address,
    action: steps.length === 0 && problems.length > 0 ? "blocked" : action,
    changes,
    calls: steps.map((step) => step.call),
    destructive: steps.some((step) => step.loses !== undefined),
    steps: steps.map(planned),
    approvalDigest: approvalDigestOf(assessment),
    waitingFor,
    problems,
    notes: [
      ...(vanished ? ["it existed at the last run, and has been deleted since"] : []),
      ...(unadopted ? [`${unadopted.cause}. ${unadopted.remedy}`] : []),
      ...assessment.notes,
    ],
  };
}
