import type { Permissions } from "../../model/kind.ts";
import { SCALING_READS } from "../appautoscaling/permissions.ts";
import { actionsOf, together } from "../shared/permissions.ts";

// A setting that leaves the manifest must still be undone, so these do not depend on which are declared.
const SETTINGS = actionsOf(
  "dynamodb",
  "DescribeTable DescribeTimeToLive DescribeContinuousBackups ListTagsOfResource",
  "CreateTable UpdateTable UpdateTimeToLive UpdateContinuousBackups TagResource UntagResource",
  "DeleteTable",
);

/** DynamoDB asks whoever adds a replica for the right to read and write its items. */
const REPLICAS = together(
  actionsOf(
    "dynamodb",
    "",
    "CreateTableReplica DeleteTableReplica Scan Query GetItem PutItem UpdateItem DeleteItem BatchWriteItem",
  ),
  actionsOf("application-autoscaling", "", "DeregisterScalableTarget"),
  actionsOf("iam", "", "CreateServiceLinkedRole"),
);

const KEYS = actionsOf("kms", "DescribeKey", "CreateGrant Decrypt");

export function tablePermissions({
  replicated,
  encrypted,
}: {
  readonly replicated: boolean;
  readonly encrypted: boolean;
}): Permissions {
  return together(SETTINGS, SCALING_READS, ...(replicated ? [REPLICAS] : []), ...(encrypted ? [KEYS] : []));
}
