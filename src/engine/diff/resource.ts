import { missingConnectionDetails } from "../../model/connection-details.ts";
import { sameJson } from "../../model/json.ts";
import type { CleanupStep, Observation, ObservedResource } from "../../model/kind.ts";
import { isCreating, isIntentOnly, wasSeen } from "../../model/lifecycle.ts";
import type { ExternalResource } from "../../model/record.ts";
import type { Resource } from "../../model/resource.ts";
import type { Problem, Step } from "../../model/step.ts";
import { forget } from "../../model/wording.ts";
import { missedMoveProblem, namesAnother } from "../graph/claims.ts";
import { after, withStateUpdate } from "../lifecycle/external-resource.ts";
import { madeByOurCreate } from "../lifecycle/ownership.ts";
import { isDeletedUnread, unconfirmedProblem, unknownOwnerProblem } from "../lifecycle/unconfirmed-create.ts";
import { secretInName } from "../sensitive/sensitivity.ts";
import { checkAdoption } from "./adoption.ts";
import { type DeclaredContext, type DiffContext, prepareKind, readResource } from "./context.ts";
import { diffCreation, diffReplacement } from "./creation.ts";
import { blocked, type Diff, diffOf } from "./diff.ts";
import { diffExisting } from "./existing.ts";
import { diffRemoval, findRecorded } from "./removal.ts";
import { asSwitchover, isSwitchover, takenBack, withSwitchoverHint, withSwitchoverNotes } from "./switchover.ts";

/** Observes one resource and plans for it. It sends and stores nothing. */
export async function diffResource(context: DiffContext): Promise<Diff> {
  const { job, record } = context;
  const { resource, location } = job;
  const external = record.external && !isDeletedUnread(job.kind, record.external) ? record.external : undefined;
  if (job.refusal) return blocked(external, job.refusal);
  if (resource && record.policies.paused) return diffOf(external, { notes: ["paused: nothing is read or written"] });
  if (!resource || !location) return diffRemoval(context);
  const parentComing = job.parents.some((parent) => context.tracker.of(parent).coming);
  await prepareKind(context, resource.spec);

  const fault = resource.fault ?? secretInName(job.kind, resource);
  if (fault) return blocked(external, fault);
  const holder = external ? undefined : job.missedMove();
  if (holder !== undefined) return blocked(external, missedMoveProblem(holder, job.address));

  const declared = { ...context, kind: job.kind, resource, location, parentComing };
  return withSwitchoverNotes(declared, await diffDeclared(declared, external));
}

async function diffDeclared(context: DeclaredContext, external: ExternalResource | undefined): Promise<Diff> {
  const { kind, resource } = context;
  if (external && namesAnother(kind, resource, external)) return diffNewIdentity(context, external);
  if (external && isSoughtByOldSpec(resource, external)) return diffLostCreate(context, external);
  const relevant = isCreating(external?.lifecycle) ? resource.initial : resource.spec;
  const observed = context.memory.hasRead ? undefined : context.authorization.observed;
  return diffObserved(context, external, observed ?? (await readResource(context, relevant, external)));
}

/** A create whose reply was lost, with nothing to find it by but what it was sent with, which the manifest has changed. */
function isSoughtByOldSpec({ spec }: Resource, external: ExternalResource): boolean {
  const { lifecycle, identity, externalName, privateState, spec: sent } = external;
  return isIntentOnly(lifecycle) && (identity ?? externalName ?? privateState) === undefined && !sameJson(spec, sent);
}

