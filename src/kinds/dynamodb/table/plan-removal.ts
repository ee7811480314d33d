import type { RemovalRequest } from "../../../model/kind.ts";
import type { Plan, Problem } from "../../../model/step.ts";
import { planOwnerTagRemoval } from "../../shared/tags.ts";
import { planDeletion, replicaRemedy } from "../planner/deletion.ts";
import type { Write } from "../service.ts";
import { activityOf, isArchived } from "./activity.ts";
import { replicaPath } from "./fields.ts";
import type { LiveTable } from "./live.ts";
import { onTable, stepOf } from "./plan-builder.ts";
import { FIXED_MEMBERS, withJointRemoval } from "./plan-consistency.ts";
import { planInlineRemoval, replicaOwner } from "./plan-replicas.ts";
import { taggerOf } from "./requests.ts";
import type { TableSpec } from "./spec.ts";

type Request = RemovalRequest<TableSpec, LiveTable>;

/** A replica that stays blocks the deletion, which would leave it holding the only copy of the data. */
function replicaProblems({ live, neighbours }: Request, ours: readonly string[]): Problem[] {
  return live.replicas.flatMap(({ region, status }) => {
    const owner = replicaOwner(live, region, neighbours);
    if (ours.includes(region) || status === "DELETING" || owner?.disposition === "removing") return [];
    const whose = owner ? `that ${owner.address} keeps` : "that this stack does not manage";
    return {
      cause: `table ${live.name} has a replica in ${region} ${whose}`,
      remedy: replicaRemedy(),
    };
  });
}

export function planTableDeletion(request: Request): Plan<Write> {
  const { live, owned, neighbours, successor } = request;
  if (live.status === "DELETING") return { steps: [], waitingFor: activityOf(live) };
  const TableName = live.name;
  const ours = Object.keys(live.members ?? {}).filter(
    (region) => owned.includes(replicaPath(region)) && !replicaOwner(live, region, neighbours),
  );
  const replicas = ours.map((region) => planInlineRemoval(live, region, neighbours));
  const { loses, needs, ...deletion } = planDeletion({
    name: TableName,
    isProtected: live.deletionProtection === true,
    successorUnprotects: successor?.deletionProtection === false,
    howToUnprotect: "To lift it, apply the manifest with deletionProtectionEnabled: false.",
    replicaRegions: live.replicas
      .map(({ region }) => region)
      .filter((region) => replicaOwner(live, region, neighbours)),
  });
  const problems = [
    ...replicaProblems(request, ours),
    ...replicas.flatMap((plan) => plan.problems ?? []),
    ...deletion.problems,
  ];
  if (problems.length > 0) return { steps: [], problems };

  const steps = withJointRemoval(
    live,
    replicas.flatMap((plan) => plan.steps),
  );
  if (!steps) return { steps: [], problems: [FIXED_MEMBERS], waitingFor: activityOf(live) };
  if (live.deletionProtection) {
    const changes = [{ path: "deletionProtectionEnabled", from: true, to: false }];
    const input = { TableName, DeletionProtectionEnabled: false };
    steps.push(
      stepOf(
        { action: "UpdateTable", input },
        { id: "protection", summary: "switch deletion protection off", changes },
      ),
    );
  }
  const summary = `delete table ${TableName} in ${live.region}`;
  const after = steps.map(({ id }) => id);
  steps.push(
    stepOf(
      { action: "DeleteTable", input: { TableName } },
      { id: "delete", effect: "delete", summary, changes: [], loses, after, needs },
    ),
  );
  const waitingFor = activityOf(live) ?? replicas.find((plan) => plan.waitingFor)?.waitingFor;
  const notes = replicas.flatMap((plan) => plan.notes ?? []);
  if (isArchived(live)) notes.push(`the table is ${live.status}, so its owner tag cannot be checked`);
  return onTable(live, { steps, waitingFor, notes });
}

export function planTableRelease({ live }: Request): Plan<Write> {
  if (live.status === "CREATING") return { steps: [], waitingFor: activityOf(live) };
  if (isArchived(live)) return { steps: [], notes: [`any owner tag stays, since the table is ${live.status}`] };
  return planOwnerTagRemoval(live.tags, taggerOf(live));
}
