import { ListTablesCommand, type TableDescription } from "@aws-sdk/client-dynamodb";
import { allPages } from "../../../aws/paging.ts";
import { Failure } from "../../../model/failure.ts";
import type { Sketch } from "../../shared/import/manifests.ts";
import type { Source, Survey } from "../../shared/import/survey.ts";
import { DYNAMODB, describeTable } from "../service.ts";
import { isArchived, statusProblemOf } from "../table/activity.ts";
import { type LiveTable, liveTableFrom } from "../table/live.ts";
import { readRecovery, readTags, readTtl } from "../table/read.ts";
import { TABLE } from "../table/spec.ts";
import { importedKeyOf } from "./keys.ts";
import { sketchReplicas } from "./replicas.ts";
import { type IsScaled, tableBodyOf } from "./table-body.ts";
import { TableScalings } from "./table-scaling.ts";

const NOT_READ =
  "vector indexes, resource policies, Kinesis destinations, Contributor Insights and scheduled scaling actions are not read, and stay as they are";

async function listTables({ aws, region, caller }: Survey): Promise<string[]> {
  const read = async (ExclusiveStartTableName?: string): Promise<{ names?: string[]; NextToken?: string }> => {
    const command = new ListTablesCommand({ ExclusiveStartTableName });
    const page = await aws.channel(DYNAMODB, region).read("ListTables", caller, (client) => client.send(command));
    return { names: page.TableNames, NextToken: page.LastEvaluatedTableName };
  };
  const names = await allPages(read, (page) => page.names);
  return names.sort();
}

/** Declaring an index that is on its way out would build it again. */
function withoutLeavingIndexes(survey: Survey, table: TableDescription, subject: string): TableDescription {
  const indexes = table.GlobalSecondaryIndexes ?? [];
  const leaving = indexes.filter(({ IndexStatus }) => IndexStatus === "DELETING");
  for (const { IndexName } of leaving)
    survey.warn(subject, `the index ${IndexName} is left out, since it is being deleted`);
  const staying = indexes.filter((index) => !leaving.includes(index));
  const keys = [table, ...staying, ...(table.LocalSecondaryIndexes ?? [])].flatMap(({ KeySchema = [] }) => KeySchema);
  const used = new Set(keys.map(({ AttributeName }) => AttributeName));
  const AttributeDefinitions = table.AttributeDefinitions?.filter(({ AttributeName }) => used.has(AttributeName));
  return { ...table, GlobalSecondaryIndexes: staying, AttributeDefinitions };
}

async function sketchTable(survey: Survey, scalings: TableScalings, name: string, subject: string): Promise<Sketch[]> {
  const { aws, region, caller } = survey;
  const description = await describeTable(aws, region, name, caller);
  if (!description || description.TableStatus === "DELETING") {
    survey.warn(subject, "left out, since it is being deleted");
    return [];
  }
  // Its settings cannot be read yet (D3).
  if (description.TableStatus === "CREATING")
    throw new Failure({ class: "busy", message: "it is still being created", remedy: "Import it once it is ACTIVE." });
  const dynamodb = aws.channel(DYNAMODB, region);
  const found = liveTableFrom(description, region);
  const tags = isArchived(found) ? {} : await readTags(dynamodb, found.arn, caller);
  if (!survey.wantsTags(tags)) {
    if (isArchived(found)) survey.warn(subject, `left out, since it is ${found.status} and its tags cannot be read`);
    return [];
  }

  const described = liveTableFrom(withoutLeavingIndexes(survey, description, subject), region);
  const statusProblem = statusProblemOf(described);
  if (statusProblem)
    throw new Failure({ class: "permanent", message: statusProblem.cause, remedy: statusProblem.remedy });
  const table: LiveTable = {
    ...described,
    ttl: await readTtl(dynamodb, name, caller),
    recovery: await readRecovery(dynamodb, name, caller),
    encryption: described.encryption && { ...described.encryption, key: await importedKeyOf(survey, described) },
    tags: survey.ownTags(subject, tags),
  };
  const scaling = await scalings.of(table);
  const isScaled: IsScaled = (unit, index) => scaling.some((one) => one.unit === unit && one.index === index);
  return [
    { kind: TABLE, id: name, label: name, hasBlocks: true, body: () => tableBodyOf(table, isScaled) },
    ...(await scalings.sketch(scaling, name)),
    ...(await sketchReplicas(survey, scalings, { description, table, scaling })),
  ];
}

/** The tables of one region, each followed by its scaling and its replicas. */
export const tablesSource: Source = {
  locate: (aws, region) => aws.locate(DYNAMODB, region),
  async read(survey): Promise<Sketch[]> {
    const scalings = new TableScalings(survey);
    const sketches = await survey.each(
      (await listTables(survey)).filter((name) => survey.wantsName(name)),
      (name) => `table ${name}`,
      (name, subject) => sketchTable(survey, scalings, name, subject),
    );
    if (sketches.length > 0) survey.warn("all tables", NOT_READ);
    return sketches;
  },
};
