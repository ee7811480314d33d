import type { ReplicaDescription, TableDescription } from "@aws-sdk/client-dynamodb";
import { Failure } from "../../../model/failure.ts";
import type { JsonObject } from "../../../model/json.ts";
import { type ImportContext, sortedBy } from "../../shared/import/context.ts";
import type { ImportedResource } from "../../shared/import/manifests.ts";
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

/** The replica's table, and the settings that a TableReplica and an inline entry both have. */
async function readReplica(
  context: ImportContext,
  source: LiveTable,
  region: string,
  status: string,
): Promise<{ replica: LiveTable; settings: JsonObject }> {
  const { aws, caller } = context;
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
  const settings = {
    kmsKeyArn: await importedKeyOf(context, replica),
    pointInTimeRecovery:
      (await readRecovery(aws.channel(DYNAMODB, region), replica.name, caller))?.enabled || undefined,
    deletionProtectionEnabled: replica.deletionProtection || undefined,
  };
  return { replica, settings };
}

/** A strongly consistent table's members come and go together, so they are fields of the Table (D31). */
export async function strongMembersOf(context: ImportContext, table: LiveTable): Promise<JsonObject> {
  if (!table.isStronglyConsistent) return {};
  const replica: JsonObject[] = [];
  for (const { region, status } of table.replicas) {
    const { settings } = await readReplica(context, table, region, status);
    replica.push({ regionName: region, consistencyMode: "STRONG", ...settings });
  }
  context.warn(`table ${table.name}`, "its replicas' own tags, class and scaling are left out, and stay as they are");
  return { replica, globalTableWitness: table.witness && { regionName: table.witness } };
}

async function importReplica(
  context: ImportContext,
  scalings: TableScalings,
  { table: source, scaling }: Origin,
  entry: ReplicaDescription,
  subject: string,
): Promise<ImportedResource[]> {
  const { aws, caller } = context;
  const { RegionName: region = "", ReplicaStatus: status = "ACTIVE" } = entry;
  if (status === "DELETING") {
    context.warn(subject, "left out, since it is being deleted");
    return [];
  }
  const {
    replica,
    settings: { kmsKeyArn, ...regional },
  } = await readReplica(context, source, region, status);
  const settings = {
    kmsKeyArn,
    tableClassOverride: replica.tableClass === source.tableClass ? undefined : replica.tableClass,
    ...regional,
    tags: context.ownTags(subject, await readTags(aws.channel(DYNAMODB, region), replica.arn, caller)),
  };
  if (hasThroughputOverride(entry))
    context.warn(subject, "its own read throughput is left out, since a TableReplica has no field for that");
  const label = `${source.name}-${region}`;
  const imported: ImportedResource = {
    kind: TABLE_REPLICA,
    id: replica.arn,
    label,
    body: ({ isOurs, nameOf }) => ({
      externalName: isOurs ? undefined : externalNameOf(source),
      forProvider: { region, globalTableArnRef: { name: nameOf(TABLE, source.name) }, ...settings },
    }),
  };
  return [imported, ...(await scalings.imported(await scalings.ofReplica(replica, scaling), label))];
}

export async function importReplicas(
  context: ImportContext,
  scalings: TableScalings,
  origin: Origin,
): Promise<ImportedResource[]> {
  const { description, table } = origin;
  const entries = (description.Replicas ?? []).filter(({ RegionName }) => RegionName !== table.region);
  if (table.isStronglyConsistent) return [];
  if (description.GlobalTableVersion === "2017.11.29") {
    context.warn(
      `table ${table.name}`,
      "its other regions are left out, since evenkeel does not manage global tables of version 2017.11.29",
    );
    return [];
  }
  const resources: ImportedResource[] = [];
  for (const entry of sortedBy(entries, ({ RegionName }) => RegionName)) {
    const subject = `replica of ${table.name} in ${entry.RegionName}`;
    resources.push(...(await context.attempt(subject, () => importReplica(context, scalings, origin, entry, subject))));
  }
  return resources;
}
