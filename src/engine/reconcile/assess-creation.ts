import type { ExternalResource } from "../../model/record.ts";
import { isUnconfirmed, mayStillAppear, unconfirmedProblem } from "../lifecycle/unconfirmed-create.ts";
import { changesOf, type Declared, holdingFor, nameOf, planFor } from "./assess-declared.ts";
import { blocked, type Diff } from "./diff.ts";

export async function assessCreation(
  inquiry: Declared,
  external: ExternalResource | undefined,
  creationContext: unknown,
  certain = false,
): Promise<Diff> {
  const { runtime, job, record } = inquiry;
  const mayAppear = !certain && mayStillAppear(external, runtime.clock.now());
  // With no name to make the server refuse it, a second create would make a second resource.
  const mayDuplicate = external?.identity === undefined || job.kind.isCreateRepeatable?.(external.spec) === false;
  if (external && !mayAppear && mayDuplicate && isUnconfirmed(job.kind, external, certain))
    return blocked(external, unconfirmedProblem(job.kind, record, external));
  // While an earlier create is unaccounted for, its id stays: it is the idempotency token and is in the owner tag.
  const earlier = external?.stage === "seen" ? undefined : external;
  const intent: ExternalResource = {
    ...holdingFor(inquiry, "intended", earlier?.intentId ?? runtime.random.id()),
    creating: true,
    // An earlier try with another spec may be the one that worked.
    createdFrom: !earlier || earlier.createdFrom === record.specDigest ? record.specDigest : undefined,
  };
  // A kind that resumes the earlier create claims what that one set.
  const plan = await planFor(inquiry, { ...intent, owned: earlier?.owned ?? [] }, undefined, creationContext);
  const { steps, problems = [], notes = [] } = plan;
  const changes = changesOf(plan);
  if (!record.policies.create) {
    const cause = `${nameOf(inquiry)} does not exist, and managementPolicies does not allow Create`;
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
