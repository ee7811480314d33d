import { SECOND } from "../../../model/clock.ts";
import type { ObservedResource } from "../../../model/kind.ts";
import type { Problem, Step } from "../../../model/step.ts";
import type { LiveTable } from "./live.ts";
import { inRegion, named, type TableSpec } from "./spec.ts";

const READINESS: Readonly<Record<string, ObservedResource["readiness"]>> = {
  ACTIVE: "Available",
  UPDATING: "Available",
  CREATING: "Creating",
  DELETING: "Deleting",
};

const REPLICA_WORK: Readonly<Record<string, string>> = {
  CREATING: "be created",
  UPDATING: "finish updating",
  DELETING: "be deleted",
};
const BACKUPS_AVAILABLE_AFTER = 3 * SECOND;

export function readinessOf(table: LiveTable): ObservedResource["readiness"] {
  return READINESS[table.status] ?? "Unavailable";
}

/** The tag and backup APIs answer not-found for such a table (D32). */
export function isArchived({ status }: LiveTable): boolean {
  return status === "ARCHIVING" || status === "ARCHIVED";
}

/** What a person can do about a table or a replica in this status. */
export function remedyFor(status: string, key: string | undefined, backupArn?: string): string {
  const theKey = key === undefined ? "its KMS key" : `the KMS key ${key}`;
  switch (status) {
    case "INACCESSIBLE_ENCRYPTION_CREDENTIALS":
      return `Enable ${theKey}, or restore DynamoDB's access to it, before DynamoDB gives the table up. The status follows within about an hour.`;
    case "ARCHIVING":
    case "ARCHIVED":
      return `It cannot be used again. To keep its items, enable ${theKey}, set restoreBackupArn to ${backupArn ?? "the backup that DynamoDB took"}, and give the table a new name.`;
    case "REPLICATION_NOT_AUTHORIZED":
      return "Remove the policy that denies the role AWSServiceRoleForDynamoDBReplication access to the table or its key.";
    case "REGION_DISABLED":
      return "Enable that region for the account, or remove the replica from the manifests.";
    case "CREATION_FAILED":
      return "Fix the cause. Then remove the replica from the manifests, apply, and add it again.";
    default:
      return "Look at it in the DynamoDB console.";
  }
}

/** A table status that only a person can fix. */
export function statusProblemOf(table: LiveTable): Problem | undefined {
  if (readinessOf(table) !== "Unavailable") return undefined;
  const { status, encryption, archivalBackupArn } = table;
  return { cause: `the table is ${status}`, remedy: remedyFor(status, encryption?.key, archivalBackupArn) };
}

/**
 * What the table is busy with, if anything: ACTIVE does not mean idle (D2). Given `only`, slow work counts only on the
 * indexes and replicas that it declares.
 */
export function activityOf(table: LiveTable, only?: TableSpec): string | undefined {
  if (table.status === "CREATING") return `the table to be ${table.restoring ? "restored" : "created"}`;
  if (table.status === "DELETING") return "the table to be deleted";
  if (table.status === "ARCHIVING") return "the table to be archived";
  for (const index of table.globalIndexes) {
    if (index.status === "DELETING") return `index ${index.name} to be deleted`;
    if (only && !named(only.globalIndexes, index.name)) continue;
    if (index.status === "CREATING") return `index ${index.name} to be built`;
    if (index.status === "UPDATING") return `index ${index.name} to finish updating`;
    if (index.warming) return `index ${index.name} to warm up`;
  }
  for (const { region, status } of table.replicas) {
    const work = REPLICA_WORK[status];
    if (work && (!only || inRegion(only.replicas, region))) return `the replica in ${region} to ${work}`;
  }
  if (table.status === "UPDATING") return "the table to finish updating";
  if (table.encrypting) return "the change of encryption to finish";
  return table.warming ? "the table to warm up" : undefined;
}

/** Recovery cannot be switched on in a new table's first seconds (D19). */
export function backupsWait([next]: readonly Step[], table: LiveTable | undefined, now: number): string | undefined {
  const tooSoon =
    next?.id === "recovery" && next.completesCreation && now < (table?.settingsReadAt ?? 0) + BACKUPS_AVAILABLE_AFTER;
  return tooSoon ? "backups to become available" : undefined;
}
