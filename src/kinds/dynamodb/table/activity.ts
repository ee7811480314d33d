import type { Presence } from "../../../model/kind.ts";
import type { Problem } from "../../../model/step.ts";
import type { LiveIndex, LiveTable } from "./live.ts";

const READINESS: Readonly<Record<string, Presence["readiness"]>> = {
  ACTIVE: "Available",
  UPDATING: "Available",
  CREATING: "Creating",
  DELETING: "Deleting",
};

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
 * What the table is busy with, if anything: ACTIVE does not mean idle (D2). `matters` picks the indexes whose slow
 * work is worth waiting for.
 */
export function activityOf(table: LiveTable, matters: (index: LiveIndex) => boolean = () => true): string | undefined {
  if (table.status === "CREATING") return "the table to be created";
  if (table.status === "DELETING") return "the table to be deleted";
  for (const index of table.globalIndexes) {
    if (index.status === "DELETING") return `index ${index.name} to be deleted`;
    if (!matters(index)) continue;
    if (index.status === "CREATING") return `index ${index.name} to be built`;
    if (index.status === "UPDATING") return `index ${index.name} to finish updating`;
    if (index.warming) return `index ${index.name} to warm up`;
  }
  if (table.status === "UPDATING") return "the table to finish updating";
  if (table.encrypting) return "the change of encryption to finish";
  return table.warming ? "the table to warm up" : undefined;
}
