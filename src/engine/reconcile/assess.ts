import { sameJson } from "../../model/json.ts";
import { CREATION_WINDOW, type Observation, OWNER_TAG, type Presence } from "../../model/kind.ts";
import type { ExternalResource } from "../../model/record.ts";
import type { Resource } from "../../model/resource.ts";
import type { Plan, Problem, Step } from "../../model/step.ts";
import { hasMovedOn, missedHandoverProblem } from "../graph/claims.ts";
import { unknownInputs } from "../graph/values.ts";
import { doubtProblem, type Standing, standingOf, withReceipt } from "../lifecycle/ownership.ts";
import { perpetualDiffProblem, survivedCreation, withSurvivors } from "../lifecycle/perpetual-diff.ts";
import { isDeletedUnread, unconfirmedProblem } from "../lifecycle/unconfirmed-create.ts";
import { assessCreation } from "./assess-creation.ts";
import { changesOf, type Declared, holdingFor, nameOf, planFor } from "./assess-declared.ts";
import { assessRemoval, findHeld } from "./assess-removal.ts";
import { assessReplacement } from "./assess-replacement.ts";
import { withApprovalSalt } from "./consent.ts";
import { blocked, type Diff, type DiffContext, diffOf, observe } from "./diff.ts";

/** Observes one resource and plans for it. It sends and stores nothing. */
export async function assess(inquiry: DiffContext): Promise<Diff> {
  const { job, record } = inquiry;
  const { resource, location } = job;
  const external = record.external && !isDeletedUnread(job.kind, record.external) ? record.external : undefined;
  if (job.refusal) return blocked(external, job.refusal);
  if (resource && record.policies.paused) return diffOf(external, { notes: ["paused: nothing is read or written"] });
  if (!resource || !location) return assessRemoval(inquiry);
  await job.kind.prepare?.(resource.spec, record.providerConfig, inquiry.caller);

  if (resource.fault) return blocked(external, resource.fault);

  const holder = external ? undefined : job.missedHandover(inquiry.values);
  if (holder !== undefined) return blocked(external, missedHandoverProblem(holder, job.address));

  const declared: Declared = { ...inquiry, resource, location };
  if (external && hasMovedOn(job.kind, resource, external)) return assessNewIdentity(declared, external);
  if (external && isSoughtByOldSpec(resource, external)) return assessLostCreation(declared, external);
  return assessHeld(declared, external);
}

async function assessHeld(inquiry: Declared, external: ExternalResource | undefined): Promise<Diff> {
  const relevant = external?.creating ? inquiry.resource.initial : inquiry.resource.spec;
  return assessObserved(inquiry, external, inquiry.observed ?? (await observe(inquiry, relevant, external)));
}

/** A create whose reply was lost, with nothing to find it by but what it was sent with, which the manifest has changed. */
function isSoughtByOldSpec(
  { spec }: Resource,
  { stage, identity, externalName, privateState, spec: sent }: ExternalResource,
): boolean {
  return stage === "intended" && (identity ?? externalName ?? privateState) === undefined && !sameJson(spec, sent);
}

async function assessLostCreation(inquiry: Declared, intent: ExternalResource): Promise<Diff> {
  const { runtime, job, resource } = inquiry;
  const sought = await findHeld(inquiry, intent);
  if (sought.is === "unclear") {
    const { external, waitingFor, pending: observation } = sought;
    return diffOf(external, { action: "create", waitingFor, observation });
  }
  if (sought.is !== "ours") {
    const wanted = await observe(inquiry, resource.initial, intent);
    // The intent is no claim on what has a name that was never sent.
    return assessObserved(inquiry, wanted.state === "present" && !wanted.ownerTag ? undefined : intent, wanted);
  }

  // A name that the manifest has given up is weak evidence, and weaker the longer others have had to take it.
  const { found, external } = sought;
  const isProven =
    found.ownerTag || found.createdAt !== undefined || runtime.clock.now() < intent.since + CREATION_WINDOW;
  if (!isProven && !inquiry.adopt && !resource.adopt)
    return blocked({ ...intent, doubted: true }, doubtProblem(job, external));
  return hasMovedOn(job.kind, resource, external)
    ? assessNewIdentity(inquiry, external)
    : assessHeld(inquiry, external);
}

