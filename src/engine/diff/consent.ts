import { digestOf } from "../../model/json.ts";
import type { ObservedResource } from "../../model/kind.ts";
import type { ExternalResource, ResourceRecord } from "../../model/record.ts";
import type { Step } from "../../model/step.ts";
import type { Diff } from "./diff.ts";

/** The consent that one resource has in one run. */
export interface Consent {
  /** From `--allow-destroy` or the `destroy` command: any loss, once. */
  readonly blanket: boolean;
  /** What the blanket consent has been used for in this run. */
  readonly used?: UsedConsent;
  /** From the prompt, `--approve` or the annotation: one exact loss each. */
  readonly digests: readonly string[];
  /** Told of each diff, so that an approval which fits none can be reported. */
  onDiff?(diff: Diff): void;
  /** Asks for blanket consent, once it is clear that data would be lost without any. */
  ask?(): Promise<boolean>;
  /** How the user can agree to the loss with this digest. */
  remedy?(digest: string): string;
}

function lossKeyOf({ id, lossKey, lossValues, changes }: Step): string {
  return digestOf([id, lossKey ?? changes, ...(lossValues ? [lossValues] : [])]);
}

function lossKeysOf({ steps }: Diff): string[] {
  return steps.filter((step) => step.loses !== undefined).map(lossKeyOf);
}

/** The losses that one resource has had in one run. One that is planned again after it took effect is a new loss. */
export class UsedConsent {
  readonly #sent = new Set<string>();
  readonly #done = new Set<string>();

  /** A resource is deleted once in a run, whatever the reason. */
  static #keyOf(step: Step): string {
    return step.effect === "delete" ? "delete" : lossKeyOf(step);
  }

  noteSent(step: Step): void {
    if (step.loses !== undefined) this.#sent.add(UsedConsent.#keyOf(step));
  }

  noteDiff({ action, steps, observation, waitingFor }: Diff): void {
    if (this.#sent.size === 0 || action === "blocked" || !observation || waitingFor !== undefined) return;
    const planned = new Set(steps.map(UsedConsent.#keyOf));
    for (const key of this.#sent) if (!planned.has(key)) this.#done.add(key);
  }

  has(step: Step): boolean {
    return this.#done.has(UsedConsent.#keyOf(step));
  }
}

/**
 * For a resource that is adopted or recovered. An approval of the lost record must not match again. Where the first plan
 * already loses data, its digest must also be the same in `apply`, so only the owner tag can go into it.
 */
export function withApprovalSalt(diff: Diff, { ownerTag }: ObservedResource): Diff {
  const { external } = diff;
  if (!external) return diff;
  const approvalSalt = digestOf(lossKeysOf(diff).length > 0 ? [ownerTag] : [ownerTag, external.since]);
  return { ...diff, approvalSalt, external: { ...external, approvalSalt } };
}

/** Names the losses in a plan, on this instance, at this point in its life. Undefined when nothing is lost. */
export function approvalDigestOf(diff: Diff): string | undefined {
  const losses = lossKeysOf(diff);
  if (losses.length === 0) return undefined;
  const { observation, external, unadopted, approvalSalt = external?.approvalSalt } = diff;
  const fingerprint = observation?.state === "present" ? observation.stateUpdate.fingerprint : undefined;
  const count = unadopted ? 0 : (external?.losses ?? 0);
  return digestOf([fingerprint ?? external?.intentId, count, losses, ...(approvalSalt ? [approvalSalt] : [])]);
}

/** The digest that a plan printed while the values from other resources were not known yet. */
function earlyDigestOf(diff: Diff): string | undefined {
  const steps = diff.steps.map((step) => ({ ...step, lossValues: undefined }));
  return approvalDigestOf({ ...diff, steps });
}

function isDigestOf(digest: string, diff: Diff): boolean {
  return digest === approvalDigestOf(diff) || digest === earlyDigestOf(diff);
}

/** Whether a digest consents to every loss in a diff, as it is or as what is left of an approval that is under way. */
export function isApprovalOf(digest: string, diff: Diff): boolean {
  if (isDigestOf(digest, diff)) return true;
  const [approval, losses] = [diff.external?.approval, lossKeysOf(diff)];
  return approval?.digest === digest && losses.length > 0 && losses.every((key) => approval.changes.includes(key));
}

/**
 * Notes an approval that matches the plan. Its digest stops matching at the first loss, so the record remembers
 * which of the approved steps are still to come.
 */
export function trackApproval(external: ExternalResource, diff: Diff, consent: Consent): ExternalResource {
  const losses = lossKeysOf(diff);
  const digest = consent.digests.find((one) => isDigestOf(one, diff));
  if (digest !== undefined) return { ...external, approval: { digest, changes: losses } };
  const { approval } = external;
  const changes = approval?.changes.filter((key) => losses.includes(key)) ?? [];
  return { ...external, approval: approval && changes.length > 0 ? { ...approval, changes } : undefined };
}

export function hasConsent(step: Step, external: ExternalResource | undefined, consent: Consent): boolean {
  if (step.loses === undefined || (consent.blanket && !consent.used?.has(step))) return true;
  if (!external?.approval) return false;
  return consent.digests.includes(external.approval.digest) && external.approval.changes.includes(lossKeyOf(step));
}

/** The consent to a replacement covers the old one's deletion, if the successor is the one agreed to, and was made well. */
export function isDeletionAgreed(deposed: ResourceRecord, successor: ResourceRecord | undefined): boolean {
  return successor?.specDigest === deposed.specDigest && !successor.external?.lifecycle.tainted;
}
