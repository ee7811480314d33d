import type { Json } from "../../model/json.ts";
import type { ObservedResource } from "../../model/kind.ts";
import { isAcceptedUnseen, wasSeen } from "../../model/lifecycle.ts";
import type { ExternalResource } from "../../model/record.ts";
import { unknownInputs } from "../../model/resource.ts";
import { situations } from "../../model/situations.ts";
import type { Change, Step } from "../../model/step.ts";
import { isKnown } from "../../model/values.ts";
import { newExternal } from "../lifecycle/external-resource.ts";
import { isUnconfirmed, mayStillAppear, unconfirmedProblem } from "../lifecycle/unconfirmed-create.ts";
import { type DeclaredContext, nameOf, neighboursOf, planFor } from "./context.ts";
import { blocked, changesOf, type Diff, diffOf } from "./diff.ts";
import { whyKept } from "./removal.ts";
import { followsSwitchover } from "./switchover.ts";

export async function diffCreation(
  context: DeclaredContext,
  external: ExternalResource | undefined,
  creationContext: unknown,
  certain = false,
): Promise<Diff> {
  const { runtime, job, record } = context;
  const mayAppear = external && !certain && mayStillAppear(external, runtime.clock.now());
  // With no name to make the server refuse it, a second create would make a second resource.
  const mayDuplicate = external?.identity === undefined || job.kind.isCreateRepeatable?.(external.spec) === false;
  if (external && !mayAppear && mayDuplicate && isUnconfirmed(job.kind, external, certain))
    return blocked(external, unconfirmedProblem(job.kind, record, external));
  const earlier = wasSeen(external?.lifecycle) ? undefined : external;
  const created = newExternal(runtime, context, { type: "createSent", specDigest: record.specDigest }, earlier);
  // An earlier try that was accepted may show after all, so what it set stays ours.
  const owned = earlier && !certain && isAcceptedUnseen(earlier.lifecycle) ? earlier.owned : [];
  // What the server made because of an earlier instance can outlive it, and is still ours.
  const intent = { ...created, owned, sideEffects: external?.sideEffects };
  // A kind that resumes the earlier create claims what that one set.
  const plan = await planFor(context, { ...intent, owned: earlier?.owned ?? [] }, undefined, creationContext);
  const { steps, problems = [], notes = [] } = plan;
  const changes = changesOf(plan);
  if (!record.policies.create) return blocked(external, situations().mayNotCreate(nameOf(context)), { changes });
  const action = steps.length > 0 || plan.waitingFor !== undefined ? "create" : "blocked";
  const waitingFor = mayAppear ? "the new resource to show in reads" : plan.waitingFor;
  return { action, steps, changes, problems, notes, waitingFor, external, intent };
}

/** The old resource goes first, since the new one may need its name, unless the kind says that both can stand. */
export async function diffReplacement(
  context: DeclaredContext,
  external: ExternalResource,
  old: ObservedResource,
  changes: readonly Change[],
  creationContext?: unknown,
  hashes?: Json,
): Promise<Diff> {
  const { job, record, resource } = context;
  const fields = changes.map((change) => change.path).join(", ");
  const obstacle =
    record.policies.create && record.policies.update ? whyKept(context) : "managementPolicies forbids it";
  if (obstacle !== undefined) return blocked(external, situations().mayNotReplace(fields, obstacle), { changes });

  const creation = await diffCreation(context, undefined, creationContext);
  const deletion = job.kind.planDeletion({
    spec: external.spec,
    live: old.live,
    owned: external.owned,
    neighbours: neighboursOf(context),
    successor: external.identity === job.kind.identify(resource.spec).name ? resource.spec : undefined,
    replacement: resource.spec,
  });
  const unmet = creation.steps
    .flatMap((step) => step.needs ?? [])
    .find((need) => !need.gone && job.providersOf(need).length === 0);
  const problem =
    creation.problems[0] ?? (unmet && { cause: unmet.cause, remedy: unmet.remedy }) ?? deletion.problems?.[0];
  if (problem) return blocked(external, problem, { changes });

  const { allowsSuccessor: successorFirst } = deletion;
  // Consent given to a plan must still hold once the values that it could not show are known.
  const lossKey =
    resource.inputs.length > 0
      ? [fields, (job.kind.conceal?.manifest(resource.manifest) ?? resource.manifest).spec]
      : undefined;
  const isExact = hashes === undefined ? lossKey && isKnown(changes) : unknownInputs(resource).length === 0;
  const lossValues = isExact ? [changes, hashes] : undefined;
  const loses = successorFirst ? "the old one, once its successor is made" : "the old one, until its successor is made";
  const losesNothing = followsSwitchover(context, deletion, changes);
  const deleting = deletion.steps.map((step) =>
    step.effect === "delete"
      ? {
          ...step,
          changes,
          loses: losesNothing ? undefined : (step.loses ?? loses),
          lossKey: step.lossKey ?? lossKey,
          lossValues,
        }
      : step,
  );
  const following = (first: readonly Step[], then: readonly Step[], prefix: string): Step[] => [
    ...first,
    ...then.map((step) => ({ ...step, id: prefix + step.id, after: first.map(({ id }) => id), needs: [] })),
  ];
  const steps = successorFirst
    ? following(creation.steps, deleting, "old:")
    : following(deleting, creation.steps, "new:");
  const notes = [`${fields} cannot change in place`, ...creation.notes];
  const { waitingFor } = deletion;
  return diffOf(external, { action: "replace", steps, changes, notes, waitingFor, successorFirst });
}