/** Nothing is cleared away until the create can follow it. */
function clearedFor(steps: readonly Step[], clearing: readonly Step[]): readonly Step[] {
  if (steps.length === 0 || clearing.length === 0) return steps;
  const ids = clearing.map(({ id }) => id);
  const needs = steps.flatMap((step) => step.needs ?? []);
  return [
    ...clearing.map((step) => ({ ...step, needs })),
    ...steps.map((step) => ({ ...step, after: [...(step.after ?? []), ...ids] })),
  ];
}

function assessObserved(inquiry: Declared, external: ExternalResource | undefined, observation: Observation): Diff {
  if (observation.state === "pending") {
    const { waitingFor, receipt } = observation;
    const action = external?.stage === "seen" ? "update" : "create";
    return diffOf(external && withReceipt(external, receipt), { action, observation, waitingFor });
  }
  if (observation.state === "absent") {
    const { receipt, creationContext, certain, cleanup = [], clearing = [] } = observation;
    const creation = assessCreation(inquiry, external && withReceipt(external, receipt), creationContext, certain);
    const cleans = creation.action === "create" && inquiry.record.policies.update;
    const steps = [...(cleans ? cleanup : []), ...clearedFor(creation.steps, clearing)];
    return { ...creation, steps, observation };
  }
  if (observation.readiness === "Deleting" && !inquiry.record.policies.observeOnly) {
    return {
      ...assessCreation(inquiry, external, observation.live),
      observation,
      waitingFor: "the deletion to finish",
    };
  }
  const existing = assessExisting(inquiry, external, observation);
  return {
    ...existing,
    notes: [...existing.notes, ...(observation.unverified ? [observation.unverified] : [])],
    observation,
  };
}

function adoptionProblem(inquiry: Declared, standing: Extract<Standing, { is: "foreign" }>): Problem {
  if (standing.doubted) return doubtProblem(inquiry.job, standing.doubted);
  const [name, flag] = [nameOf(inquiry), `--adopt ${inquiry.job.address}`];
  if (standing.history === "taken") {
    return {
      cause: `stack ${standing.stackId} has adopted ${name}, as its ${OWNER_TAG} tag shows`,
      remedy: `Remove the manifest, or take it back with ${flag}.`,
    };
  }
  const whose = standing.stackId ? `belongs to stack ${standing.stackId}` : "was not made by this stack";
  return {
    cause: `${name} ${standing.history === "recreated" ? "was deleted and made again; the new one" : "already exists and"} ${whose}`,
    remedy: `To manage it from here, pass ${flag} or set the annotation evenkeel.dev/adopt: "true". Otherwise choose another name.`,
  };
}

function assessExisting(inquiry: Declared, stored: ExternalResource | undefined, found: Presence): Diff {
  const { runtime, record, resource } = inquiry;
  if (record.policies.observeOnly) return assessDifferences(inquiry, stored, found);

  const standing = standingOf(found, stored, inquiry);
  if (standing.is === "undecided") {
    const action = stored ? "create" : "adopt";
    return diffOf(stored, { action, waitingFor: "its tags, to tell whose it is" });
  }
  if (standing.is === "ours") {
    const known = stored ?? holdingFor(inquiry, "seen", standing.intentId);
    const external: ExternalResource = {
      ...known,
      stage: "seen",
      intentId: standing.intentId,
      location: { ...inquiry.location, principal: undefined },
      spec: resource.spec,
      links: resource.links,
      dependsOn: undefined,
    };
    const assessed = assessDifferences(inquiry, withReceipt(external, found.receipt), found);
    return stored ? assessed : withApprovalSalt(assessed, found);
  }

  const fresh = holdingFor(inquiry, "seen", runtime.random.id());
  // The server has done the first part of its creation for us.
  if (found.isSideEffect && !found.ownerTag && record.policies.create)
    return assessDifferences(inquiry, withReceipt({ ...fresh, creating: true }, found.receipt), found);

  const adopted = { ...fresh, adoptedFrom: found.ownerTag ?? undefined };
  const assessed = withApprovalSalt(assessDifferences(inquiry, withReceipt(adopted, found.receipt), found), found);
  const differences = { ...assessed, notes: [...(found.rival ? [found.rival] : []), ...assessed.notes] };
  // Two stacks that both carry the annotation would otherwise take the resource from each other forever.
  const id = inquiry.job.kind.identify(resource.spec).id;
  const namedById = !standing.stackId && id !== undefined && found.receipt.externalName === id;
  const allowed = inquiry.adopt || found.unowned || namedById || (resource.adopt && standing.history !== "taken");
  const action = differences.action === "blocked" || found.unowned ? differences.action : "adopt";
  if (allowed) return { ...differences, action };
  return {
    ...differences,
    action,
    external: standing.doubted ?? stored,
    unadopted: adoptionProblem(inquiry, standing),
  };
}

