import { NEVER } from "../../model/clock.ts";
import { formatTime } from "../../model/duration.ts";
import { wasSeen } from "../../model/lifecycle.ts";
import { describeProblems, type Outcome } from "../../model/outcome.ts";
import type { Condition, ResourceRecord, Status, StoredFailure } from "../../model/record.ts";
import type { Diff } from "../diff/diff.ts";
import { namesAnother } from "../graph/claims.ts";
import type { Job } from "../graph/job.ts";
import { isRoutine } from "../pacing/backoff.ts";

type ConditionState = Pick<Condition, "status" | "reason" | "message">;

/** A request that is changing an existing resource says nothing new about it. */
export function observationOf(diff: Diff | undefined): Diff["observation"] {
  const { observation, external } = diff ?? {};
  return observation?.state === "pending" && wasSeen(external?.lifecycle) ? undefined : observation;
}

function readyOf(record: ResourceRecord, diff: Diff | undefined): ConditionState {
  const observation = observationOf(diff);
  const before = record.status.conditions.find(({ type }) => type === "Ready");
  // If nothing was read, what was last seen still stands.
  if (!diff || !observation) return before ?? { status: "Unknown", reason: "NotObserved" };
  if (observation.state !== "present")
    return { status: "False", reason: diff.action === "create" ? "Creating" : "Unavailable" };
  if (diff.unadopted) return { status: "False", reason: "Unavailable" };
  return { status: observation.readiness === "Available" ? "True" : "False", reason: observation.readiness };
}

/** Whether others may build on it: it is Ready, and what is Ready is the very thing that its manifest names. */
export function isReady({ kind, resource, refusal }: Job, record: ResourceRecord | undefined, diff?: Diff): boolean {
  if (!record || refusal) return false;
  const external = diff ? diff.external : record.external;
  const movedOn = resource && external && namesAnother(kind, resource, external);
  return !movedOn && readyOf(record, diff).status === "True";
}

function realFailures({ failures }: ResourceRecord): StoredFailure[] {
  return Object.values(failures).filter((failure) => !isRoutine(failure));
}

function retryOf(record: ResourceRecord, outcome: Outcome, lastSyncFailedCondition: Condition): Status["retry"] {
  const failures = realFailures(record);
  if (outcome.type !== "retry" && (outcome.type !== "waiting" || failures.length === 0)) return undefined;
  const next =
    outcome.type === "retry"
      ? outcome.at
      : Math.max(outcome.until ?? 0, Math.min(...failures.map(({ notBefore }) => notBefore)));
  const failedAt = Math.max(...failures.map(({ at }) => at));
  return {
    attempts: Math.max(0, ...failures.map(({ attempts }) => attempts)),
    lastSyncFailed: failures.length > 0 ? formatTime(failedAt) : lastSyncFailedCondition.lastTransitionTime,
    lastSyncFailedCondition,
    nextAttemptAt: next === NEVER ? undefined : formatTime(next),
  };
}

function syncedOf(record: ResourceRecord, diff: Diff | undefined, outcome: Outcome): ConditionState {
  const errors = realFailures(record).map(({ message, remedy }) => ({ cause: message, remedy }));
  // Until a failed step has worked, its error says more than whatever is being waited for.
  if (outcome.type === "waiting" && errors.length > 0)
    return { status: "False", reason: "ReconcileError", message: describeProblems(errors) };
  if (outcome.type === "waiting")
    return { status: "False", reason: "Reconciling", message: `waiting for ${outcome.reason}` };
  if (outcome.type !== "settled")
    return { status: "False", reason: "ReconcileError", message: describeProblems(outcome.problems) };
  if (record.policies.paused) return { status: "False", reason: "ReconcilePaused" };
  const paths = diff?.changes.map((change) => change.path) ?? [];
  const drift = [
    ...(paths.length > 0 ? [`managementPolicies forbids updating ${paths.join(", ")}`] : []),
    ...(diff?.tolerated ?? []),
  ];
  const unverified = diff?.observation?.state === "present" ? diff.observation.unverified : undefined;
  if (drift.length === 0 && unverified) return { status: "Unknown", reason: "Unverified", message: unverified };
  if (drift.length === 0) return { status: "True", reason: "ReconcileSuccess" };
  return { status: "False", reason: "Drifted", message: drift.join("; ") };
}

/** The status after a pass. `diff` is undefined when the pass read nothing. */
export function statusOf(record: ResourceRecord, diff: Diff | undefined, outcome: Outcome, now: number): Status {
  const condition = (type: Condition["type"], { status, reason, message }: ConditionState): Condition => {
    const before = record.status.conditions.find((other) => other.type === type);
    const lastTransitionTime = before?.status === status ? before.lastTransitionTime : formatTime(now);
    return { type, status, reason, message, lastTransitionTime, observedGeneration: record.generation };
  };
  const synced = condition("Synced", syncedOf(record, diff, outcome));
  const conditions = [condition("Ready", readyOf(record, diff)), synced];
  const retry = retryOf(record, outcome, synced);
  const lastHandledReconcileAt = record.retryPolicy.requestedAt;

  const observation = observationOf(diff);
  if (!diff || !observation) return { ...record.status, conditions, retry, lastHandledReconcileAt };
  const present = observation.state === "present";
  return {
    conditions,
    atProvider: present && !diff.unadopted ? observation.atProvider : undefined,
    drift: present && diff.changes.length > 0 ? diff.changes : undefined,
    notes: diff.notes.length > 0 ? diff.notes : undefined,
    retry,
    approvalDigest:
      "problems" in outcome ? outcome.problems.find((one) => one.approvalDigest)?.approvalDigest : undefined,
    lastHandledReconcileAt,
  };
}
