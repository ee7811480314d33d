import { boolean, type Infer, integer, list, number, oneOf, struct, text } from "../shape.ts";
import { LIMITS } from "./limits.ts";

/** Of a table or an index. */
export const resourceName = text({ min: 3, max: 255, pattern: "[a-zA-Z0-9_.-]+" });
export const nameOrArn = text({ min: 1, max: 1024 });
export const backupArn = text({ min: 37, max: 1024 });
const resourceArn = text({ min: 1, max: 1283 });
const attributeName = text({ min: 1, max: 255 });
const tagKey = text({ min: 1, max: 128 });

export const billingMode = oneOf("PROVISIONED", "PAY_PER_REQUEST");
export const tableClass = oneOf("STANDARD", "STANDARD_INFREQUENT_ACCESS");
export const streamViewType = oneOf("NEW_IMAGE", "OLD_IMAGE", "NEW_AND_OLD_IMAGES", "KEYS_ONLY");
export const tag = struct({ Key: tagKey, Value: text({ max: 256 }) });
export const attributeDefinition = struct({ AttributeName: attributeName, AttributeType: oneOf("B", "N", "S") });
export const keyElement = struct({ AttributeName: attributeName, KeyType: oneOf("HASH", "RANGE") });

const projection = struct(
  {},
  { ProjectionType: oneOf("ALL", "INCLUDE", "KEYS_ONLY"), NonKeyAttributes: list(attributeName, { min: 1, max: 20 }) },
);
const indexMembers = { IndexName: resourceName, KeySchema: list(keyElement, { min: 1 }), Projection: projection };
export const indexSchema = struct(indexMembers);

const capacityMembers = {
  ProvisionedThroughput: struct({ ReadCapacityUnits: integer({ min: 1 }), WriteCapacityUnits: integer({ min: 1 }) }),
  OnDemandThroughput: struct({}, { MaxReadRequestUnits: integer(), MaxWriteRequestUnits: integer() }),
  WarmThroughput: struct({}, { ReadUnitsPerSecond: integer({ min: 1 }), WriteUnitsPerSecond: integer({ min: 1 }) }),
};
const capacityRequest = struct({}, capacityMembers);
const globalIndex = struct(indexMembers, capacityMembers);
const indexUpdate = struct({ IndexName: resourceName }, capacityMembers);

const overrideMembers = {
  ProvisionedThroughputOverride: struct({}, { ReadCapacityUnits: integer({ min: 1 }) }),
  OnDemandThroughputOverride: struct({}, { MaxReadRequestUnits: integer() }),
};
const overrides = struct({}, overrideMembers);
const replica = struct(
  { RegionName: text() },
  {
    ...overrideMembers,
    KMSMasterKeyId: text(),
    TableClassOverride: tableClass,
    GlobalSecondaryIndexes: list(struct({ IndexName: resourceName }, overrideMembers), { min: 1 }),
  },
);
const inRegion = struct({ RegionName: text() });
const replicaUpdate = struct({}, { Create: replica, Update: replica, Delete: inRegion });

const tableMembers = {
  ...capacityMembers,
  BillingMode: billingMode,
  StreamSpecification: struct({ StreamEnabled: boolean }, { StreamViewType: streamViewType }),
  SSESpecification: struct({}, { Enabled: boolean, SSEType: oneOf("AES256", "KMS"), KMSMasterKeyId: text() }),
  TableClass: tableClass,
  DeletionProtectionEnabled: boolean,
};

export const createTableRequest = struct(
  {
    TableName: nameOrArn,
    AttributeDefinitions: list(attributeDefinition),
    KeySchema: list(keyElement, { min: 1, max: 2 }),
  },
  {
    ...tableMembers,
    LocalSecondaryIndexes: list(indexSchema),
    GlobalSecondaryIndexes: list(globalIndex),
    Tags: list(tag),
  },
);

export const updateTableRequest = struct(
  { TableName: nameOrArn },
  {
    ...tableMembers,
    AttributeDefinitions: list(attributeDefinition),
    GlobalSecondaryIndexUpdates: list(
      struct({}, { Create: globalIndex, Update: indexUpdate, Delete: struct({ IndexName: resourceName }) }),
    ),
    ReplicaUpdates: list(replicaUpdate, { min: 1 }),
    MultiRegionConsistency: oneOf("EVENTUAL", "STRONG"),
    GlobalTableWitnessUpdates: list(struct({}, { Create: inRegion, Delete: inRegion }), { min: 1, max: 1 }),
  },
);

