import type { Calls, Replies } from "../definition.ts";
import { actionsOf, callsIn, together } from "../shared/permissions.ts";
import { tablePermissions } from "./permissions.ts";

// What a table, a replica and their importer call.

export const DYNAMODB_CALLS: Calls = callsIn(
  // What replication adds are actions that DynamoDB checks, and that evenkeel never calls.
  together(tablePermissions({ replicated: false, encrypted: true }), actionsOf("dynamodb", "ListTables")),
  "dynamodb",
  "application-autoscaling",
  "kms",
);

export const DYNAMODB_REPLIES: Replies = {
  CreateTable: "TableDescription.TableName",
  DeleteTable: "TableDescription",
  DescribeContinuousBackups: "ContinuousBackupsDescription.ContinuousBackupsStatus",
  DescribeTable: "Table.TableName",
  DescribeTimeToLive: "TimeToLiveDescription.TimeToLiveStatus",
  ListTables: "TableNames",
  ListTagsOfResource: "Tags",
  TagResource: null,
  UntagResource: null,
  UpdateContinuousBackups: "ContinuousBackupsDescription",
  UpdateTable: "TableDescription",
  UpdateTimeToLive: "TimeToLiveSpecification",
};
