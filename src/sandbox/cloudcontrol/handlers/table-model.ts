import type { GlobalSecondaryIndexDescription, TableDescription } from "@aws-sdk/client-dynamodb";
import type { Recovery } from "../../dynamodb/backups.ts";
import type { AttributeDefinition, CapacityRequest, IndexSchema, KeyElement } from "../../dynamodb/requests.ts";
import type { TimeToLive } from "../../dynamodb/time-to-live.ts";
import type { Context } from "../../service.ts";
import { invalidRequest } from "../errors.ts";
import type { Model } from "../state.ts";
import { callDynamoDb, listAll } from "./native.ts";

type Settings = CapacityRequest & { ContributorInsightsSpecification?: { Enabled: boolean } };

export type IndexModel = IndexSchema & Settings;

/** C19: what the schema has made sure of. */
export type TableModel = Model &
  Settings & {
    KeySchema?: KeyElement[];
    AttributeDefinitions?: AttributeDefinition[];
    BillingMode?: string;
    GlobalSecondaryIndexes?: IndexModel[];
    LocalSecondaryIndexes?: IndexSchema[];
    StreamSpecification?: { StreamViewType: string; ResourcePolicy?: object };
    SSESpecification?: { SSEEnabled: boolean; SSEType?: string; KMSMasterKeyId?: string };
    TimeToLiveSpecification?: { Enabled: boolean; AttributeName?: string };
    PointInTimeRecoverySpecification?: { PointInTimeRecoveryEnabled?: boolean; RecoveryPeriodInDays?: number };
  };

export function refuseUnmodelled(model: TableModel): void {
  const insights = [model, ...(model.GlobalSecondaryIndexes ?? [])].map(
    (part) => part.ContributorInsightsSpecification,
  );
  const unmodelled = Object.entries({
    ImportSourceSpecification: model.ImportSourceSpecification,
    KinesisStreamSpecification: model.KinesisStreamSpecification,
    ResourcePolicy: model.ResourcePolicy ?? model.StreamSpecification?.ResourcePolicy,
    ContributorInsightsSpecification: insights.some((specification) => specification?.Enabled),
  }).find(([, used]) => used);
  if (unmodelled) throw invalidRequest(`The sandbox does not model ${unmodelled[0]}`);
}

/** D9: a model may hold an empty list where the native API takes none. */
export function unlessEmpty<T>(items: T[] | undefined): T[] | undefined {
  return items?.length ? items : undefined;
}

export function nativeIndex<Index extends IndexSchema>(index: Index): Index {
  return {
    ...index,
    Projection: { ...index.Projection, NonKeyAttributes: unlessEmpty(index.Projection.NonKeyAttributes) },
  };
}

export function nativeEncryption({ SSESpecification }: TableModel): object {
  if (!SSESpecification?.SSEEnabled) return { Enabled: false };
  return { Enabled: true, SSEType: SSESpecification.SSEType, KMSMasterKeyId: SSESpecification.KMSMasterKeyId };
}

export function describeTable(context: Context, TableName: string): TableDescription {
  return callDynamoDb<{ Table: TableDescription }>(context, "DescribeTable", { TableName }).Table;
}

function settingsOf(part: TableDescription | GlobalSecondaryIndexDescription): Model {
  const { ReadCapacityUnits, WriteCapacityUnits } = part.ProvisionedThroughput ?? {};
  const { ReadUnitsPerSecond, WriteUnitsPerSecond } = part.WarmThroughput ?? {};
  return {
    ProvisionedThroughput: ReadCapacityUnits ? { ReadCapacityUnits, WriteCapacityUnits } : undefined,
    OnDemandThroughput: part.OnDemandThroughput,
    WarmThroughput: { ReadUnitsPerSecond, WriteUnitsPerSecond },
    ContributorInsightsSpecification: { Enabled: false },
  };
}

function indexOf({ IndexName, KeySchema, Projection }: GlobalSecondaryIndexDescription): Model {
  return { IndexName, KeySchema, Projection: { NonKeyAttributes: [], ...Projection } };
}

function sideSettingsOf(context: Context, { TableName, TableArn }: TableDescription): Model {
  const { TimeToLiveStatus, AttributeName } = callDynamoDb<{ TimeToLiveDescription: TimeToLive }>(
    context,
    "DescribeTimeToLive",
    { TableName },
  ).TimeToLiveDescription;
  const { PointInTimeRecoveryStatus, RecoveryPeriodInDays } = callDynamoDb<{
    ContinuousBackupsDescription: { PointInTimeRecoveryDescription: Recovery };
  }>(context, "DescribeContinuousBackups", { TableName }).ContinuousBackupsDescription.PointInTimeRecoveryDescription;
  return {
    TimeToLiveSpecification: { Enabled: TimeToLiveStatus === "ENABLED", AttributeName },
    PointInTimeRecoverySpecification: {
      PointInTimeRecoveryEnabled: PointInTimeRecoveryStatus === "ENABLED",
      RecoveryPeriodInDays,
    },
    Tags: listAll(callDynamoDb, context, "ListTagsOfResource", { ResourceArn: TableArn }, "Tags"),
  };
}

/** C24. D3: the side settings of a table that is coming or going cannot be read. */
export function readTable(context: Context, name: string): Model {
  const table = describeTable(context, name);
  const { StreamSpecification: stream, SSEDescription: encryption, TableStatus } = table;
  return {
    TableName: table.TableName,
    Arn: table.TableArn,
    KeySchema: table.KeySchema,
    AttributeDefinitions: table.AttributeDefinitions,
    BillingMode: table.BillingModeSummary?.BillingMode ?? "PROVISIONED",
    ...settingsOf(table),
    GlobalSecondaryIndexes: table.GlobalSecondaryIndexes?.map((index) => ({ ...indexOf(index), ...settingsOf(index) })),
    LocalSecondaryIndexes: table.LocalSecondaryIndexes?.map(indexOf),
    StreamSpecification: stream && { StreamViewType: stream.StreamViewType },
    StreamArn: stream && table.LatestStreamArn,
    SSESpecification: {
      SSEEnabled: encryption?.SSEType !== undefined,
      SSEType: encryption?.SSEType,
      KMSMasterKeyId: encryption?.KMSMasterKeyArn,
    },
    TableClass: table.TableClassSummary?.TableClass,
    DeletionProtectionEnabled: table.DeletionProtectionEnabled,
    ...(TableStatus !== "CREATING" && TableStatus !== "DELETING" && sideSettingsOf(context, table)),
  };
}
