import type { CleanupStep, ObservedResource } from "../../model/kind.ts";
import type { ExternalResource } from "../../model/record.ts";
import { toRemoveProtected } from "../../model/remedies.ts";
import { inTheFiles } from "../../model/wording.ts";
import { missedMoveProblem, postponedMoveProblem } from "../graph/claims.ts";
import { after, withStateUpdate } from "../lifecycle/external-resource.ts";
import {
  isUnconfirmed,
  mayStillAppear,
  unconfirmedDeletion,
  unconfirmedProblem,
  unknownOwnerProblem,
} from "../lifecycle/unconfirmed-create.ts";
import { type DiffContext, neighboursOf, ownerOf, prepareKind, readResource } from "./context.ts";
import { blocked, type Diff, diffOf } from "./diff.ts";
import { hasFollowed } from "./switchover.ts";

type Recorded =
  | { readonly is: "ours"; readonly external: ExternalResource; readonly found: ObservedResource }
  /** `wait` is the diff to return meanwhile, but for its action. */
  | { readonly is: "unclear"; readonly wait: Diff }
  | { readonly is: "gone"; readonly cleanup?: readonly CleanupStep[] }
  /** Its create may have made it, and no read has found it. */
  | { readonly is: "unconfirmed" }
  /** It exists, and nothing shows whether our create made it. */
  | { readonly is: "unknown"; readonly external: ExternalResource }
  | { readonly is: "foreign"; readonly taken: boolean };

/** Finds the very instance that the record has. */
export async function findRecorded(context: DiffContext, external: ExternalResource, kept = false): Promise<Recorded> {
  await prepareKind(context, external.spec);
  const found = await readResource(context, external.spec, external, true, kept);
  if (found.state === "pending") {
    const { stateUpdate, waitingFor } = found;
    return { is: "unclear", wait: diffOf(withStateUpdate(external, stateUpdate), { waitingFor, observation: found }) };
  }
  if (found.state === "absent") {
    if (!found.certain && mayStillAppear(external, context.runtime.clock.now()))
      return { is: "unclear", wait: diffOf(external, { waitingFor: "a create that may not show in reads yet" }) };
    if (isUnconfirmed(context.job.kind, external, found.certain)) return { is: "unconfirmed" };
    return { is: "gone", cleanup: found.cleanup };
  }
  const ownership = ownerOf(found, external, context);
  if (ownership.is === "unknown") return ownership;
  if (ownership.is === "foreign") return { is: "foreign", taken: ownership.history === "taken" };
  if (ownership.is === "awaitingTags")
    return { is: "unclear", wait: diffOf(external, { waitingFor: "its tags, to tell whose it is" }) };
  return { is: "ours", found, external: withStateUpdate(after(external, { type: "found" }), found.stateUpdate) };
}

/** Why the resource that a record holds must not be deleted, if there is a reason. */
export function whyKept({ job, record }: DiffContext): string | undefined {
  if (record.policies.protect) return "it has the annotation evenkeel.dev/protect";
  if (!record.policies.delete)
    return record.policies.keptBecause ?? "its deletionPolicy or managementPolicies keeps it";
  const claimant = job.claimant();
  return claimant && `${claimant} has it too`;
}

function diffUnconfirmedRemoval({ job, record }: DiffContext, external: ExternalResource): Diff {
  const observation = { state: "absent" } as const;
  const plan = unconfirmedDeletion(job.kind, external);
  if (!plan) return blocked(external, unconfirmedProblem(job.kind, record, external), { observation });
  const notes = ["no read has found it, so it is deleted by the id that its create returned"];
  return diffOf(external, { action: "delete", steps: plan.steps, notes, observation });
}

function notOurs(reason: string, disowned: boolean): Diff {
  return diffOf(undefined, { disowned, foreign: true, notes: [`${reason}, so only its record goes`] });
}

/** A diff with nothing left to do or wait for means that the record can go. */
export async function diffRemoval(context: DiffContext): Promise<Diff> {
  const { runtime, job, record } = context;
  const { policies } = record;
  if (!record.external) return diffOf(undefined, { notes: ["it holds nothing in AWS, so only its record goes"] });
  if (policies.paused || policies.protect) {
    const cause = policies.paused ? "it is paused" : "it has the annotation evenkeel.dev/protect";
    return blocked(record.external, { cause, remedy: toRemoveProtected() });
  }

  if (job.parents.some((parent) => context.tracker.of(parent).disowned))
    return notOurs("another stack has adopted what it is part of", true);

  const held = await findRecorded(context, record.external, whyKept(context) !== undefined);
  if (held.is === "gone") {
    const observation = { state: "absent" } as const;
    const cleanup = whyKept(context) ? [] : (held.cleanup ?? []);
    const isRefused = cleanup.some(
      ({ id, role }) => role === "bestEffort" && record.failures[id]?.class === "permanent",
    );
    const steps = cleanup.filter(({ role }) => role === undefined || (role === "bestEffort" && !isRefused));
    if (steps.length === 0) return diffOf(undefined, { observation });
    return diffOf(record.external, { action: "delete", steps, observation });
  }
  if (held.is === "foreign") return notOurs("what has its name now is someone else's", held.taken);
  const taker = job.missedMove();
  if (taker !== undefined) return blocked(record.external, missedMoveProblem(job.address, taker));
  const nextHolder = job.postponedMove();
  if (nextHolder !== undefined) return blocked(record.external, postponedMoveProblem(nextHolder));
  const kept = whyKept(context);
  if (held.is === "unconfirmed" || held.is === "unknown") {
    const leftBehind = `whatever its create made stays: ${kept}`;
    if (kept) return diffOf(undefined, { leftBehind, notes: [leftBehind] });
    if (held.is === "unknown") return blocked(held.external, unknownOwnerProblem(job, held.external, true));
    return diffUnconfirmedRemoval(context, record.external);
  }
  const action = kept === undefined ? "delete" : "none";
  if (held.is === "unclear") return { ...held.wait, action };

  const { external, found: observation } = held;
  const { lifecycle } = record.external;
  if (!kept && lifecycle.phase === "createUnknown" && !lifecycle.wasAccepted)
    return blocked(record.external, unknownOwnerProblem(job, { ...external, lifecycle }, true));
  const { spec, owned } = external;
  const request = { spec, live: observation.live, owned, neighbours: neighboursOf(context) };
  const part = kept ? undefined : job.neededBy();
  if (part !== undefined) {
    const cause = `${part}, which is still ${inTheFiles()}, is part of it`;
    return blocked(external, { cause, remedy: "Remove that manifest too, or put this one back." }, { observation });
  }
  const release = policies.update && runtime.useOwnerTag && !job.otherHolder() ? job.kind.planRelease : undefined;
  const plan = kept ? (release?.(request) ?? { steps: [] }) : job.kind.planDeletion(request);
  const { problems = [], notes = [], waitingFor } = plan;
  const steps = hasFollowed(context, plan) ? plan.steps.map((step) => ({ ...step, loses: undefined })) : plan.steps;
  const pendingName = kept ? undefined : job.pendingName();
  const leftBehind = kept && `it stays in AWS: ${kept}`;
  const unless = pendingName && `it stays if ${pendingName.address}, whose name is not known yet, turns out to name it`;
  const note = leftBehind ?? unless;
  return {
    leftBehind,
    pendingName,
    action: problems.length > 0 ? "blocked" : kept && steps.length > 0 ? "update" : action,
    steps,
    changes: steps.flatMap((step) => step.changes),
    problems,
    notes: note ? [note, ...notes] : notes,
    waitingFor,
    observation,
    external,
  };
}
