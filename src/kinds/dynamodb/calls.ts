import type { Calls, Replies } from "../definition.ts";
import { actionsOf, callsIn, together } from "../shared/permissions.ts";
import { SOURCE_CALLS, tablePermissions } from "./permissions.ts";

// What a table, a replica and their importer call.

export const DYNAMODB_CALLS: Calls = callsIn(
  // What replication adds are actions that DynamoDB checks, and that evenkeel never calls.
  together(
    tablePermissions({ replicated: false, encrypted: true }),
    actionsOf("dynamodb", "ListTables"),
    ...Object.values(SOURCE_CALLS),
  ),
  "dynamodb",
  "application-autoscaling",
  "kms",
);

export const DYNAMODB_REPLIES: Replies = {
  CreateTable: "TableDescription.TableName",
  DeleteTable: "TableDescription",
  DescribeBackup: "BackupDescription.BackupDetails",
  DescribeContinuousBackups: "ContinuousBackupsDescription.ContinuousBackupsStatus",
  DescribeImport: "ImportTableDescription.ImportStatus",
  DescribeTable: "Table.TableName",
  DescribeTimeToLive: "TimeToLiveDescription.TimeToLiveStatus",
  ImportTable: "ImportTableDescription.ImportArn",
  ListImports: "ImportSummaryList",
  ListTables: "TableNames",
  ListTagsOfResource: "Tags",
  RestoreTableFromBackup: "TableDescription.TableName",
  RestoreTableToPointInTime: "TableDescription.TableName",
  TagResource: null,
  UntagResource: null,
  UpdateContinuousBackups: "ContinuousBackupsDescription",
  UpdateTable: "TableDescription",
  UpdateTimeToLive: "TimeToLiveSpecification",
};
