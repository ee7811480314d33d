import {
  CreateTableCommand,
  type CreateTableInput,
  DeleteTableCommand,
  type DeleteTableInput,
  DescribeTableCommand,
  DynamoDBClient,
  ImportTableCommand,
  type ImportTableInput,
  ListTablesCommand,
  RestoreTableFromBackupCommand,
  type RestoreTableFromBackupInput,
  RestoreTableToPointInTimeCommand,
  type RestoreTableToPointInTimeInput,
  type TableDescription,
  TagResourceCommand,
  type TagResourceInput,
  UntagResourceCommand,
  type UntagResourceInput,
  UpdateContinuousBackupsCommand,
  type UpdateContinuousBackupsInput,
  UpdateTableCommand,
  type UpdateTableInput,
  UpdateTimeToLiveCommand,
  type UpdateTimeToLiveInput,
} from "@aws-sdk/client-dynamodb";
import { type Aws, apiOf, type Channel, type Service, unlessMissing } from "../../aws/aws.ts";
import { allPages } from "../../aws/paging.ts";
import type { Api, Caller } from "../../model/api.ts";
import { AUTO_SCALING, type ScalingWrite, sendScalingWrite } from "../appautoscaling/service.ts";
import { classify } from "./classify.ts";

export type DynamoDb = Channel<DynamoDBClient>;

type DynamoDbWrite =
  | { readonly action: "CreateTable"; readonly input: CreateTableInput }
  | { readonly action: "RestoreTableFromBackup"; readonly input: RestoreTableFromBackupInput }
  | { readonly action: "RestoreTableToPointInTime"; readonly input: RestoreTableToPointInTimeInput }
  | { readonly action: "ImportTable"; readonly input: ImportTableInput }
  | { readonly action: "UpdateTable"; readonly input: UpdateTableInput }
  | { readonly action: "DeleteTable"; readonly input: DeleteTableInput }
  | { readonly action: "UpdateTimeToLive"; readonly input: UpdateTimeToLiveInput }
  | { readonly action: "UpdateContinuousBackups"; readonly input: UpdateContinuousBackupsInput }
  | { readonly action: "TagResource"; readonly input: TagResourceInput }
  | { readonly action: "UntagResource"; readonly input: UntagResourceInput };

/** A write goes to the resource's own region unless it names another. */
export type Write = (DynamoDbWrite | Extract<ScalingWrite, { action: "DeregisterScalableTarget" }>) & {
  readonly region?: string;
};

/** The SDK works the endpoint out afresh for each table, in case it is another account's. Ours never is. */
function withOneEndpoint(client: DynamoDBClient): DynamoDBClient {
  const { endpointProvider } = client.config;
  client.config.endpointProvider = (parameters, context) =>
    endpointProvider({ ...parameters, ResourceArn: undefined }, context);
  return client;
}

export const DYNAMODB: Service<DynamoDBClient> = {
  name: "dynamodb",
  createClient: (config) => withOneEndpoint(new DynamoDBClient(config)),
  classify,
  directReads: ["DescribeTable", "ListTagsOfResource", "DescribeTimeToLive", "DescribeContinuousBackups"],
  // Changes to tables share one rate in each account and region (D22).
  limitsOf: (action) => (/^(Create|Update|Delete)/.test(action) ? { rate: { name: "table changes" } } : {}),
};

export function apiOfWrite({ action, region }: Write, home: string): Api {
  return apiOf(action === "DeregisterScalableTarget" ? AUTO_SCALING : DYNAMODB, region ?? home, action);
}

export async function describeTable(
  aws: Aws,
  region: string,
  TableName: string,
  caller: Caller,
): Promise<TableDescription | undefined> {
  const command = new DescribeTableCommand({ TableName });
  const describing = aws.channel(DYNAMODB, region).read("DescribeTable", caller, (client) => client.send(command));
  return (await unlessMissing(describing, "ResourceNotFoundException"))?.Table;
}

export async function listTables(aws: Aws, region: string, caller: Caller): Promise<string[]> {
  const read = async (ExclusiveStartTableName?: string): Promise<{ names?: string[]; NextToken?: string }> => {
    const command = new ListTablesCommand({ ExclusiveStartTableName });
    const page = await aws.channel(DYNAMODB, region).read("ListTables", caller, (client) => client.send(command));
    return { names: page.TableNames, NextToken: page.LastEvaluatedTableName };
  };
  const names = await allPages(read, (page) => page.names);
  return names.sort();
}

/** What the reply to a create says of the new table. */
type Created = Pick<TableDescription, "TableId" | "CreationDateTime"> & { readonly ImportArn?: string };

/** Returns the new table for a create. No other reply is worth reading: they show stale values (D7). */
export async function sendWrite(aws: Aws, home: string, write: Write): Promise<Created | undefined> {
  const { region = home } = write;
  if (write.action === "DeregisterScalableTarget") {
    await sendScalingWrite(aws.channel(AUTO_SCALING, region), write);
    return undefined;
  }
  const reply = await aws.channel(DYNAMODB, region).write(write.action, (client) => send(client, write));
  return /^(Create|Restore)Table/.test(write.action) ? reply.TableDescription : reply.ImportTableDescription;
}

type Reply = Partial<Record<"TableDescription" | "ImportTableDescription", Created>> & { readonly $metadata: object };

function send(client: DynamoDBClient, write: DynamoDbWrite): Promise<Reply> {
  switch (write.action) {
    case "CreateTable":
      return client.send(new CreateTableCommand(write.input));
    case "RestoreTableFromBackup":
      return client.send(new RestoreTableFromBackupCommand(write.input));
    case "RestoreTableToPointInTime":
      return client.send(new RestoreTableToPointInTimeCommand(write.input));
    case "ImportTable":
      return client.send(new ImportTableCommand(write.input));
    case "UpdateTable":
      return client.send(new UpdateTableCommand(write.input));
    case "DeleteTable":
      return client.send(new DeleteTableCommand(write.input));
    case "UpdateTimeToLive":
      return client.send(new UpdateTimeToLiveCommand(write.input));
    case "UpdateContinuousBackups":
      return client.send(new UpdateContinuousBackupsCommand(write.input));
    case "TagResource":
      return client.send(new TagResourceCommand(write.input));
    case "UntagResource":
      return client.send(new UntagResourceCommand(write.input));
  }
}
