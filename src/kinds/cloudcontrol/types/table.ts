import { apiOf, askIfAllowed } from "../../../aws/aws.ts";
import { SCALING_READS } from "../../appautoscaling/permissions.ts";
import { AUTO_SCALING, describeTargets } from "../../appautoscaling/service.ts";
import { DYNAMODB, describeTable } from "../../dynamodb/service.ts";
import { activityOf, readinessOf } from "../../dynamodb/table/activity.ts";
import { fingerprintOf, liveTableFrom } from "../../dynamodb/table/live.ts";
import { capacityKey, replicaKey, scalingResourceId, tableKey, targetKey } from "../../shared/link-keys.ts";
import { actionsOf, together } from "../../shared/permissions.ts";
import { type Existing, type Inspection, type Profile, type Removal, textIn, type Vantage } from "./profile.ts";
import { capacitiesIn, editTable, indexesIn } from "./table-edits.ts";

const ACTIONS = { create: "CreateTable", read: "DescribeTable", update: "UpdateTable", delete: "DeleteTable" };

async function readScalers({ aws, region, caller }: Vantage, ResourceIds: string[]): Promise<Inspection["scalers"]> {
  const filter = { ServiceNamespace: "dynamodb" as const, ResourceIds: [...new Set(ResourceIds)] };
  const asked = await askIfAllowed(describeTargets(aws.channel(AUTO_SCALING, region), filter, caller));
  if ("refusal" in asked) return asked;
  return {
    answer: asked.answer.map((target) => targetKey(region, target.ResourceId ?? "", target.ScalableDimension ?? "")),
  };
}

const inspect: Profile["inspect"] = async (vantage, { identifier: name, properties }, request) => {
  const { aws, region, caller, state } = vantage;
  const live = new Map(capacitiesIn(region, name, properties).map(({ path, units }) => [path, units]));
  const unexplained = capacitiesIn(region, name, state).filter(
    ({ path, units, key }) =>
      live.get(path) && live.get(path) !== units && !request.neighbours(key).some(({ assured }) => assured),
  );
  const scalers =
    unexplained.length > 0 && !request.removing
      ? await readScalers(
          vantage,
          unexplained.map(({ resourceId }) => resourceId),
        )
      : undefined;
  // Only a table that may be written to needs more than Cloud Control tells.
  const managed = request.needsMark || request.owned.length > 0;
  const asked = managed ? await askIfAllowed(describeTable(aws, region, name, caller)) : undefined;
  const description = asked && "answer" in asked ? asked.answer : undefined;
  if (!description) return { scalers };
  const table = liveTableFrom(description, region);
  return {
    scalers,
    fingerprint: fingerprintOf(description),
    createdAt: description.CreationDateTime?.getTime(),
    readiness: readinessOf(table),
    busyWith: activityOf(table),
    exclusive: tableKey(region, name),
    replicas: table.replicas.map((replica) => replica.region),
  };
};

function removal({ found: { identifier: name, properties }, inspection }: Existing): Removal {
  const protection = {
    cause: `table ${name} has deletion protection on`,
    remedy: "To lift it, apply the manifest with DeletionProtectionEnabled: false.",
  };
  return {
    loses: "the table and every item in it",
    problems: String(properties.DeletionProtectionEnabled) === "true" ? [protection] : [],
    needs: inspection.replicas?.map((region) => ({
      keys: [replicaKey(region, name)],
      gone: true,
      cause: `the table has a replica in ${region}`,
      remedy: "Remove that replica first, or forget the table.",
    })),
  };
}

export const tableProfile: Profile = {
  claimOf: (name) => `table ${name}`,
  links: (region, state) => {
    const name = textIn(state, "TableName");
    if (name === undefined) return { provides: [] };
    const provisioned = state.BillingMode === "PAY_PER_REQUEST" ? [] : [undefined, ...indexesIn(state).keys()];
    return {
      provides: [
        tableKey(region, name),
        ...provisioned.map((index) => capacityKey(region, scalingResourceId(name, index))),
      ],
    };
  },
  api: (operation, region) => apiOf(DYNAMODB, region, ACTIONS[operation]),
  classify: (error, now) => DYNAMODB.classify?.(error, now),
  permissions: together(actionsOf("dynamodb", "DescribeTable"), SCALING_READS),
  inspect,
  edit: editTable,
  removal,
};
