import type { ObservedResource } from "../../model/kind.ts";
import { isCreating, wasSeen } from "../../model/lifecycle.ts";
import type { ExternalResource } from "../../model/record.ts";
import { unknownInputs } from "../../model/resource.ts";
import { annotateToAdopt, situations } from "../../model/situations.ts";
import type { Plan, Problem } from "../../model/step.ts";
import { after, newExternal, withStateUpdate } from "../lifecycle/external-resource.ts";
import type { Ownership } from "../lifecycle/ownership.ts";
import { perpetualDiffProblem, survivedCreation, withSurvivors } from "../lifecycle/perpetual-diff.ts";
import { returnNotes, withReturnsCounted } from "../lifecycle/returning-members.ts";
import { unknownOwnerProblem } from "../lifecycle/unconfirmed-create.ts";
import { withApprovalSalt } from "./consent.ts";
import { type DeclaredContext, nameOf, ownerOf, planFor } from "./context.ts";
import { diffReplacement } from "./creation.ts";
import { blocked, changesOf, type Diff, diffOf } from "./diff.ts";

/** Whether another stack has adopted the resource in the record, or has put one of its own in its place. */
function isLostToAnotherStack(ownership: Ownership): boolean {
  return ownership.is === "foreign" && ownership.history !== undefined && ownership.stackId !== undefined;
}

/** For a resource that this stack has tagged, though perhaps for another manifest than this one. */
function doubtProblem(context: DeclaredContext, found: ObservedResource, ownership: Ownership): Problem | undefined {
  const { nameDoubt, address } = context.resource;
  if (!nameDoubt || !found.ownerTag || ownership.is !== "foreign" || ownership.stackId || ownership.history)
    return undefined;
  return {
    cause: `${nameOf(context)} already exists and has this stack's owner tag, but ${nameDoubt.cause}`,
    remedy: `To manage it from here, ${annotateToAdopt(address)}. ${nameDoubt.remedy}`,
  };
}

function adoptionProblem(context: DeclaredContext, ownership: Extract<Ownership, { is: "foreign" }>): Problem {
  const { stackId, history } = ownership;
  const resource = { address: context.job.address, name: nameOf(context), stackId };
  if (isLostToAnotherStack(ownership))
    return situations().lostToAnotherStack(resource, history === "taken" ? "adopted" : "replaced");
  const found = history === "recreated" ? "was deleted and made again; the new one" : "already exists and";
  return situations().needsAdoption(resource, `${resource.name} ${found}`);
}

