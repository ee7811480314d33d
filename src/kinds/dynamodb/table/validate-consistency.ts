import type { Report } from "../../../manifests/dialect.ts";
import type { TableParameters } from "./parameters.ts";

/** AWS's rules for a strongly consistent global table (D31). `complete` is false for a manifest that may leave members out. */
export function checkConsistency(
  table: TableParameters,
  complete: boolean,
  hasDataSource: boolean,
  report: Report,
): void {
  const entries = [...(table.replica ?? []).entries()].filter(([, { regionName }]) => regionName !== undefined);
  const witness = table.globalTableWitness?.regionName;
  const witnessPath = ["globalTableWitness", "regionName"];
  const [first] = entries.find(([, { consistencyMode }]) => consistencyMode === "STRONG") ?? [];
  if (first === undefined) {
    if (witness) report.error(witnessPath, "needs one replica whose consistencyMode is STRONG");
    return;
  }
  for (const [at, { consistencyMode }] of entries)
    if (consistencyMode !== "STRONG")
      report.error(["replica", at, "consistencyMode"], "must be STRONG, as another replica's is");
  const path = ["replica", first, "consistencyMode"];
  const regions = 1 + entries.length + (witness ? 1 : 0);
  if (regions > 3 || (complete && regions < 3))
    report.error(path, "STRONG needs exactly three regions. Declare two replicas, or one and a globalTableWitness.");
  if (witness && [table.region, ...entries.map(([, { regionName }]) => regionName)].includes(witness))
    report.error(witnessPath, "has the table or its replica already. A witness needs a third region.");
  if (table.ttl?.enabled)
    report.error(["ttl", "enabled"], "cannot be true, since a strongly consistent table has no TTL");
  if (table.localSecondaryIndex?.length)
    report.error(["localSecondaryIndex"], "is not allowed on a strongly consistent table. Use a global index.");
  if (hasDataSource)
    report.error(path, "STRONG needs an empty table, and a restored or imported one has items. Use EVENTUAL.");
}
