import { formatPath } from "../../manifests/diagnostic.ts";
import { formatTime } from "../../model/duration.ts";
import type { JsonObject } from "../../model/json.ts";
import type { Condition, ResourceRecord, Status } from "../../model/record.ts";
import type { Warning } from "../objects/findings.ts";
import type { ManagedObject } from "../objects/managed-object.ts";
import { type Disposition, failing, type Notice } from "../sync/disposition.ts";
import { isStalled, type Progress, progressOf } from "./progress.ts";

interface ObjectStatus extends Omit<Status, "conditions"> {
  readonly conditions: readonly (Condition | Progress)[];
  readonly observedGeneration: number;
}

export function syncedOf({ conditions }: Pick<ObjectStatus, "conditions">): Condition | undefined {
  return conditions.find((condition): condition is Condition => condition.type === "Synced");
}

/** A deposed instance has no object of its own, so a failure to delete it is shown on the object that replaced it. */
function deposedFailureOf(deposed: readonly ResourceRecord[]): Notice | undefined {
  const failed = deposed.find(({ status }) => syncedOf(status)?.reason === "ReconcileError");
  if (!failed) return undefined;
  const message = `The resource that it has replaced is still there: ${syncedOf(failed.status)?.message}`;
  return { ...failing(message), isTransient: !isStalled(failed) };
}

/** An ignored field is both a warning, `spec.forProvider.FIELD: REASON`, and a note of the record's, `FIELD REASON`. */
function notesOf(warnings: readonly Warning[], notes: readonly string[] = []): string[] {
  const warned = new Set(warnings.map(({ path, message }) => `${formatPath(path.slice(2))} ${message}`));
  return [
    ...warnings.map(({ path, message }) => `${formatPath(path)}: ${message}`),
    ...notes.filter((note) => !warned.has(note)),
  ];
}

/** Compositions patch from the names that the object's own provider has for these outputs. */
function withAliases({ api }: ManagedObject, atProvider: JsonObject): JsonObject {
  const aliases = Object.entries(api.dialects[0]?.outputAliases ?? {});
  return { ...atProvider, ...Object.fromEntries(aliases.map(([alias, name]) => [alias, atProvider[name]])) };
}

/** The record's status, in the object's generation, with whatever the operator has to add. */
export function objectStatusOf(
  object: ManagedObject,
  { notice: given, warnings = [] }: Pick<Disposition, "notice" | "warnings">,
  records: readonly ResourceRecord[],
  time: number,
): ObjectStatus {
  const { generation: observedGeneration, synced: shown } = object;
  const deposed = records.filter(({ replacedBy }) => replacedBy !== undefined);
  const record = records.find(({ replacedBy }) => replacedBy === undefined);
  const status: Status = record?.status ?? { conditions: [] };
  const now = formatTime(time);
  const notice = given ?? deposedFailureOf(deposed);
  const unseen = {
    type: "Ready",
    status: "Unknown",
    reason: "NotObserved",
    lastTransitionTime: formatTime(object.createdAt),
  } as const;
  const ready = status.conditions.find(({ type }) => type === "Ready") ?? unseen;
  const synced: Omit<Condition, "observedGeneration"> | undefined = notice
    ? { type: "Synced", status: "False", reason: notice.reason, message: notice.message, lastTransitionTime: now }
    : syncedOf(status);
  const stamped = (condition: Omit<Condition, "observedGeneration">): Condition => ({
    ...condition,
    // A notice is in no record, so the object alone knows since when it has been shown.
    lastTransitionTime:
      condition.type === "Synced" && shown?.status === condition.status
        ? shown.lastTransitionTime
        : condition.lastTransitionTime,
    observedGeneration,
  });
  const stalled = notice
    ? notice.reason === "ReconcileError" && !notice.isTransient
    : record !== undefined && isStalled(record);
  const own = { ready: stamped(ready), synced: synced && stamped(synced) };
  const progress = progressOf({ ...own, stalled }, object, now);
  const notes = notesOf(warnings, status.notes);
  const { retry } = status;
  return {
    ...status,
    atProvider: status.atProvider && withAliases(object, status.atProvider),
    conditions: [own.ready, own.synced, progress].filter((condition) => condition !== undefined),
    notes: notes.length > 0 ? notes : undefined,
    retry: retry && !given ? { ...retry, lastSyncFailedCondition: stamped(retry.lastSyncFailedCondition) } : undefined,
    approvalDigest: given
      ? undefined
      : [status, ...deposed.map((record) => record.status)].find((one) => one.approvalDigest)?.approvalDigest,
    observedGeneration,
  };
}
