import type { Neighbour, Neighbours } from "../../../model/links.ts";
import type { Plan } from "../../../model/step.ts";
import { unresolvedNote, unresolvedProblem } from "../../shared/dialects.ts";
import { replicaKey, tableKey } from "../../shared/link-keys.ts";
import {
  additionStep,
  memberActivity,
  type PlannedSource,
  planMemberRemoval,
  whyNoReplica,
} from "../replica/plan-membership.ts";
import { planRegional, replicaFields } from "../replica/plan-regional.ts";
import type { Write } from "../service.ts";
import { managedWithin, replicaPath } from "./fields.ts";
import type { LiveTable } from "./live.ts";
import type { PlanBuilder } from "./plan-builder.ts";
import { inRegion, type ReplicaSpec } from "./spec.ts";

// The inline `replica` list. `Replicas` records no owner, so only our own record says which are ours (D27).

/** The TableReplica that has a region, if one does. It takes precedence over an inline entry. */
export function replicaOwner({ name }: LiveTable, region: string, neighbours: Neighbours): Neighbour | undefined {
  return neighbours(replicaKey(region, name))[0];
}

/** The same, or else a Table that has that region's table as its own. */
export function replicaManager(live: LiveTable, region: string, neighbours: Neighbours): Neighbour | undefined {
  return replicaOwner(live, region, neighbours) ?? neighbours(tableKey(region, live.name))[0];
}

/** The inline entries that this table acts on. */
export function inlineReplicas({
  live,
  request: { spec, initial, createdAt, neighbours },
}: PlanBuilder): ReplicaSpec[] {
  const entries = createdAt === undefined ? spec.replicas : initial.replicas;
  return entries.filter(({ region }) => replicaOwner(live, region, neighbours)?.disposition !== "managed");
}

/** The regions of our inline replicas that have left the manifest, and of the undeclared ones of an exclusive list. */
export function removedRegions({ live, comparison, request }: PlanBuilder): string[] {
  const removed = Object.keys(live.members ?? {}).filter((region) => comparison.removed(replicaPath(region)));
  return removed.filter((region) => !replicaOwner(live, region, request.neighbours));
}

export function planInlineRemoval(live: LiveTable, region: string, neighbours: Neighbours): Plan<Write> {
  const changes = [{ path: replicaPath(region), from: { regionName: region }, to: null }];
  const member = live.members?.[region] ?? {};
  const plan = planMemberRemoval(live, region, member, neighbours, changes);
  // A digest has the source table's fingerprint, which stays the same when the replica is made again.
  return { ...plan, steps: plan.steps.map((step) => ({ ...step, lossKey: member.table?.fingerprint })) };
}

export function planReplicaRemovals(builder: PlanBuilder): void {
  for (const region of removedRegions(builder)) {
    const plan = planInlineRemoval(builder.live, region, builder.request.neighbours);
    const unfinished = plan.steps.length > 0 || plan.problems !== undefined || plan.waitingFor !== undefined;
    const paths = [replicaPath(region)];
    // Someone else's replica becomes ours only once its deletion is sent, so that its scaling is cleared away afterwards.
    const isOurs = builder.request.owned.includes(replicaPath(region));
    const steps = isOurs ? plan.steps : plan.steps.map((step) => ({ ...step, claims: paths }));
    builder.merge({ ...plan, steps, owned: unfinished && isOurs ? paths : [] });
  }
}

function planSettings(builder: PlanBuilder, replica: ReplicaSpec, after: string[]): void {
  const { live, request } = builder;
  const { region } = replica;
  const [prefix, member] = [`${replicaPath(region)}.`, live.members?.[region] ?? {}];
  const spec = inRegion(request.spec.replicas, region) ?? { region };
  const initial = inRegion(request.initial.replicas, region) ?? spec;
  const unfinished = `${prefix}creating`;
  const creating = member.entry === undefined || request.owned.includes(unfinished);
  const plan = planRegional({
    source: live,
    spec,
    initial,
    member,
    ...managedWithin(request, replicaPath(region)),
    creating,
  });
  const steps = plan.steps.map((step) => ({
    ...step,
    id: `replica:${region}:${step.id}`,
    changes: step.changes.map((change) => ({ ...change, path: prefix + change.path })),
    claims: step.claims?.map((path) => prefix + path),
    after: [...after, ...(step.after ?? []).map((id) => `replica:${region}:${id}`)],
    completesCreation: request.createdAt !== undefined,
  }));
  const waitingFor = memberActivity(region, member);
  const owned = member.entry ? (plan.owned ?? []).map((path) => prefix + path) : [];
  const stillCreating = member.entry && creating && (steps.length > 0 || waitingFor !== undefined);
  builder.merge({ ...plan, steps, waitingFor, owned: stillCreating ? [...owned, unfinished] : owned });
}

/** A new replica copies the table as it is, so it comes after every change to the table's structure. */
export function planReplicaAdditions(builder: PlanBuilder, plannedSource: PlannedSource): void {
  const { live, request } = builder;
  const structural = builder.steps
    .map(({ id }) => id)
    .filter((id) => /^(billing|stream:enable|encryption|index:.*:create)$/.test(id));
  for (const replica of inlineReplicas(builder)) {
    const { region } = replica;
    const [path, member] = [replicaPath(region), live.members?.[region] ?? {}];
    const whole = inRegion(request.initial.replicas, region) ?? replica;
    const reference = request.unresolved.find(({ field }) => field === `${path}.kmsKeyArn`);
    const adding = !member.entry || member.entry.status === "DELETING";
    const problem = adding
      ? ((reference && unresolvedProblem(reference)) ?? whyNoReplica(plannedSource, whole, member))
      : undefined;
    const changes = [
      {
        path,
        from: null,
        to: { regionName: region, ...Object.fromEntries(replicaFields({ region, key: whole.key })) },
      },
    ];
    if (problem) {
      builder.refuse(problem, changes);
      continue;
    }
    if (reference) builder.notes.push(unresolvedNote(reference));
    const id = `replica:${region}:create`;
    // The second claim marks the replica as unfinished, which is when `initProvider` applies to it.
    const claims = [...builder.comparison.claims(changes), `${path}.creating`];
    if (adding)
      builder.steps.push(
        additionStep(plannedSource, whole, {
          id,
          changes,
          claims,
          after: structural,
          completesCreation: request.createdAt !== undefined,
        }),
      );
    planSettings(builder, replica, [id]);
  }
}
