import { SECOND } from "../../model/clock.ts";
import { CREATION_WINDOW, type Kind, type Presence, type Receipt } from "../../model/kind.ts";
import type { Location } from "../../model/location.ts";
import type { ExternalResource } from "../../model/record.ts";
import type { Resource } from "../../model/resource.ts";
import type { Problem } from "../../model/step.ts";
import type { Job } from "../jobs.ts";
import type { DiffContext } from "../reconcile/diff.ts";
import type { Runtime } from "../runtime.ts";

/** How long a new resource, or its tags, may be missing from reads. */
const READ_LAG = 30 * SECOND;

export function ownerTagOf(stackId: string, intentId: string): string {
  return `${stackId}/${intentId}`;
}

function parseOwnerTag(ownerTag: string | null | undefined): { stackId: string; intentId: string } | undefined {
  if (!ownerTag) return undefined;
  const [stackId = "", intentId = ""] = ownerTag.split("/");
  return { stackId, intentId };
}

export type Standing =
  | { readonly is: "ours"; readonly intentId: string }
  /** Its owner tag cannot be read yet. */
  | { readonly is: "undecided" }
  | {
      readonly is: "foreign";
      readonly stackId?: string;
      readonly history?: "taken" | "recreated";
      /** The holding to keep, if our create may have made it all the same. */
      readonly doubted?: ExternalResource;
    };

/** Whose an existing resource is. A matching name proves nothing: only the record or our own tag does. */
export function standingOf(found: Presence, external: ExternalResource | undefined, inquiry: DiffContext): Standing {
  const { runtime, stackId, job } = inquiry;
  const now = runtime.clock.now();
  const ownerTag = parseOwnerTag(found.ownerTag);
  const otherStack = ownerTag && ownerTag.stackId !== stackId ? ownerTag.stackId : undefined;

  if (found.unproven && external && !ownerTag) {
    const isVouchedFor = inquiry.adopt || job.resource?.adopt;
    return isVouchedFor
      ? { is: "ours", intentId: external.intentId }
      : { is: "foreign", doubted: { ...external, doubted: true } };
  }
  if (found.someoneElses) return standingOf({ ...found, someoneElses: false }, undefined, inquiry);
  if (external && external.stage !== "intended") {
    // A restored copy carries the old tags, so the tag cannot outrank the fingerprint.
    const { fingerprint } = found.receipt;
    if (external.fingerprint !== undefined && fingerprint !== undefined && external.fingerprint !== fingerprint) {
      return { is: "foreign", stackId: otherStack, history: "recreated" };
    }
    if (otherStack !== undefined && found.ownerTag !== external.adoptedFrom) {
      return { is: "foreign", stackId: otherStack, history: "taken" };
    }
    return { is: "ours", intentId: external.intentId };
  }

  if (otherStack !== undefined) return { is: "foreign", stackId: otherStack };
  if (ownerTag) {
    // With no intent to match, the tag is proof only for a named stack that has lost its state, and never for a copy.
    const recoverable = (external !== undefined || runtime.stackIsNamed) && !job.isAnothersIntent(ownerTag.intentId);
    return recoverable ? { is: "ours", intentId: ownerTag.intentId } : { is: "foreign" };
  }
  if (found.ownerTag === undefined && found.readiness === "Creating") return { is: "undecided" };
  if (!external) return { is: "foreign" };

  // The reply to our create never came, and what stands there now has no owner tag.
  if (external.marked) return now < external.since + 2 * READ_LAG ? { is: "undecided" } : { is: "foreign" };
  const madeThen = found.createdAt === undefined || Math.abs(found.createdAt - external.since) < CREATION_WINDOW;
  return madeThen ? { is: "ours", intentId: external.intentId } : { is: "foreign" };
}

function doubtAbout(kind: Kind, { spec, externalName, stage }: ExternalResource): string {
  const [create, what] = [stage === "accepted" ? "failed" : "was never answered", kind.identify(spec).description];
  return `a create that ${create} may have made ${[what, what && externalName ? `(${externalName})` : externalName].filter(Boolean).join(" ")}, which has no owner tag`;
}

export function doubtProblem({ address, kind }: Job, external: ExternalResource): Problem {
  return {
    cause: doubtAbout(kind, external),
    remedy: `If it did, pass --adopt ${address} or set the annotation evenkeel.dev/adopt: "true". If not, forget ${address}.`,
  };
}

export function removalDoubtProblem({ address, kind }: Job, external: ExternalResource): Problem {
  return {
    cause: doubtAbout(kind, external),
    remedy: `If it did, apply the manifest that it was made from with --adopt ${address} first. If not, forget ${address}.`,
  };
}

/** Whether "not found" may only mean that reads have yet to catch up with our create. */
export function mayStillAppear(external: ExternalResource | undefined, now: number): boolean {
  if (external?.sent) return external.sent.effect === "create" && now < external.sent.showBy;
  return external?.creating === true && external.losses === 0 && now < external.since + READ_LAG;
}

export function withReceipt(external: ExternalResource, receipt: Receipt | undefined): ExternalResource {
  return {
    ...external,
    externalName: receipt?.externalName ?? external.externalName,
    claim: receipt?.claim ?? external.claim,
    stage: receipt?.accepted && external.stage === "intended" ? "accepted" : external.stage,
    owned: external.owned.filter((path) => !receipt?.released?.includes(path)),
    fingerprint: receipt?.fingerprint ?? external.fingerprint,
    privateState: receipt?.privateState === undefined ? external.privateState : receipt.privateState,
  };
}

export function newHolding(
  runtime: Runtime,
  kind: Kind,
  { spec, links }: Resource,
  location: Location,
  stage: ExternalResource["stage"],
  intentId: string,
): ExternalResource {
  const [since, marked] = [runtime.clock.now(), runtime.useOwnerTag && kind.isTaggable(spec)];
  return {
    intentId,
    stage,
    since,
    location: { ...location, principal: undefined },
    identity: kind.identify(spec).name,
    spec,
    links,
    marked,
    owned: [],
    losses: 0,
  };
}
