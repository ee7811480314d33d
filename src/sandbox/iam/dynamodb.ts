import { DYNAMODB_MANAGED_KEY, resolveKey } from "../kms.ts";
import { formatArn, type Location, parseArn, partitionOf } from "../names.ts";
import { isRecord } from "../shape.ts";
import { type Attempt, accessDenied, demand, hasMembers } from "./check.ts";

// I3, from the DynamoDB Developer Guide: "Using IAM with global tables", "Using IAM with DynamoDB backup and restore",
// "Requesting a table import", and the key policy for a customer managed key.

const ON_ITEMS = ["Scan", "Query", "UpdateItem", "PutItem", "GetItem", "DeleteItem", "BatchWriteItem"];
const ON_IMPORT_LOGS = [
  "CreateLogGroup",
  "CreateLogStream",
  "DescribeLogGroups",
  "DescribeLogStreams",
  "PutLogEvents",
  "PutRetentionPolicy",
];

const IN_REPLICA_REGION = {
  Create: ["CreateTable", "CreateTableReplica", ...ON_ITEMS],
  Update: ["UpdateTable"],
  Delete: ["DeleteTable", "DeleteTableReplica"],
};

const ON_KEY = [
  "DescribeKey",
  "CreateGrant",
  "Encrypt",
  "Decrypt",
  "ReEncryptFrom",
  "ReEncryptTo",
  "GenerateDataKey",
  "GenerateDataKeyWithoutPlaintext",
];

/** The key policy of AWS's own key admits everyone in the account. */
function demandKey(attempt: Attempt, settings: unknown, location: Location): void {
  const reference = isRecord(settings) ? settings.KMSMasterKeyId : undefined;
  const key = typeof reference === "string" ? resolveKey(reference, location) : undefined;
  if (!key || key.id === resolveKey(DYNAMODB_MANAGED_KEY, key)?.id) return;
  for (const action of ON_KEY) {
    demand(attempt, `kms:${action}`, key.arn, (message) =>
      accessDenied(`KMS key access denied error: com.amazonaws.services.kms.model.AWSKMSException: ${message}`),
    );
  }
}

function demandReplicaUpdate(attempt: Attempt, update: Record<string, unknown>, table: string): void {
  for (const [change, actions] of Object.entries(IN_REPLICA_REGION)) {
    const replica = update[change];
    if (!isRecord(replica)) continue;
    const location = { account: attempt.context.account, region: String(replica.RegionName) };
    for (const action of actions) demand(attempt, `dynamodb:${action}`, formatArn("dynamodb", location, table));
    if (change === "Create") demand(attempt, "iam:CreateServiceLinkedRole");
    demandKey(attempt, replica, location);
  }
}

function demandWitnessUpdate(attempt: Attempt, update: Record<string, unknown>, table: string): void {
  for (const change of ["Create", "Delete"]) {
    const witness = update[change];
    if (!isRecord(witness)) continue;
    const location = { account: attempt.context.account, region: String(witness.RegionName) };
    demand(attempt, `dynamodb:${change}GlobalTableWitness`, formatArn("dynamodb", location, table));
  }
}

/** The restore itself is checked on its source, and the writing of items on the new table. */
function demandRestore(attempt: Attempt): void {
  const { input, context } = attempt;
  const target = formatArn("dynamodb", context, `table/${input.TargetTableName}`);
  for (const action of ON_ITEMS) demand(attempt, `dynamodb:${action}`, target);
  demandKey(attempt, input.SSESpecificationOverride, context);
}

/** AWS would accept the call, and fail the import. */
function demandImport(attempt: Attempt): void {
  const { input, context } = attempt;
  const { S3Bucket, S3KeyPrefix = "" } = isRecord(input.S3BucketSource) ? input.S3BucketSource : {};
  const bucket = `arn:${partitionOf(context.region)}:s3:::${S3Bucket}`;
  demand(attempt, "s3:ListBucket", bucket);
  demand(attempt, "s3:GetObject", `${bucket}/${S3KeyPrefix}`);
  const logGroup = formatArn("logs", context, "log-group:/aws-dynamodb/imports");
  for (const action of ON_IMPORT_LOGS) demand(attempt, `logs:${action}`, logGroup);
}

export function authorizeDynamoDb(attempt: Attempt): void {
  const { action, context } = attempt;
  const input = isRecord(attempt.input.TableCreationParameters) ? attempt.input.TableCreationParameters : attempt.input;
  const source = input.SourceTableName ?? input.SourceTableArn ?? input.BackupArn;
  const named = String(input.TableName ?? input.ResourceArn ?? input.ImportArn ?? source ?? "*");
  const table = parseArn(named)?.resource ?? `table/${named}`;
  const arn = parseArn(named) ? named : formatArn("dynamodb", context, table);
  demand(attempt, `dynamodb:${action}`, arn);
  if (action === "CreateTable" && hasMembers(input.Tags)) demand(attempt, "dynamodb:TagResource", arn);
  demandKey(attempt, input.SSESpecification, context);
  for (const update of [input.ReplicaUpdates].flat().filter(isRecord)) demandReplicaUpdate(attempt, update, table);
  for (const update of [input.GlobalTableWitnessUpdates].flat().filter(isRecord))
    demandWitnessUpdate(attempt, update, table);
  if (action.startsWith("Restore")) demandRestore(attempt);
  if (action === "ImportTable") demandImport(attempt);
}