const restoreOverrideMembers = {
  BillingModeOverride: billingMode,
  GlobalSecondaryIndexOverride: list(globalIndex),
  LocalSecondaryIndexOverride: list(indexSchema),
  ProvisionedThroughputOverride: capacityMembers.ProvisionedThroughput,
  OnDemandThroughputOverride: capacityMembers.OnDemandThroughput,
  SSESpecificationOverride: tableMembers.SSESpecification,
};
const restoreOverrides = struct({}, restoreOverrideMembers);

export const restoreFromBackupRequest = struct(
  { TargetTableName: resourceName, BackupArn: backupArn },
  restoreOverrideMembers,
);

export const restoreToPointInTimeRequest = struct(
  { TargetTableName: resourceName },
  {
    ...restoreOverrideMembers,
    SourceTableName: resourceName,
    SourceTableArn: nameOrArn,
    RestoreDateTime: number,
    UseLatestRestorableTime: boolean,
  },
);

const csvOptions = struct(
  {},
  {
    Delimiter: text({ min: 1, max: 1, pattern: "[,;:|\\t ]" }),
    HeaderList: list(text({ min: 1 }), { min: 1, max: 255 }),
  },
);

export const importTableRequest = struct(
  {
    S3BucketSource: struct(
      { S3Bucket: text({ max: 255, pattern: "[a-z0-9A-Z][\\.\\-\\w]*[a-z0-9A-Z]" }) },
      { S3BucketOwner: text({ pattern: "[0-9]{12}" }), S3KeyPrefix: text({ max: 1024 }) },
    ),
    InputFormat: oneOf("DYNAMODB_JSON", "ION", "CSV"),
    TableCreationParameters: struct(
      {
        TableName: resourceName,
        AttributeDefinitions: list(attributeDefinition),
        KeySchema: list(keyElement, { min: 1, max: 2 }),
      },
      {
        BillingMode: billingMode,
        ProvisionedThroughput: capacityMembers.ProvisionedThroughput,
        OnDemandThroughput: capacityMembers.OnDemandThroughput,
        SSESpecification: tableMembers.SSESpecification,
        GlobalSecondaryIndexes: list(globalIndex),
      },
    ),
  },
  {
    ClientToken: text({ pattern: "[^$]+" }),
    InputFormatOptions: struct({}, { Csv: csvOptions }),
    InputCompressionType: oneOf("ZSTD", "NONE", "GZIP"),
  },
);

export const tableRequest = struct({ TableName: nameOrArn });

export const listTablesRequest = struct(
  {},
  { ExclusiveStartTableName: resourceName, Limit: integer({ min: 1, max: LIMITS.tablesPerPage }) },
);

export const updateTimeToLiveRequest = struct({
  TableName: nameOrArn,
  TimeToLiveSpecification: struct({ Enabled: boolean, AttributeName: attributeName }),
});

export const updateContinuousBackupsRequest = struct({
  TableName: nameOrArn,
  PointInTimeRecoverySpecification: struct(
    { PointInTimeRecoveryEnabled: boolean },
    { RecoveryPeriodInDays: integer({ min: 1, max: LIMITS.recoveryDays }) },
  ),
});

export const tagResourceRequest = struct({ ResourceArn: resourceArn, Tags: list(tag) });
export const untagResourceRequest = struct({ ResourceArn: resourceArn, TagKeys: list(tagKey) });
export const listTagsRequest = struct({ ResourceArn: resourceArn }, { NextToken: text() });

export type BillingMode = Infer<typeof billingMode>;
export type TableClass = Infer<typeof tableClass>;
export type Tag = Infer<typeof tag>;
export type AttributeDefinition = Infer<typeof attributeDefinition>;
export type KeyElement = Infer<typeof keyElement>;
export type IndexSchema = Infer<typeof indexSchema>;
export type CapacityRequest = Infer<typeof capacityRequest>;
export type GlobalIndexRequest = Infer<typeof globalIndex>;
export type IndexUpdate = Infer<typeof indexUpdate>;
export type OverrideRequest = Infer<typeof overrides>;
export type ReplicaRequest = Infer<typeof replica>;
export type ReplicaUpdate = Infer<typeof replicaUpdate>;
export type StreamRequest = Infer<typeof tableMembers.StreamSpecification>;
export type EncryptionRequest = Infer<typeof tableMembers.SSESpecification>;
export type RestoreOverrides = Infer<typeof restoreOverrides>;
export type ImportTableRequest = Infer<typeof importTableRequest>;
export type CreateTableRequest = Infer<typeof createTableRequest>;
export type UpdateTableRequest = Infer<typeof updateTableRequest>;