async function diffLostCreate(context: DeclaredContext, intent: ExternalResource): Promise<Diff> {
  const { runtime, job, resource } = context;
  const sought = await findRecorded(context, intent);
  if (sought.is === "unclear") return { ...sought.wait, action: "create" };
  if (sought.is !== "ours") {
    const wanted = await readResource(context, resource.initial, intent);
    // The intent is no claim on what has a name that was never sent.
    return diffObserved(context, wanted.state === "present" && !wanted.ownerTag ? undefined : intent, wanted);
  }

  // A name that the manifest has given up is weak evidence, and weaker the longer others have had to take it.
  const { found, external } = sought;
  const create = { result: "unanswered", at: intent.since, tagged: intent.tagged } as const;
  const match = found.evidence?.match?.by === "returnedId" ? found.evidence.match : ({ by: "formerName" } as const);
  const evidence = { create, createdAt: found.createdAt, match };
  const isUnknown = !found.ownerTag && madeByOurCreate(evidence, intent.intentId, runtime.clock.now()) === "unknown";
  if (isUnknown && !context.authorization.adopt && !resource.adopt) {
    const problem = unknownOwnerProblem(job, { ...external, lifecycle: intent.lifecycle });
    return blocked(after(intent, { type: "ownerUnknown" }), problem);
  }
  return diffDeclared(context, external);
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

async function diffObserved(
  context: DeclaredContext,
  external: ExternalResource | undefined,
  observation: Observation,
): Promise<Diff> {
  if (observation.state === "pending") {
    const { waitingFor, stateUpdate } = observation;
    const action = wasSeen(external?.lifecycle) ? "update" : "create";
    return diffOf(external && withStateUpdate(external, stateUpdate), { action, observation, waitingFor });
  }
  if (observation.state === "absent") {
    const { stateUpdate, creationContext, certain, cleanup = [] } = observation;
    const updated = external && withStateUpdate(external, stateUpdate);
    const creation = checkAdoption(context, await diffCreation(context, updated, creationContext, certain));
    const cleans = creation.action === "create" && context.record.policies.update;
    const leftovers = cleans ? cleanup.filter(({ role }) => role !== "unblocksCreate") : [];
    const steps = [...leftovers, ...clearedFor(creation.steps, cleanup)];
    return { ...creation, steps, observation };
  }
  if (observation.readiness === "Deleting" && !context.record.policies.observeOnly) {
    const creation = await diffCreation(context, external, observation.live);
    return { ...creation, observation, waitingFor: "the deletion to finish" };
  }
  const existing = await diffExisting(context, external, observation);
  const notes = observation.unverified ? [...existing.notes, observation.unverified] : existing.notes;
  return { ...existing, notes, observation, problems: withConnectionProblems(context, existing, observation) };
}

/** A value counts as missing only once nothing is under way that could still bring it. */
function withConnectionProblems(
  { resource }: DeclaredContext,
  diff: Diff,
  found: ObservedResource,
): readonly Problem[] {
  const { steps, problems, waitingFor, unadopted } = diff;
  const isSettled = steps.length === 0 && waitingFor === undefined && !unadopted && found.readiness === "Available";
  return isSettled ? [...problems, ...missingConnectionDetails(found, resource.connectionDetails ?? [])] : problems;
}

/** The manifest now names another resource than the one that its record holds. */
async function diffNewIdentity(context: DeclaredContext, external: ExternalResource): Promise<Diff> {
  // The last read may have been of the other resource, so nothing of it is reused.
  const old = await findRecorded({ ...context, memory: { ...context.memory, live: undefined } }, external);
  if (old.is === "unclear") return { ...old.wait, action: "replace" };
  if (old.is === "unconfirmed")
    return blocked(external, unconfirmedProblem(context.job.kind, context.record, external));
  if (old.is === "unknown") return blocked(old.external, unknownOwnerProblem(context.job, old.external));
  const wanted = await readResource(context, context.resource.spec, undefined);
  const wasGone = old.is === "gone" || undefined;
  const switchOver = async (from: ExternalResource): Promise<Diff> =>
    asSwitchover(context, from, await diffObserved(context, takenBack(context, from, wanted), wanted), wasGone);
  const { address } = context.job;
  const holder = wanted.state === "present" ? context.job.postponedMove() : undefined;
  if (old.is !== "ours") {
    if (isSwitchover(context, external, wanted)) return switchOver(external);
    // Its record now holds nothing, so the next admission gives it the holder's.
    if (holder !== undefined) return blocked(undefined, missedMoveProblem(holder, address));
    return diffObserved(context, undefined, wanted);
  }

  const { name: identity, type, id } = context.kind.identify(context.resource.spec);
  const keyOf = ({ stateUpdate }: ObservedResource): string | undefined => stateUpdate.claim ?? stateUpdate.fingerprint;
  // The manifest has found another way to name the same thing.
  if (wanted.state === "present" && keyOf(wanted) !== undefined && keyOf(wanted) === keyOf(old.found))
    return diffObserved(context, { ...old.external, identity }, wanted);
  if (isSwitchover(context, old.external, wanted)) return switchOver(old.external);

  const namings = [
    [context.kind.identify(external.spec).type, type],
    [external.identity ?? external.externalName, identity],
    [external.externalName, id],
  ];
  const [from = null, to = null] = namings.find(([held, named]) => named !== undefined && named !== held) ?? [];
  const changes = [{ path: "externalName", from, to }];
  if (wanted.state !== "absent") {
    const cause = `it holds ${from}, but now names ${to}, which ${holder ? `${holder} holds` : "already exists"}`;
    const next = holder ? `, which leaves ${from} in AWS. It then takes ${to} over` : " and then adopt the other";
    const remedy = `Put the name back, or ${forget(address)}${next}.`;
    return blocked(old.external, { cause, remedy }, { changes, observation: old.found });
  }
  const replacement = await diffReplacement(context, old.external, old.found, changes, wanted.creationContext);
  return { ...withSwitchoverHint(context, old.external, replacement), observation: old.found };
}
