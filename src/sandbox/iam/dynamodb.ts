import { DYNAMODB_MANAGED_KEY, resolveKey } from "../kms.ts";
import { formatArn, type Location, parseArn } from "../names.ts";
import { isRecord } from "../shape.ts";
import { type Attempt, accessDenied, demand, hasMembers } from "./check.ts";

// I3, from the DynamoDB Developer Guide: "Using IAM with global tables", and the key policy for a customer managed key.

const IN_REPLICA_REGION = {
  Create: [
    "CreateTable",
    "CreateTableReplica",
    "Scan",
    "Query",
    "UpdateItem",
    "PutItem",
    "GetItem",
    "DeleteItem",
    "BatchWriteItem",
  ],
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

export function authorizeDynamoDb(attempt: Attempt): void {
  const { action, input, context } = attempt;
  const named = String(input.TableName ?? input.ResourceArn ?? "*");
  const table = parseArn(named)?.resource ?? `table/${named}`;
  const arn = parseArn(named) ? named : formatArn("dynamodb", context, table);
  demand(attempt, `dynamodb:${action}`, arn);
  if (action === "CreateTable" && hasMembers(input.Tags)) demand(attempt, "dynamodb:TagResource", arn);
  demandKey(attempt, input.SSESpecification, context);
  for (const update of [input.ReplicaUpdates].flat().filter(isRecord)) demandReplicaUpdate(attempt, update, table);
}