function assessDifferences(inquiry: Declared, known: ExternalResource | undefined, found: Presence): Diff {
  const { policies, specDigest } = inquiry.record;
  const first = planFor(inquiry, known, found.live);
  // While a value is unknown, the digest is that of an earlier spec.
  const isComplete = unknownInputs(inquiry.resource).length === 0;
  const held = known && isComplete ? withSurvivors(known, specDigest, first.replace) : known;
  const plan = held === known ? first : planFor(inquiry, held, found.live);
  const { problems = [], notes = [], waitingFor } = plan;
  const changes = changesOf(plan);
  if (!held || policies.observeOnly) return forbidden(held, plan);
  // The spec that calls for a replacement describes the successor, not what is held.
  const { spec, links, dependsOn } =
    inquiry.record.external?.intentId === held.intentId ? inquiry.record.external : held;
  if (plan.replace?.some((change) => !survivedCreation(held, change)))
    return assessReplacement(
      inquiry,
      { ...held, spec, links, dependsOn },
      found,
      plan.replace,
      found.live,
      plan.replaceHashes,
    );
  if (plan.replace?.length) return blocked(held, perpetualDiffProblem(plan.replace), { changes });

  const completing = plan.steps.filter((step) => step.completesCreation);
  const creating = held.creating && (completing.length > 0 || waitingFor !== undefined);
  const external = {
    ...held,
    owned: plan.owned ?? held.owned,
    creating: creating || undefined,
    createdFrom: creating ? held.createdFrom : undefined,
  };
  if (!policies.update && !creating) return forbidden(external, plan);
  const steps = policies.update ? plan.steps : completing;
  const action = steps.length > 0 ? "update" : problems.length > 0 ? "blocked" : "none";
  return {
    action,
    steps,
    changes,
    problems,
    notes,
    waitingFor,
    external,
    changing: steps.length > 0 ? plan.changing : undefined,
  };
}

/** What the policies forbid mending is shown, and is no failure. */
function forbidden(external: ExternalResource | undefined, plan: Plan): Diff {
  const { problems = [], notes = [] } = plan;
  const changes = changesOf(plan);
  const why = changes.length > 0 ? ["managementPolicies does not allow Update, so the differences stay"] : [];
  const causes = problems.map(({ cause }) => cause);
  return diffOf(external, { changes, tolerated: causes, notes: [...notes, ...causes, ...why] });
}

/** The manifest now names another resource than the one that its record holds. */
async function assessNewIdentity(inquiry: Declared, external: ExternalResource): Promise<Diff> {
  const old = await findHeld(inquiry, external);
  if (old.is === "unclear")
    return diffOf(old.external, { action: "replace", waitingFor: old.waitingFor, observation: old.pending });
  if (old.is === "unconfirmed") return blocked(external, unconfirmedProblem(inquiry, external));
  if (old.is === "unproven") return blocked(old.external, doubtProblem(inquiry.job, old.external));
  const wanted = await observe(inquiry, inquiry.resource.spec, undefined);
  if (old.is !== "ours") return assessObserved(inquiry, undefined, wanted);

  const identity = inquiry.job.kind.identify(inquiry.resource.spec).name;
  const keyOf = ({ receipt }: Presence): string | undefined => receipt.claim ?? receipt.fingerprint;
  // The manifest has found another way to name the same thing.
  if (wanted.state === "present" && keyOf(wanted) !== undefined && keyOf(wanted) === keyOf(old.found))
    return assessObserved(inquiry, { ...old.external, identity }, wanted);

  const { kind } = inquiry.job;
  const namings = [
    [kind.identify(external.spec).type, kind.identify(inquiry.resource.spec).type],
    [external.identity ?? external.externalName, identity],
    [external.externalName, kind.identify(inquiry.resource.spec).id],
  ];
  const [from = null, to = null] = namings.find(([held, named]) => named !== undefined && named !== held) ?? [];
  const changes = [{ path: "externalName", from, to }];
  if (wanted.state !== "absent") {
    const cause = `it holds ${from}, but now names ${to}, which already exists`;
    const remedy = `Put the name back, or forget ${inquiry.job.address} and then adopt the other.`;
    return blocked(old.external, { cause, remedy }, { changes, observation: old.found });
  }
  return {
    ...assessReplacement(inquiry, old.external, old.found, changes, wanted.creationContext),
    observation: old.found,
  };
}
