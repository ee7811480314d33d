import { sameJson } from "../../model/json.ts";
import { type CleanupStep, type Observation, type ObservedResource, OWNER_TAG } from "../../model/kind.ts";
import type { ExternalResource } from "../../model/record.ts";
import type { Resource } from "../../model/resource.ts";
import { unknownInputs } from "../../model/resource.ts";
import type { Plan, Problem, Step } from "../../model/step.ts";
import { forget, worded } from "../../model/wording.ts";
import { missedMoveProblem, namesAnother } from "../graph/claims.ts";
import { withStateUpdate } from "../lifecycle/external-resource.ts";
import { madeByOurCreate, type Ownership } from "../lifecycle/ownership.ts";
import { perpetualDiffProblem, survivedCreation, withSurvivors } from "../lifecycle/perpetual-diff.ts";
import { isDeletedUnread, unconfirmedProblem, unknownOwnerProblem } from "../lifecycle/unconfirmed-create.ts";
import { assessCreation } from "./assess-creation.ts";
import { changesOf, type Declared, holdingFor, nameOf, planFor } from "./assess-declared.ts";
import { assessRemoval, findHeld } from "./assess-removal.ts";
import { assessReplacement } from "./assess-replacement.ts";
import { withApprovalSalt } from "./consent.ts";
import { blocked, type Diff, type DiffContext, diffOf, observe, ownerOf } from "./diff.ts";

/** Observes one resource and plans for it. It sends and stores nothing. */
export async function assess(inquiry: DiffContext): Promise<Diff> {
  const { job, record } = inquiry;
  const { resource, location } = job;
  const external = record.external && !isDeletedUnread(job.kind, record.external) ? record.external : undefined;
  if (job.refusal) return blocked(external, job.refusal);
  if (resource && record.policies.paused) return diffOf(external, { notes: ["paused: nothing is read or written"] });
  if (!resource || !location) return assessRemoval(inquiry);
  await inquiry.prepare(resource.spec);

  if (resource.fault) return blocked(external, resource.fault);

  const holder = external ? undefined : job.missedMove();
  if (holder !== undefined) return blocked(external, missedMoveProblem(holder, job.address));

  const declared: Declared = { ...inquiry, resource, location };
  if (external && namesAnother(job.kind, resource, external)) return assessNewIdentity(declared, external);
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
  const create = { result: "unanswered", at: intent.since, tagged: intent.marked } as const;
  const evidence = { create, createdAt: found.createdAt, match: { by: "formerName" } } as const;
  const isUnknown = !found.ownerTag && madeByOurCreate(evidence, intent.intentId, runtime.clock.now()) === "unknown";
  if (isUnknown && !inquiry.adopt && !resource.adopt)
    return blocked({ ...intent, doubted: true }, unknownOwnerProblem(job, { ...external, stage: "intended" }));
  return namesAnother(job.kind, resource, external)
    ? assessNewIdentity(inquiry, external)
    : assessHeld(inquiry, external);
}

/** Nothing is cleared away until the create can follow it. */
function clearedFor(steps: readonly Step[], cleanup: readonly CleanupStep[]): readonly Step[] {
  const clearing = cleanup.filter(({ role }) => role === "unblocksCreate");
  if (steps.length === 0 || clearing.length === 0) return steps;
  const ids = clearing.map(({ id }) => id);
  const needs = steps.flatMap((step) => step.needs ?? []);
  return [
    ...clearing.map((step) => ({ ...step, needs })),
    ...steps.map((step) => ({ ...step, after: [...(step.after ?? []), ...ids] })),
  ];
}

async function assessObserved(
  inquiry: Declared,
  external: ExternalResource | undefined,
  observation: Observation,
): Promise<Diff> {
  if (observation.state === "pending") {
    const { waitingFor, stateUpdate } = observation;
    const action = external?.stage === "seen" ? "update" : "create";
    return diffOf(external && withStateUpdate(external, stateUpdate), { action, observation, waitingFor });
  }
  if (observation.state === "absent") {
    const { stateUpdate, creationContext, certain, cleanup = [] } = observation;
    const creation = await assessCreation(
      inquiry,
      external && withStateUpdate(external, stateUpdate),
      creationContext,
      certain,
    );
    const cleans = creation.action === "create" && inquiry.record.policies.update;
    const leftovers = cleans ? cleanup.filter(({ role }) => role !== "unblocksCreate") : [];
    const steps = [...leftovers, ...clearedFor(creation.steps, cleanup)];
    return { ...creation, steps, observation };
  }
  if (observation.readiness === "Deleting" && !inquiry.record.policies.observeOnly) {
    return {
      ...(await assessCreation(inquiry, external, observation.live)),
      observation,
      waitingFor: "the deletion to finish",
    };
  }
  const existing = await assessExisting(inquiry, external, observation);
  return {
    ...existing,
    notes: [...existing.notes, ...(observation.unverified ? [observation.unverified] : [])],
    observation,
  };
}

