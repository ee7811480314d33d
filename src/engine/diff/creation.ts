import { wasSeen } from "../../model/lifecycle.ts";
import type { ExternalResource } from "../../model/record.ts";
import { newExternal } from "../lifecycle/external-resource.ts";
import { isUnconfirmed, mayStillAppear, unconfirmedProblem } from "../lifecycle/unconfirmed-create.ts";
import { changesOf, type DeclaredContext, nameOf, planFor } from "./declared.ts";
import { blocked, type Diff } from "./diff.ts";

export async function diffCreation(
  context: DeclaredContext,
  external: ExternalResource | undefined,
  creationContext: unknown,
  certain = false,
): Promise<Diff> {
  const { runtime, job, record } = context;
  const mayAppear = !certain && mayStillAppear(external, runtime.clock.now());
  // With no name to make the server refuse it, a second create would make a second resource.
  const mayDuplicate = external?.identity === undefined || job.kind.isCreateRepeatable?.(external.spec) === false;
  if (external && !mayAppear && mayDuplicate && isUnconfirmed(job.kind, external, certain))
    return blocked(external, unconfirmedProblem(job.kind, record, external));
  const earlier = wasSeen(external?.lifecycle) ? undefined : external;
  const intent = newExternal(runtime, context, { type: "createSent", specDigest: record.specDigest }, earlier);
  // A kind that resumes the earlier create claims what that one set.
  const plan = await planFor(context, { ...intent, owned: earlier?.owned ?? [] }, undefined, creationContext);
  const { steps, problems = [], notes = [] } = plan;
  const changes = changesOf(plan);
  if (!record.policies.create) {
    const cause = `${nameOf(context)} does not exist, and managementPolicies does not allow Create`;
    return blocked(external, { cause, remedy: "Check its name and region, or allow Create." }, { changes });
  }
  return {
    action: steps.length > 0 || plan.waitingFor !== undefined ? "create" : "blocked",
    steps,
    changes,
    problems,
    notes,
    waitingFor: mayAppear ? "the new resource to show in reads" : plan.waitingFor,
    external,
    intent,
  };
}
