import { MINUTE, SECOND } from "../../../model/clock.ts";
import type { Need, Neighbours } from "../../../model/links.ts";
import type { Change, Plan, Problem } from "../../../model/step.ts";
import { requestKeyOf } from "../../appautoscaling/scaled.ts";
import { replicaSideEffect } from "../../appautoscaling/side-effects.ts";
import { scalingResourceId, targetKey, writeScalingKey } from "../../shared/link-keys.ts";
import { unusableKeyProblem } from "../keys.ts";
import { removalStepId } from "../planner/replicas.ts";
import type { Write } from "../service.ts";
import { remedyFor } from "../table/activity.ts";
import type { LiveTable, Member } from "../table/live.ts";
import { stepOf, type TableStep } from "../table/plan-builder.ts";
import type { BillingMode, ReplicaSpec } from "../table/spec.ts";
import type { SourceName } from "./source.ts";

// Adding and removing one replica. Both are sent to the source table's region.

/** A new replica's entry has been seen to show 149 s late (D27). */
export const ENTRY_SHOWS_WITHIN = 3 * MINUTE;
const HEALTHY = ["CREATING", "ACTIVE", "UPDATING", "DELETING"];

/** The source table as it will be when the replica is added. */
export interface PlannedSource extends SourceName {
  readonly billingMode: BillingMode;
  readonly indexNames: readonly string[];
  /** The customer key that its manifest declares. */
  readonly key?: string;
  readonly hasOwnedKey: boolean;
  readonly writeScaled: LiveTable["writeScaled"];
}

export function memberActivity(region: string, { entry, table }: Member): string | undefined {
  const statuses = [entry?.status, table?.status];
  if (statuses.includes("DELETING")) return `the replica in ${region} to be deleted`;
  if (statuses.includes("CREATING")) return `the replica in ${region} to be created`;
  return entry && (statuses.includes("UPDATING") || table?.encrypting)
    ? `the replica in ${region} to finish updating`
    : undefined;
}

function unreadProblem(region: string, refusal: Problem): Problem {
  return { ...refusal, cause: `the replica in ${region} cannot be read: ${refusal.cause}` };
}

/** A replica status that only a person can fix. The source's entry may show it later than the replica does. */
export function memberStatusProblem(region: string, { entry, table, refusal }: Member): Problem | undefined {
  if (!entry) return undefined;
  const status = [entry.status, table?.status].find((one) => one !== undefined && !HEALTHY.includes(one));
  if (status === undefined) return refusal && unreadProblem(region, refusal);
  return {
    cause: `the replica in ${region} is ${status}${entry.statusDescription ? `: ${entry.statusDescription}` : ""}`,
    remedy: remedyFor(status, entry.key, table?.archivalBackupArn),
  };
}

function writeScalingNeeds({ name, region, billingMode, indexNames, writeScaled }: PlannedSource): Need[] {
  // If Auto Scaling cannot be read, the call is sent anyway and DynamoDB makes this check.
  if (billingMode !== "PROVISIONED" || (writeScaled && "refusal" in writeScaled)) return [];
  const resourceIds = [undefined, ...indexNames].map((index) => scalingResourceId(name, index));
  return resourceIds
    .filter((resourceId) => !writeScaled?.answer.includes(resourceId))
    .map((resourceId) => ({
      keys: [writeScalingKey(region, resourceId)],
      cause: `a provisioned table can have a replica only when its writes are autoscaled, and those of ${resourceId} are not`,
      remedy:
        "Declare a write Target and Policy for the table and for each global index, or use billingMode: PAY_PER_REQUEST.",
    }));
}

