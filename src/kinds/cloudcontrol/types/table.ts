import { apiOf, askIfAllowed } from "../../../aws/aws.ts";
import type { JsonObject } from "../../../model/json.ts";
import type { Problem } from "../../../model/step.ts";
import { readScalers } from "../../appautoscaling/held-capacity.ts";
import { SCALING_READS } from "../../appautoscaling/permissions.ts";
import { indexKeysOf } from "../../appautoscaling/rebuilt-index.ts";
import { observeWriteScaling } from "../../dynamodb/replica/member.ts";
import { DYNAMODB, describeTable } from "../../dynamodb/service.ts";
import { activityOf, readinessOf, statusProblemOf } from "../../dynamodb/table/activity.ts";
import { fingerprintOf, liveTableFrom } from "../../dynamodb/table/live.ts";
import { rebuildsIndexOfGlobalTable } from "../../dynamodb/table/rebuild-scaling.ts";
import { capacityKey, replicaKey, scalingResourceId, streamKey, tableKey } from "../../shared/link-keys.ts";
import { actionsOf, together } from "../../shared/permissions.ts";
import { valueAt } from "../schema/values.ts";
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
import { editTable } from "./table-edits.ts";
import { tableFallback } from "./table-fallback.ts";
import { capacitiesIn, indexesIn, structureOf } from "./table-state.ts";

const PROTECTION = "DeletionProtectionEnabled";
const ACTIONS = { create: "CreateTable", read: "DescribeTable", update: "UpdateTable", delete: "DeleteTable" };

interface TableInspection extends Inspection {
  readonly statusProblem?: Problem;
}

const inspect: TypeOverrides["inspect"] = async (
  { aws, region, caller, state },
  { identifier: name, properties },
  request,
): Promise<TableInspection> => {
  const live = new Map(capacitiesIn(region, name, properties).map(({ path, units }) => [path, units]));
  const differing = capacitiesIn(region, name, state).filter(
    ({ path, units }) => live.get(path) && live.get(path) !== units,
  );
  const scalers = request.removing ? undefined : await readScalers(aws, region, differing, { ...request, caller });
  // Only a table that may be written to needs more than Cloud Control returns.
  const managed = request.needsOwnerTag || request.owned.length > 0;
  const asked = managed ? await askIfAllowed(describeTable(aws, region, name, caller)) : undefined;
  const description = asked && "answer" in asked ? asked.answer : undefined;
  if (!description) return { scalers };
  const table = liveTableFrom(description, region);
  const isRebuilding = !request.removing && rebuildsIndexOfGlobalTable(structureOf(state), table);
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
  const protection = {
    cause: `table ${name} has deletion protection on`,
    remedy: problem
      ? "Switch it off in DynamoDB, since Cloud Control cannot read the table."
      : `To lift it, apply the manifest with ${PROTECTION}: false.`,
  };
  const isProtected = String(properties[PROTECTION]) === "true";
  // Never unprotect implicitly (D20): only this table's own manifest may.
  const isLifted = successor.TableName === name && String(successor[PROTECTION]) === "false";
  return {
    loses: "the table and every item in it",
    problems: isProtected && !isLifted ? [protection] : [],
    unprotects: isProtected ? PROTECTION : undefined,
    needs: inspection.replicas?.map((region) => ({
      keys: [replicaKey(region, name)],
      gone: true,
      cause: `the table has a replica in ${region}`,
      remedy: "Remove that replica first, or forget the table.",
    })),
  };
}

export const tableOverrides: TypeOverrides = {
  readable: true,
  claimForIdentifier: (name) => `table ${name}`,
  links: (region, state) => {
    const name = textIn(state, "TableName");
    if (name === undefined) return { provides: [] };
    const provisioned = state.BillingMode === "PAY_PER_REQUEST" ? [] : [undefined, ...indexesIn(state).keys()];
    const viewType = valueAt(state, ["StreamSpecification", "StreamViewType"]);
    return {
      provides: [
        tableKey(region, name),
        ...(typeof viewType === "string" ? [streamKey(region, name, viewType)] : []),
        ...provisioned.map((index) => capacityKey(region, scalingResourceId(name, index))),
        ...(provisioned.length > 0 ? indexKeysOf({ name, region, ...structureOf(state) }) : []),
      ],
    };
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
