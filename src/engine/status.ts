import { formatTime } from "../model/duration.ts";
import { describeProblems, type Outcome } from "../model/outcome.ts";
import type { Condition, ResourceRecord, Status } from "../model/record.ts";
import type { Assessment } from "./assessment.ts";

type Verdict = Pick<Condition, "status" | "reason" | "message">;

function readiness(record: ResourceRecord, assessment: Assessment | undefined): Verdict {
  const observation = assessment?.observation;
  if (!assessment || !observation) {
    // Nothing was read, so what was last seen still stands.
    return (
      record.status.conditions.find(({ type }) => type === "Ready") ?? { status: "Unknown", reason: "NotObserved" }
    );
  }
  if (observation.state !== "present") {
    return { status: "False", reason: assessment.action === "create" ? "Creating" : "Unavailable" };
  }
  if (assessment.unadopted) return { status: "False", reason: "Unavailable" };
  return { status: observation.readiness === "Available" ? "True" : "False", reason: observation.readiness };
}

export function isReady(record: ResourceRecord | undefined, assessment?: Assessment): boolean {
  return record !== undefined && readiness(record, assessment).status === "True";
}

function synchrony(record: ResourceRecord, assessment: Assessment | undefined, outcome: Outcome): Verdict {
  if (outcome.type === "waiting")
    return { status: "False", reason: "Reconciling", message: `waiting for ${outcome.reason}` };
  if (outcome.type !== "settled") {
    return { status: "False", reason: "ReconcileError", message: describeProblems(outcome.problems) };
  }
  if (record.policies.paused) return { status: "False", reason: "ReconcilePaused" };
  const paths = assessment?.changes.map((change) => change.path) ?? [];
  const drift = [
    ...(paths.length > 0 ? [`managementPolicies forbids updating ${paths.join(", ")}`] : []),
    ...(assessment?.tolerated ?? []),
  ];
  if (drift.length === 0) return { status: "True", reason: "ReconcileSuccess" };
  return { status: "False", reason: "Drifted", message: drift.join("; ") };
}

/** The status after a pass. `assessment` is undefined when the pass read nothing. */
export function statusOf(
  record: ResourceRecord,
  assessment: Assessment | undefined,
  outcome: Outcome,
  now: number,
): Status {
  const condition = (type: Condition["type"], { status, reason, message }: Verdict): Condition => {
    const before = record.status.conditions.find((other) => other.type === type);
    const lastTransitionTime = before?.status === status ? before.lastTransitionTime : formatTime(now);
    return { type, status, reason, message, lastTransitionTime, observedGeneration: record.generation };
  };
  const conditions = [
    condition("Ready", readiness(record, assessment)),
    condition("Synced", synchrony(record, assessment, outcome)),
  ];
  const attempts = Math.max(0, ...Object.values(record.failures).map((failure) => failure.attempts));
  const retry = outcome.type === "retry" ? { attempts, nextAttemptAt: formatTime(outcome.at) } : undefined;

  const observation = assessment?.observation;
  if (!assessment || !observation) return { ...record.status, conditions, retry };
  const present = observation.state === "present";
  return {
    conditions,
    atProvider: present && !assessment.unadopted ? observation.atProvider : undefined,
    drift: present && assessment.changes.length > 0 ? assessment.changes : undefined,
    notes: assessment.notes.length > 0 ? assessment.notes : undefined,
    retry,
  };
}
