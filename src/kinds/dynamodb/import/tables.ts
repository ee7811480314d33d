import type { TableDescription } from "@aws-sdk/client-dynamodb";
import { Failure } from "../../../model/failure.ts";
import type { ImportContext, ImportSource } from "../../shared/import/context.ts";
import type { ImportedResource } from "../../shared/import/manifests.ts";
import { DYNAMODB, describeTable, listTables } from "../service.ts";
import { isArchived, statusProblemOf } from "../table/activity.ts";
import { type LiveTable, liveTableFrom } from "../table/live.ts";
import { readRecovery, readTags, readTtl } from "../table/read.ts";
import { TABLE } from "../table/spec.ts";
import { importedKeyOf } from "./keys.ts";
import { importReplicas, strongMembersOf } from "./replicas.ts";
import { type IsScaled, tableBodyOf } from "./table-body.ts";
import { TableScalings } from "./table-scaling.ts";

const NOT_READ =
  "vector indexes, resource policies, Kinesis destinations, Contributor Insights and scheduled scaling actions are not read, and stay as they are";

/** Declaring an index that is being deleted would build it again. */
function withoutLeavingIndexes(context: ImportContext, table: TableDescription, subject: string): TableDescription {
  const indexes = table.GlobalSecondaryIndexes ?? [];
  const leaving = indexes.filter(({ IndexStatus }) => IndexStatus === "DELETING");
  for (const { IndexName } of leaving)
    context.warn(subject, `the index ${IndexName} is left out, since it is being deleted`);
  const staying = indexes.filter((index) => !leaving.includes(index));
  const keys = [table, ...staying, ...(table.LocalSecondaryIndexes ?? [])].flatMap(({ KeySchema = [] }) => KeySchema);
  const used = new Set(keys.map(({ AttributeName }) => AttributeName));
  const AttributeDefinitions = table.AttributeDefinitions?.filter(({ AttributeName }) => used.has(AttributeName));
  return { ...table, GlobalSecondaryIndexes: staying, AttributeDefinitions };
}

async function importTable(
  context: ImportContext,
  scalings: TableScalings,
  name: string,
  subject: string,
): Promise<ImportedResource[]> {
  const { aws, region, caller } = context;
  const description = await describeTable(aws, region, name, caller);
  if (!description || description.TableStatus === "DELETING") {
    context.warn(subject, "left out, since it is being deleted");
    return [];
  }
  // Its settings cannot be read yet (D3).
  if (description.TableStatus === "CREATING")
    throw new Failure({ class: "busy", message: "it is still being created", remedy: "Import it once it is ACTIVE." });
  const dynamodb = aws.channel(DYNAMODB, region);
  const found = liveTableFrom(description, region);
  const tags = isArchived(found) ? {} : await readTags(dynamodb, found.arn, caller);
  if (!context.wantsTags(tags)) {
    if (isArchived(found)) context.warn(subject, `left out, since it is ${found.status} and its tags cannot be read`);
    return [];
  }

  const described = liveTableFrom(withoutLeavingIndexes(context, description, subject), region);
  const statusProblem = statusProblemOf(described);
  if (statusProblem)
    throw new Failure({ class: "permanent", message: statusProblem.cause, remedy: statusProblem.remedy });
  const table: LiveTable = {
    ...described,
    ttl: await readTtl(dynamodb, name, caller),
    recovery: await readRecovery(dynamodb, name, caller),
    encryption: described.encryption && { ...described.encryption, key: await importedKeyOf(context, described) },
    tags: context.ownTags(subject, tags),
  };
  const members = await strongMembersOf(context, table);
  const scaling = await scalings.of(table);
  const isScaled: IsScaled = (unit, index) => scaling.some((one) => one.unit === unit && one.index === index);
  return [
    { kind: TABLE, id: name, label: name, hasBlocks: true, body: () => tableBodyOf(table, isScaled, members) },
    ...(await scalings.imported(scaling, name)),
    ...(await importReplicas(context, scalings, { description, table, scaling })),
  ];
}

/** The tables of one region, each followed by its scaling and its replicas. */
export const tablesSource: ImportSource = {
  locate: (aws, region) => aws.locate(DYNAMODB, region),
  async read(context): Promise<ImportedResource[]> {
    const scalings = new TableScalings(context);
    const resources = await context.each(
      (await listTables(context.aws, context.region, context.caller)).filter((name) => context.wantsName(name)),
      (name) => `table ${name}`,
      (name, subject) => importTable(context, scalings, name, subject),
    );
    if (resources.length > 0) context.warn("all tables", NOT_READ);
    return resources;
  },
};
