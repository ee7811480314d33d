import { apiOf, askIfAllowed } from "../../../aws/aws.ts";
import type { JsonObject } from "../../../model/json.ts";
import type { Problem } from "../../../model/step.ts";
import { terms } from "../../../model/wording.ts";
import { readScalers } from "../../appautoscaling/held-capacity.ts";
import { SCALING_READS } from "../../appautoscaling/permissions.ts";
import { planDeletion } from "../../dynamodb/planner/deletion.ts";
import { rebuildsIndexOfGlobalTable } from "../../dynamodb/planner/rebuild-check.ts";
import { differingCapacity } from "../../dynamodb/planner/throughput.ts";
import { observeWriteScaling } from "../../dynamodb/replica/member.ts";
import { DYNAMODB, describeTable } from "../../dynamodb/service.ts";
import { activityOf, readinessOf, statusProblemOf } from "../../dynamodb/table/activity.ts";
import { tableLinkKeys } from "../../dynamodb/table/links.ts";
import { fingerprintOf, liveTableFrom } from "../../dynamodb/table/live.ts";
import { tableKey } from "../../shared/link-keys.ts";
import { actionsOf, together } from "../../shared/permissions.ts";
import {
  type Draft,
  type Edits,
  type Existing,
  type Inspection,
  type Removal,
  type TypeOverrides,
  textIn,
} from "./overrides.ts";
import { indexScalingCleanup } from "./scaling-writes.ts";
import { tableFallback } from "./table-fallback.ts";
import { editTable } from "./table-patches.ts";
import { ATTRIBUTES, INDEXES, PROTECTION } from "./table-paths.ts";
import { tableIn } from "./table-state.ts";

const ACTIONS = { create: "CreateTable", read: "DescribeTable", update: "UpdateTable", delete: "DeleteTable" };

interface TableInspection extends Inspection {
  readonly statusProblem?: Problem;
}

const inspect: TypeOverrides["inspect"] = async (
  { aws, region, caller, state },
  { identifier: name, properties },
  request,
): Promise<TableInspection> => {
  const declared = tableIn(name, region, state);
  const differing = differingCapacity(tableIn(name, region, properties), declared);
  const scalers = request.removing ? undefined : await readScalers(aws, region, differing, { ...request, caller });
  // Only a table that may be written to needs more than Cloud Control returns.
  const managed = request.needsOwnerTag || request.owned.length > 0;
  const asked = managed ? await askIfAllowed(describeTable(aws, region, name, caller)) : undefined;
  const description = asked && "answer" in asked ? asked.answer : undefined;
  if (!description) return { scalers };
  const table = liveTableFrom(description, region);
  const isRebuilding = !request.removing && rebuildsIndexOfGlobalTable(declared, table);
  return {
    scalers,
    fingerprint: fingerprintOf(description),
    createdAt: description.CreationDateTime?.getTime(),
    readiness: readinessOf(table),
    busyWith: activityOf(table),
    statusProblem: statusProblemOf(table),
    exclusive: tableKey(region, name),
    replicas: table.replicas.map((replica) => replica.region),
    writeScaled: isRebuilding ? await observeWriteScaling(aws, table, caller) : undefined,
  };
};

/** As for a Table, only its protection changes while it is unavailable, so that it can be destroyed. */
function edit(draft: Draft): Edits {
  const { statusProblem }: TableInspection = draft.inspection;
  if (!statusProblem) return editTable(draft);
  const comparison = draft.compare();
  const changes = comparison.changes.filter(({ path }) => path === PROTECTION);
  const edits = changes.length > 0 ? [{ id: "protection", summary: `set ${PROTECTION}`, changes }] : [];
  return { comparison, edits, replace: [], problems: [statusProblem] };
}

function removal(
  { found: { identifier: name, properties, problem }, inspection }: Existing,
  successor: JsonObject = {},
): Removal {
  const isProtected = String(properties[PROTECTION]) === "true";
  const deletion = planDeletion({
    name,
    isProtected,
    successorUnprotects: successor.TableName === name && String(successor[PROTECTION]) === "false",
    howToUnprotect: problem
      ? "Switch it off in DynamoDB, since Cloud Control cannot read the table."
      : `To lift it, ${terms().apply} with ${PROTECTION}: false.`,
    replicaRegions: inspection.replicas ?? [],
  });
  return { ...deletion, unprotects: isProtected ? PROTECTION : undefined };
}

export const tableOverrides: TypeOverrides = {
  readable: true,
  neverExclusive: { [ATTRIBUTES]: `changes only along with ${INDEXES}` },
  claimForIdentifier: (name) => `table ${name}`,
  links: (region, state) => {
    const name = textIn(state, "TableName");
    if (name === undefined) return { provides: [] };
    const declared = tableIn(name, region, state);
    return { provides: tableLinkKeys(declared, declared) };
  },
  api: (operation, region) => apiOf(DYNAMODB, region, ACTIONS[operation]),
  classify: (error, now) => DYNAMODB.classify?.(error, now),
  permissions: together(actionsOf("dynamodb", "DescribeTable"), SCALING_READS),
  creationTimeOf: async ({ aws, region, caller }, name) => {
    const asked = await askIfAllowed(describeTable(aws, region, name, caller));
    return "answer" in asked ? asked.answer?.CreationDateTime?.getTime() : undefined;
  },
  inspect,
  ...indexScalingCleanup,
  edit,
  fallback: tableFallback,
  removal,
};
