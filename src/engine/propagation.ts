import type { ResourceRecord } from "../model/record.ts";
import type { Job } from "./jobs.ts";
import type { StateCache } from "./state-cache.ts";

/** A create may end long after it was accepted, so becoming Ready counts too. */
function lastChangeOf(record: ResourceRecord | undefined): number[] {
  const write = record?.history.findLast(({ error }) => error === undefined);
  if (!write) return [];
  const ready = record?.status.conditions.find(({ type, status }) => type === "Ready" && status === "True");
  return ready ? [write.at, Date.parse(ready.lastTransitionTime)] : [write.at];
}

/** When evenkeel last made or changed something that this job depends on. It is read from the state, so it survives a kill. */
export function lastDependencyChange({ dependencies }: Job, ledger: StateCache): number | undefined {
  const times = dependencies.flatMap((address) => lastChangeOf(ledger.get(address)));
  return times.length > 0 ? times.reduce((a, b) => Math.max(a, b)) : undefined;
}
