import type { ReplicaDescription, TableDescription } from "@aws-sdk/client-dynamodb";
import { Failure } from "../../../model/failure.ts";
import type { Sketch } from "../../shared/import/manifests.ts";
import { type Survey, sortedBy } from "../../shared/import/survey.ts";
import { externalNameOf, TABLE_REPLICA } from "../replica/spec.ts";
import { DYNAMODB, describeTable } from "../service.ts";
import { statusProblemOf } from "../table/activity.ts";
import { type LiveTable, liveTableFrom } from "../table/live.ts";
import { readRecovery, readTags } from "../table/read.ts";
import { TABLE } from "../table/spec.ts";
import { importedKeyOf } from "./keys.ts";
import type { TableScaling, TableScalings } from "./table-scaling.ts";

interface Origin {
  readonly description: TableDescription;
  readonly table: LiveTable;
  readonly scaling: readonly TableScaling[];
}

function hasThroughputOverride(entry: ReplicaDescription): boolean {
  return [entry, ...(entry.GlobalSecondaryIndexes ?? [])].some(
    (part) =>
      part.ProvisionedThroughputOverride?.ReadCapacityUnits || part.OnDemandThroughputOverride?.MaxReadRequestUnits,
  );
}

function whyUnmanageable({ MultiRegionConsistency, GlobalTableVersion }: TableDescription): string | undefined {
  if (MultiRegionConsistency === "STRONG") return "strongly consistent global tables";
  return GlobalTableVersion === "2017.11.29" ? "global tables of version 2017.11.29" : undefined;
}

async function sketchReplica(
  survey: Survey,
  scalings: TableScalings,
  { table: source, scaling }: Origin,
  entry: ReplicaDescription,
  subject: string,
): Promise<Sketch[]> {
  const { aws, caller } = survey;
  const { RegionName: region = "", ReplicaStatus: status = "ACTIVE" } = entry;
  if (status === "DELETING") {
    survey.warn(subject, "left out, since it is being deleted");
    return [];
  }
  const isReadable = status === "ACTIVE" || status === "UPDATING";
  const description = isReadable ? await describeTable(aws, region, source.name, caller) : undefined;
  if (!description) {
    const message = isReadable ? "its region has no such table" : `it is ${status}`;
    throw new Failure({ class: "permanent", message, remedy: "Import the table again once the replica is ACTIVE." });
  }
  const replica = liveTableFrom(description, region);
  const statusProblem = statusProblemOf(replica);
  if (statusProblem)
    throw new Failure({ class: "permanent", message: statusProblem.cause, remedy: statusProblem.remedy });
  const dynamodb = aws.channel(DYNAMODB, region);
  const settings = {
    kmsKeyArn: await importedKeyOf(survey, replica),
    tableClassOverride: replica.tableClass === source.tableClass ? undefined : replica.tableClass,
    pointInTimeRecovery: (await readRecovery(dynamodb, replica.name, caller))?.enabled || undefined,
    deletionProtectionEnabled: replica.deletionProtection || undefined,
    tags: survey.ownTags(subject, await readTags(dynamodb, replica.arn, caller)),
  };
  if (hasThroughputOverride(entry))
    survey.warn(subject, "its own read throughput is left out, since a TableReplica has no field for that");
  const label = `${source.name}-${region}`;
  const sketch: Sketch = {
    kind: TABLE_REPLICA,
    id: replica.arn,
    label,
    body: ({ isOurs, nameOf }) => ({
      externalName: isOurs ? undefined : externalNameOf(source),
      forProvider: { region, globalTableArnRef: { name: nameOf(TABLE, source.name) }, ...settings },
    }),
  };
  return [sketch, ...(await scalings.sketch(await scalings.ofReplica(replica, scaling), label))];
}

export async function sketchReplicas(survey: Survey, scalings: TableScalings, origin: Origin): Promise<Sketch[]> {
  const { description, table } = origin;
  const entries = (description.Replicas ?? []).filter(({ RegionName }) => RegionName !== table.region);
  const unmanageable = whyUnmanageable(description);
  if (unmanageable) {
    survey.warn(
      `table ${table.name}`,
      `its other regions are left out, since evenkeel does not manage ${unmanageable}`,
    );
    return [];
  }
  const sketches: Sketch[] = [];
  for (const entry of sortedBy(entries, ({ RegionName }) => RegionName)) {
    const subject = `replica of ${table.name} in ${entry.RegionName}`;
    sketches.push(...(await survey.attempt(subject, () => sketchReplica(survey, scalings, origin, entry, subject))));
  }
  return sketches;
}