function adoptionProblem(inquiry: Declared, ownership: Extract<Ownership, { is: "foreign" | "unknown" }>): Problem {
  if (ownership.is === "unknown") return unknownOwnerProblem(inquiry.job, ownership.external);
  const [name, flag] = [nameOf(inquiry), `--adopt ${inquiry.job.address}`];
  if (ownership.history === "taken") {
    return {
      cause: `stack ${ownership.stackId} has adopted ${name}, as its ${OWNER_TAG} tag shows`,
      remedy: worded({
        cli: `Remove the manifest, or take it back with ${flag}.`,
        cluster: "Delete this object, which leaves it as it is.",
      }),
    };
  }
  const whose = ownership.stackId ? `belongs to stack ${ownership.stackId}` : "was not made by this stack";
  return {
    cause: `${name} ${ownership.history === "recreated" ? "was deleted and made again; the new one" : "already exists and"} ${whose}`,
    remedy: `To manage it from here, ${worded({ cli: `pass ${flag} or set`, cluster: "set" })} the annotation evenkeel.dev/adopt: "true". Otherwise choose another name.`,
  };
}

async function assessExisting(
  inquiry: Declared,
  stored: ExternalResource | undefined,
  found: ObservedResource,
): Promise<Diff> {
  const { runtime, record, resource } = inquiry;
  if (record.policies.observeOnly) return assessDifferences(inquiry, stored, found);

  const ownership = ownerOf(found, stored, inquiry);
  if (ownership.is === "awaitingTags") {
    const action = stored ? "create" : "adopt";
    return diffOf(stored, { action, waitingFor: "its tags, to tell whose it is" });
  }
  if (ownership.is === "ours") {
    const known = stored ?? holdingFor(inquiry, "seen", ownership.intentId);
    const external: ExternalResource = {
      ...known,
      stage: "seen",
      intentId: ownership.intentId,
      location: { ...inquiry.location, principal: undefined },
      spec: resource.spec,
      links: resource.links,
      dependsOn: undefined,
    };
    const assessed = await assessDifferences(inquiry, withStateUpdate(external, found.stateUpdate), found);
    return stored ? assessed : withApprovalSalt(assessed, found);
  }

  if (ownership.is === "unknown" && stored?.stage === "seen")
    return blocked(stored, adoptionProblem(inquiry, ownership));

  const fresh = holdingFor(inquiry, "seen", runtime.random.id());
  // The server has done the first part of its creation for us.
  if (found.isSideEffect && !found.ownerTag && record.policies.create)
    return assessDifferences(inquiry, withStateUpdate({ ...fresh, creating: true }, found.stateUpdate), found);

  const adopted = { ...fresh, adoptedFrom: found.ownerTag ?? undefined };
  const assessed = withApprovalSalt(
    await assessDifferences(inquiry, withStateUpdate(adopted, found.stateUpdate), found),
    found,
  );
  const differences = {
    ...assessed,
    notes: [...(found.adoptionWarning ? [found.adoptionWarning] : []), ...assessed.notes],
  };
  // Two stacks that both carry the annotation would otherwise take the resource from each other forever.
  const id = inquiry.job.kind.identify(resource.spec).id;
  const { stackId, history } = ownership.is === "foreign" ? ownership : {};
  const namedById = !stackId && id !== undefined && found.stateUpdate.externalName === id;
  const allowed = inquiry.adopt || found.isEmpty || namedById || (resource.adopt && history !== "taken");
  const action = differences.action === "blocked" || found.isEmpty ? differences.action : "adopt";
  if (allowed) return { ...differences, action };
  return {
    ...differences,
    action,
    external: ownership.is === "unknown" ? ownership.external : stored,
    unadopted: adoptionProblem(inquiry, ownership),
  };
}

async function assessDifferences(
  inquiry: Declared,
  known: ExternalResource | undefined,
  found: ObservedResource,
): Promise<Diff> {
  const { policies, specDigest } = inquiry.record;
  const first = await planFor(inquiry, known, found.live);
  // While a value is unknown, the digest is that of an earlier spec.
  const isComplete = unknownInputs(inquiry.resource).length === 0;
  const held = known && isComplete ? withSurvivors(known, specDigest, first.replace) : known;
  const plan = held === known ? first : await planFor(inquiry, held, found.live);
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

/** What the policies forbid fixing is shown, and is no failure. */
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
  if (old.is === "unconfirmed")
    return blocked(external, unconfirmedProblem(inquiry.job.kind, inquiry.record, external));
  if (old.is === "unknown") return blocked(old.external, unknownOwnerProblem(inquiry.job, old.external));
  const wanted = await observe(inquiry, inquiry.resource.spec, undefined);
  if (old.is !== "ours") return assessObserved(inquiry, undefined, wanted);

  const identity = inquiry.job.kind.identify(inquiry.resource.spec).name;
  const keyOf = ({ stateUpdate }: ObservedResource): string | undefined => stateUpdate.claim ?? stateUpdate.fingerprint;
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
    const remedy = `Put the name back, or ${forget(inquiry.job.address)} and then adopt the other.`;
    return blocked(old.external, { cause, remedy }, { changes, observation: old.found });
  }
  return {
    ...(await assessReplacement(inquiry, old.external, old.found, changes, wanted.creationContext)),
    observation: old.found,
  };
}