/** Why the replica cannot be added, if there is a reason. */
export function whyNoReplica(
  source: PlannedSource,
  { region, key }: ReplicaSpec,
  { table, refusal, declaredKey }: Member,
): Problem | undefined {
  if (refusal) return unreadProblem(region, refusal);
  if (table && table.status !== "DELETING" && table.status !== "CREATING") {
    const cause = `${region} has a table ${source.name} that is not a replica of the one in ${source.region}`;
    return { cause, remedy: "Delete that table if nobody needs it, or choose another region." };
  }
  if (key !== undefined && source.hasOwnedKey) {
    return {
      cause: `the table uses the AWS owned key, so its replica in ${region} cannot have a key of its own`,
      remedy: "Set the table's serverSideEncryption too, or remove the replica's kmsKeyArn.",
    };
  }
  if (key !== undefined) return unusableKeyProblem(key, declaredKey);
  if (source.key === undefined) return undefined;
  return {
    cause: `the table has a key of its own, so its replica in ${region} needs one too`,
    remedy: "Set the replica's kmsKeyArn.",
  };
}

export function additionStep(
  source: PlannedSource,
  { region, key, tableClass }: ReplicaSpec,
  details: Pick<TableStep, "id" | "changes"> & Partial<TableStep>,
): TableStep {
  const Create = { RegionName: region, KMSMasterKeyId: key, TableClassOverride: tableClass };
  return stepOf(
    { action: "UpdateTable", region: source.region, input: { TableName: source.name, ReplicaUpdates: [{ Create }] } },
    {
      summary: `create a replica in ${region}`,
      showsWithin: ENTRY_SHOWS_WITHIN,
      ...replicaSideEffect(source.region, region),
      ...details,
      needs: [...(details.needs ?? []), ...writeScalingNeeds(source)],
    },
  );
}

/** The copies of the table's scaling that outlive a replica (S7). What our own files declare there is not among them. */
export function leftoverTargets(
  region: string,
  { entry, table, targets = [] }: Member,
  neighbours: Neighbours,
): NonNullable<Member["targets"]> {
  // A table that is there and is no replica has scaling of its own.
  if (!entry && table && table.status !== "DELETING") return [];
  return targets.filter(
    ({ resourceId, dimension }) => neighbours(targetKey(region, resourceId, dimension)).length === 0,
  );
}

/** Deletes the replica, and only then its scaling, so that a refusal leaves a working replica. */
export function planMemberRemoval(
  source: SourceName,
  region: string,
  member: Member,
  neighbours: Neighbours,
  changes: Change[],
): Plan<Write> {
  const { entry, table, refusal, targetsRefusal } = member;
  const present = entry !== undefined && entry.status !== "DELETING";
  if (entry && refusal) return { steps: [], problems: [unreadProblem(region, refusal)] };
  if (present && table?.deletionProtection) {
    const remedy = "To lift it, apply the replica with deletionProtectionEnabled: false.";
    return { steps: [], problems: [{ cause: `the replica in ${region} has deletion protection on`, remedy }] };
  }
  const id = removalStepId(region);
  const deletion = stepOf(
    {
      action: "UpdateTable",
      region: source.region,
      input: { TableName: source.name, ReplicaUpdates: [{ Delete: { RegionName: region } }] },
    },
    { id, summary: `delete the replica in ${region}`, changes, loses: `the table in ${region}`, showsWithin: MINUTE },
  );
  const clearing = leftoverTargets(region, member, neighbours).map(({ resourceId, dimension }) =>
    stepOf(
      {
        action: "DeregisterScalableTarget",
        region,
        input: requestKeyOf({ region, namespace: "dynamodb", resourceId, dimension }),
      },
      {
        id: `replica:${region}:${resourceId}:${dimension}`,
        summary: `deregister the replica's ${dimension} of ${resourceId} in ${region}`,
        changes: [],
        after: [id],
        showsWithin: 30 * SECOND,
      },
    ),
  );
  const unchecked = targetsRefusal ?? (present ? undefined : refusal?.cause);
  return {
    steps: [...(present ? [deletion] : []), ...clearing],
    waitingFor: entry || table?.status === "DELETING" ? memberActivity(region, member) : undefined,
    notes: unchecked ? [`any scaling of the replica in ${region} stays behind: ${unchecked}`] : [],
  };
}