/** For a resource that exists: whose it is, and how it differs from its manifest. */
export async function diffExisting(
  context: DeclaredContext,
  stored: ExternalResource | undefined,
  found: ObservedResource,
): Promise<Diff> {
  const { runtime, record, resource } = context;
  if (record.policies.observeOnly) return diffFields(context, stored, found);

  const ownership = ownerOf(found, stored, context);
  if (ownership.is === "awaitingTags") {
    const action = stored ? "create" : "adopt";
    return diffOf(stored, { action, waitingFor: "its tags, to tell whose it is" });
  }
  if (ownership.is === "ours") {
    const known = stored
      ? after(stored, { type: "found" })
      : newExternal(runtime, context, { type: "adopted" }, ownership);
    const external: ExternalResource = {
      ...known,
      intentId: ownership.intentId,
      location: { ...context.location, principal: undefined },
      spec: resource.spec,
      links: resource.links,
      dependsOn: undefined,
    };
    const compared = await diffFields(context, withStateUpdate(external, found.stateUpdate), found);
    return stored ? compared : withApprovalSalt(compared, found);
  }

  if (ownership.is === "unknown" && wasSeen(stored?.lifecycle))
    return blocked(stored, unknownOwnerProblem(context.job, ownership.external));

  const fresh = newExternal(runtime, context, { type: "adopted" });
  // The server has done the first part of its creation for us.
  if (found.isSideEffect && !found.ownerTag && record.policies.create)
    return diffFields(context, withStateUpdate(after(fresh, { type: "createdByServer" }), found.stateUpdate), found);

  const adopted = withStateUpdate({ ...fresh, adoptedFrom: found.ownerTag ?? undefined }, found.stateUpdate);
  const compared = withApprovalSalt(await diffFields(context, adopted, found), found);
  const notes = found.adoptionWarning ? [found.adoptionWarning, ...compared.notes] : compared.notes;
  // Two stacks that both carry the annotation would otherwise take the resource from each other forever.
  const id = context.job.kind.identify(resource.spec).id;
  const { stackId } = ownership.is === "foreign" ? ownership : {};
  const doubt = doubtProblem(context, found, ownership);
  const namedById = !stackId && !doubt && id !== undefined && found.stateUpdate.externalName === id;
  const isAnnotated = resource.adopt && !isLostToAnotherStack(ownership);
  const allowed = context.authorization.adopt || found.isEmpty || namedById || isAnnotated;
  const action = compared.action === "blocked" || found.isEmpty ? compared.action : "adopt";
  const adoption: Diff = { ...compared, action, notes, isThenReplaced: compared.action === "replace" };
  if (allowed) return adoption;
  if (ownership.is === "foreign")
    return { ...adoption, external: stored, unadopted: doubt ?? adoptionProblem(context, ownership) };
  return { ...adoption, external: ownership.external, unadopted: unknownOwnerProblem(context.job, ownership.external) };
}

async function diffFields(
  context: DeclaredContext,
  known: ExternalResource | undefined,
  found: ObservedResource,
): Promise<Diff> {
  const { policies, specDigest } = context.record;
  const first = await planFor(context, known, found.live);
  // While a value is unknown, the digest is that of an earlier spec.
  const isComplete = unknownInputs(context.resource).length === 0;
  const held = known && isComplete ? withSurvivors(known, specDigest, first.replace) : known;
  const plan = held === known ? first : await planFor(context, held, found.live);
  const { problems = [], waitingFor } = plan;
  const changes = changesOf(plan);
  if (!held || policies.observeOnly) return forbidden(held, plan);
  if (plan.replace?.some((change) => !survivedCreation(held, change))) {
    // The spec that calls for a replacement describes the successor, not what is held.
    const stored = context.record.external;
    const { spec, links, dependsOn } = stored?.intentId === held.intentId ? stored : held;
    const old = { ...held, spec, links, dependsOn };
    return diffReplacement(context, old, found, plan.replace, found.live, plan.replaceHashes);
  }
  if (plan.replace?.length) return blocked(held, perpetualDiffProblem(plan.replace), { changes });

  const completing = plan.steps.filter((step) => step.completesCreation);
  const creating = isCreating(held.lifecycle) && (completing.length > 0 || waitingFor !== undefined);
  const current = { ...(creating ? held : after(held, { type: "initialized" })), owned: plan.owned ?? held.owned };
  if (!policies.update && !creating) return forbidden(current, plan);
  const external = withReturnsCounted(current, changes, context.resource.exclusivePaths, context.runtime.clock.now());
  const notes = [...(plan.notes ?? []), ...returnNotes(external)];
  const steps = policies.update ? plan.steps : completing;
  const action = steps.length > 0 ? "update" : problems.length > 0 ? "blocked" : "none";
  const changing = steps.length > 0 ? plan.changing : undefined;
  return { action, steps, changes, problems, notes, waitingFor, external, changing };
}

/** What the policies forbid fixing is shown, and is no failure. */
function forbidden(external: ExternalResource | undefined, plan: Plan): Diff {
  const { problems = [], notes = [] } = plan;
  const changes = changesOf(plan);
  const why = changes.length > 0 ? ["managementPolicies does not allow Update, so the differences stay"] : [];
  const causes = problems.map(({ cause }) => cause);
  return diffOf(external, { changes, tolerated: causes, notes: [...notes, ...causes, ...why] });
}
