import { digestOf } from "../model/json.ts";
import type { Holding } from "../model/record.ts";
import type { Step } from "../model/step.ts";
import type { Assessment } from "./assessment.ts";

/** The consent that one resource has in one run. */
export interface Consent {
  /** From `--allow-destroy` or the `destroy` command: any loss. */
  readonly blanket: boolean;
  /** From the prompt or the annotation: one exact loss each. */
  readonly digests: readonly string[];
  /** Asks for blanket consent, once it is clear that data would be lost without any. */
  ask?(): Promise<boolean>;
  /** How the user can agree to the loss with this digest. */
  remedy?(digest: string): string;
}

function lossKeyOf(step: Step): string {
  return digestOf([step.id, step.lossKey ?? step.changes]);
}

function lossKeysOf(assessment: Assessment): string[] {
  return assessment.steps.filter((step) => step.loses !== undefined).map(lossKeyOf);
}

/** Names the losses in a plan, on this incarnation, at this point in its life. Undefined when nothing is lost. */
export function approvalDigestOf(assessment: Assessment): string | undefined {
  const losses = lossKeysOf(assessment);
  if (losses.length === 0) return undefined;
  const { observation, holding, unadopted } = assessment;
  const fingerprint = observation?.state === "present" ? observation.receipt.fingerprint : undefined;
  return digestOf([fingerprint ?? holding?.intentId, unadopted ? 0 : (holding?.losses ?? 0), losses]);
}

/**
 * Notes an approval that matches the plan. Its digest stops matching at the first loss, so the holding remembers
 * which of the approved steps are still to come.
 */
export function trackApproval(holding: Holding, assessment: Assessment, consent: Consent): Holding {
  const losses = lossKeysOf(assessment);
  const digest = approvalDigestOf(assessment);
  if (digest !== undefined && consent.digests.includes(digest)) {
    return { ...holding, approval: { digest, changes: losses } };
  }
  const { approval } = holding;
  const changes = approval?.changes.filter((key) => losses.includes(key)) ?? [];
  return { ...holding, approval: approval && changes.length > 0 ? { ...approval, changes } : undefined };
}

export function hasConsent(step: Step, holding: Holding | undefined, consent: Consent): boolean {
  if (step.loses === undefined || consent.blanket) return true;
  const approval = holding?.approval;
  return (
    approval !== undefined && consent.digests.includes(approval.digest) && approval.changes.includes(lossKeyOf(step))
  );
}
