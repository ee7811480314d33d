import { DescribeImportCommand, type ImportTableDescription, ListImportsCommand } from "@aws-sdk/client-dynamodb";
import { type Aws, unlessMissing } from "../../../aws/aws.ts";
import { allPages } from "../../../aws/paging.ts";
import type { Caller } from "../../../model/api.ts";
import { DYNAMODB, type DynamoDb } from "../service.ts";
import type { TableSpec } from "../table/spec.ts";
import type { Sent } from "./private-state.ts";

async function describeImport(
  dynamodb: DynamoDb,
  ImportArn: string | undefined,
  caller: Caller,
): Promise<ImportTableDescription | undefined> {
  const command = new DescribeImportCommand({ ImportArn });
  const reading = dynamodb.read("DescribeImport", caller, (client) => client.send(command));
  return (await unlessMissing(reading, "ImportNotFoundException"))?.ImportTableDescription;
}

/** The import that we sent. If its reply was lost, it is the one that has our token. */
export async function findImport(
  aws: Aws,
  { name, region }: TableSpec,
  { importArn, clientToken }: Sent,
  caller: Caller,
): Promise<ImportTableDescription | undefined> {
  const dynamodb = aws.channel(DYNAMODB, region);
  if (importArn !== undefined) return describeImport(dynamodb, importArn, caller);
  const imports = await allPages(
    (NextToken) => dynamodb.read("ListImports", caller, (client) => client.send(new ListImportsCommand({ NextToken }))),
    (page) => page.ImportSummaryList,
  );
  for (const { ImportArn } of imports.filter(({ TableArn }) => TableArn?.endsWith(`:table/${name}`))) {
    const found = await describeImport(dynamodb, ImportArn, caller);
    if (found && found.ClientToken === clientToken) return found;
  }
  return undefined;
}
