import type { Permissions } from "../../model/kind.ts";
import { SCALING_READS } from "../appautoscaling/permissions.ts";
import { actionsOf, together } from "../shared/permissions.ts";
import type { DataSource } from "./data-source/spec.ts";

// A setting that leaves the manifest must still be undone, so these do not depend on which are declared.
const SETTINGS = actionsOf(
  "dynamodb",
  "DescribeTable DescribeTimeToLive DescribeContinuousBackups ListTagsOfResource",
  "CreateTable UpdateTable UpdateTimeToLive UpdateContinuousBackups TagResource UntagResource",
  "DeleteTable",
);

/** DynamoDB asks whoever adds a replica, or restores a table, for the right to read and write its items. */
const ITEMS = actionsOf("dynamodb", "", "Scan Query GetItem PutItem UpdateItem DeleteItem BatchWriteItem");

const WITNESS = actionsOf("dynamodb", "", "CreateGlobalTableWitness DeleteGlobalTableWitness");

const REPLICAS = together(
  actionsOf("dynamodb", "", "CreateTableReplica DeleteTableReplica"),
  ITEMS,
  actionsOf("application-autoscaling", "", "DeregisterScalableTarget"),
  actionsOf("iam", "", "CreateServiceLinkedRole"),
);

/** The scaling that DynamoDB registers for a global table's new index outlives the table. */
export const INDEX_SCALING_CLEANUP = actionsOf("application-autoscaling", "", "", "DeregisterScalableTarget");

/** DynamoDB uses a customer managed key on behalf of whoever chose it. */
export const KEY_PERMISSIONS = actionsOf(
  "kms",
  "DescribeKey",
  "CreateGrant Decrypt Encrypt GenerateDataKey GenerateDataKeyWithoutPlaintext ReEncryptFrom ReEncryptTo",
);

export const SOURCE_CALLS: Readonly<Record<DataSource["type"], Permissions>> = {
  pointInTime: actionsOf("dynamodb", "", "RestoreTableToPointInTime"),
  backup: actionsOf("dynamodb", "DescribeBackup", "RestoreTableFromBackup"),
  import: actionsOf("dynamodb", "DescribeImport ListImports", "ImportTable"),
};

/** DynamoDB reads the files, and logs the items that it cannot import, as whoever asked for the import. */
const IMPORT = together(
  actionsOf("s3", "", "GetObject ListBucket"),
  actionsOf(
    "logs",
    "",
    "CreateLogGroup CreateLogStream DescribeLogGroups DescribeLogStreams PutLogEvents PutRetentionPolicy",
  ),
);

/** The source of a restore may have a key that the manifest does not mention. */
function sourcePermissions(source: DataSource["type"]): Permissions {
  return together(SOURCE_CALLS[source], ...(source === "import" ? [IMPORT] : [ITEMS, KEY_PERMISSIONS]));
}

export function replicaPermissions({ key }: { readonly key?: string }): Permissions {
  return together(SETTINGS, SCALING_READS, REPLICAS, ...(key === undefined ? [] : [KEY_PERMISSIONS]));
}

export function tablePermissions({
  replicated,
  encrypted,
  witnessed,
  source,
}: {
  readonly replicated: boolean;
  readonly encrypted: boolean;
  readonly witnessed?: boolean;
  readonly source?: DataSource["type"];
}): Permissions {
  // Removing a replica deletes the table in its region, even if the table itself is kept.
  const replicas = replicated ? [REPLICAS, actionsOf("dynamodb", "", "DeleteTable")] : [];
  return together(
    SETTINGS,
    SCALING_READS,
    INDEX_SCALING_CLEANUP,
    ...replicas,
    ...(encrypted ? [KEY_PERMISSIONS] : []),
    ...(witnessed ? [WITNESS] : []),
    ...(source ? [sourcePermissions(source)] : []),
  );
}
