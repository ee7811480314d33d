import { SECOND } from "../../../model/clock.ts";
import type { Presence } from "../../../model/kind.ts";
import type { Problem, Step } from "../../../model/step.ts";
import type { LiveTable } from "./live.ts";
import { inRegion, named, type TableSpec } from "./spec.ts";

const READINESS: Readonly<Record<string, Presence["readiness"]>> = {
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
const BACKUPS_WARM_UP = 3 * SECOND;

export function readinessOf(table: LiveTable): Presence["readiness"] {
  return READINESS[table.status] ?? "Unavailable";
}

/** A state that only a person can get the table out of. */
export function ailmentOf(table: LiveTable): Problem | undefined {
  if (readinessOf(table) !== "Unavailable") return undefined;
  const remedy = table.status.startsWith("ARCHIV")
    ? "Restore access to its KMS key, then restore the table from the backup that DynamoDB took."
    : `Restore DynamoDB's access to ${table.status === "REPLICATION_NOT_AUTHORIZED" ? "its replicas" : "its KMS key"}.`;
  return { cause: `the table is ${table.status}`, remedy };
}

/**
 * What the table is busy with, if anything: ACTIVE does not mean idle (D2). Given `only`, slow work counts only on the
 * indexes and replicas that it declares.
 */
export function activityOf(table: LiveTable, only?: TableSpec): string | undefined {
  if (table.status === "CREATING") return "the table to be created";
  if (table.status === "DELETING") return "the table to be deleted";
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
export function backupsWarmUp([next]: readonly Step[], table: LiveTable | undefined, now: number): string | undefined {
  const tooSoon =
    next?.id === "recovery" && next.completesCreation && now < (table?.settingsReadAt ?? 0) + BACKUPS_WARM_UP;
  return tooSoon ? "backups to become available" : undefined;
}
