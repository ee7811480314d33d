// A strongly consistent global table gets all its members in one call, and loses them all in one call (D31). So the
// steps that the planner makes for single replicas are joined into one, or withheld.
import type { UpdateTableInput } from "@aws-sdk/client-dynamodb";
import type { Change, Problem } from "../../../model/step.ts";
import { replicaSideEffect } from "../../appautoscaling/side-effects.ts";
import type { LiveTable } from "./live.ts";
import type { PlanBuilder, TableStep } from "./plan-builder.ts";

const WITNESS_PATH = "globalTableWitness.regionName";

export const FIXED_MEMBERS: Problem = {
  cause: "the replicas and the witness of a strongly consistent table cannot change one at a time",
  remedy: "Declare them in the Table's replica list as they are, or remove all of them from it together.",
};

const regionOf = ({ id }: TableStep): string => id.split(":")[1] ?? "";

function stepsTo(verb: "create" | "delete", steps: readonly TableStep[]): TableStep[] {
  return steps.filter((step) => step.id === `replica:${regionOf(step)}:${verb}`);
}

function witnessChanges(from: string | undefined, to: string | undefined): Change[] {
  return from === to ? [] : [{ path: WITNESS_PATH, from: from ?? null, to: to ?? null }];
}

/** `steps`, with one in place of `parts`. */
function joined(
  steps: readonly TableStep[],
  parts: readonly TableStep[],
  input: Omit<UpdateTableInput, "ReplicaUpdates">,
  details: Pick<TableStep, "id" | "summary" | "changes"> & Partial<TableStep>,
): TableStep[] {
  const ReplicaUpdates = parts.flatMap(
    ({ request }) => (request.action === "UpdateTable" && request.input.ReplicaUpdates) || [],
  );
  const ids = parts.map(({ id }) => id);
  return steps.flatMap((step): TableStep | TableStep[] => {
    if (!parts.includes(step)) return { ...step, after: step.after?.map((id) => (ids.includes(id) ? details.id : id)) };
    if (step !== parts[0]) return [];
    return {
      ...step,
      ...details,
      request: { action: "UpdateTable", input: { ...input, ReplicaUpdates } },
      changes: [...parts.flatMap(({ changes }) => changes), ...details.changes],
      claims: parts.flatMap(({ claims = [] }) => claims),
    };
  });
}

/** The steps with their removals of replicas joined. Undefined if some replica is to stay. */
export function withJointRemoval(live: LiveTable, steps: readonly TableStep[]): TableStep[] | undefined {
  const removals = stepsTo("delete", steps);
  if (!live.isStronglyConsistent || removals.length === 0) return [...steps];
  if (removals.length < live.replicas.length) return undefined;
  const { name: TableName, witness } = live;
  const regions = removals.map(regionOf).join(" and ");
  return joined(
    steps,
    removals,
    { TableName, GlobalTableWitnessUpdates: witness ? [{ Delete: { RegionName: witness } }] : undefined },
    {
      id: "replicas:delete",
      summary: witness
        ? `delete the replica in ${regions} and the witness in ${witness}`
        : `delete the replicas in ${regions}`,
      changes: witnessChanges(witness, undefined),
      loses: `the table in ${regions}`,
      lossKey: removals.map(({ lossKey }) => lossKey ?? null),
    },
  );
}

function withJointAddition(live: LiveTable, steps: readonly TableStep[], witness: string | undefined): TableStep[] {
  const additions = stepsTo("create", steps);
  const regions = additions.map(regionOf);
  const GlobalTableWitnessUpdates = witness ? [{ Create: { RegionName: witness } }] : undefined;
  return joined(
    steps,
    additions,
    { TableName: live.name, MultiRegionConsistency: "STRONG", GlobalTableWitnessUpdates },
    {
      id: "replicas:create",
      summary: `create ${witness ? `a strongly consistent replica in ${regions} and a witness in ${witness}` : `strongly consistent replicas in ${regions.join(" and ")}`}`,
      changes: [{ path: "replica.consistencyMode", from: null, to: "STRONG" }, ...witnessChanges(undefined, witness)],
      ...replicaSideEffect(live.region, ...regions),
    },
  );
}

function replaceSteps({ steps }: PlanBuilder, others: readonly TableStep[]): void {
  steps.splice(0, steps.length, ...others);
}

/** Refuses these steps, and those that come after them. */
function withhold(builder: PlanBuilder, steps: readonly TableStep[], problem: Problem, changes: Change[] = []): void {
  const ids = steps.map(({ id }) => id);
  const isWithheld = ({ id, after = [] }: TableStep): boolean => [id, ...after].some((one) => ids.includes(one));
  builder.refuse(problem, [...changes, ...builder.steps.filter(isWithheld).flatMap((step) => step.changes)]);
  replaceSteps(
    builder,
    builder.steps.filter((step) => !isWithheld(step)),
  );
}

export function planConsistency(builder: PlanBuilder): void {
  const { live, request, steps } = builder;
  const { strongConsistency: wanted } = request.createdAt === undefined ? request.spec : request.initial;
  const additions = stepsTo("create", steps);
  if (live.isStronglyConsistent) {
    const changes = wanted ? witnessChanges(live.witness, wanted.witness) : [];
    const planned = additions.length + changes.length === 0 && withJointRemoval(live, steps);
    if (planned) replaceSteps(builder, planned);
    else withhold(builder, [...additions, ...stepsTo("delete", steps)], FIXED_MEMBERS, changes);
  } else if (wanted && live.replicas.length > 0) {
    const problem = {
      cause: "consistencyMode cannot become STRONG while the table has eventually consistent replicas",
      remedy: "Set it to EVENTUAL. AWS makes only an empty table without replicas strongly consistent.",
    };
    withhold(builder, additions, problem, [{ path: "replica.consistencyMode", from: "EVENTUAL", to: "STRONG" }]);
  } else if (wanted && additions.length === (wanted.witness ? 1 : 2)) {
    replaceSteps(builder, withJointAddition(live, steps, wanted.witness));
  } else if (wanted) {
    withhold(builder, additions, {
      cause: "a strongly consistent table needs all its replicas in one call, and not all of them can be added",
      remedy: "Fix what stops the others, and declare none of their regions in a TableReplica.",
    });
  }
}
