import { formatTime } from "../../model/duration.ts";
import { describeProblems, type Outcome } from "../../model/outcome.ts";
import type { ResourceRecord, StoredFailure } from "../../model/record.ts";
import type { Problem, Step } from "../../model/step.ts";
import { approvalDigestOf, type Consent, hasConsent } from "../diff/consent.ts";
import type { Diff } from "../diff/diff.ts";
import type { Wait } from "../graph/dependency-tracker.ts";
import { futilityOf } from "../lifecycle/in-flight.ts";
import { isRoutine } from "../pacing/backoff.ts";

function consentProblem(record: ResourceRecord, diff: Diff, steps: readonly Step[], consent: Consent): Problem {
  const digest = approvalDigestOf(diff) ?? "";
  const again = (step: Step): string => (consent.used?.has(step) ? " a second time in this run" : "");
  return {
    cause: `consent is needed to ${steps.map((step) => `${step.summary}${again(step)} (loses ${step.loses})`).join(", and to ")}`,
    remedy:
      consent.remedy?.(digest) ??
      `Pass --allow-destroy ${record.address}, or set the annotation evenkeel.dev/approve: "${digest}".`,
    approvalDigest: digest,
  };
}

function quotaOf(step: Step, now: number): StoredFailure | undefined {
  if (!step.notBefore || step.notBefore.at <= now) return undefined;
  const { at: notBefore, reason } = step.notBefore;
  const message = `cannot ${step.summary} before ${formatTime(notBefore)}: ${reason}`;
  return { class: "quota", message, attempts: 0, since: now, at: now, ownDueAt: notBefore, notBefore };
}

/** The outcome of a resource that can do nothing until a failure's time comes, or a person acts. */
export function outcomeOfObstacles(failures: readonly StoredFailure[], lasting: readonly Problem[]): Outcome {
  const [soonest] = failures.toSorted((a, b) => a.notBefore - b.notBefore);
  if (!soonest) return lasting.length > 0 ? { type: "blocked", problems: lasting } : { type: "settled" };
  if (isRoutine(soonest))
    return { type: "waiting", until: soonest.notBefore, reason: `another try (${soonest.message})` };
  const problems = [...failures.map(({ message, remedy }) => ({ cause: message, remedy })), ...lasting];
  const { notBefore: at, since, byUser } = soonest;
  return { type: "retry", at, class: soonest.class, since, byUser, problems };
}

/** The first step that nothing stands in the way of, or else the outcome that explains why there is none. */
export function nextStep(
  record: ResourceRecord,
  diff: Diff,
  consent: Consent,
  now: number,
  obstacleTo: (step: Step) => Wait | Problem | undefined,
): { readonly step: Step } | { readonly outcome: Outcome; readonly waits?: readonly Wait[] } {
  const { steps, action } = diff;
  const problems = [...diff.problems];
  const unconsented = steps.filter((step) => !hasConsent(step, record.external, consent));
  if (unconsented.length > 0) problems.push(consentProblem(record, diff, unconsented, consent));
  // The steps that clear the way for a deletion make no sense without it.
  const allOrNothing = action !== "update" && steps.some((step) => step.effect === "delete");
  if (allOrNothing && problems.length > 0) return { outcome: { type: "blocked", problems } };

  const failures: StoredFailure[] = [];
  const waits: Wait[] = [];
  const planned = new Set(steps.map((step) => step.id));
  for (const step of steps) {
    if (unconsented.includes(step) || step.after?.some((id) => planned.has(id))) continue;
    const obstacle = futilityOf(step, record.external) ?? obstacleTo(step);
    const failure = quotaOf(step, now) ?? record.failures[step.id];
    if (obstacle && "on" in obstacle) waits.push(obstacle);
    else if (obstacle) problems.push(obstacle);
    else if (failure && failure.notBefore > now) failures.push(failure);
    else return { step };
  }
  const lasting = [...new Map(problems.map((problem) => [problem.cause, problem])).values()];
  const outcome = outcomeOfObstacles(failures, lasting);
  const [wait] = waits;
  if (!wait) return { outcome };
  const besides = "problems" in outcome ? `. Besides: ${describeProblems(outcome.problems)}` : "";
  return { outcome: { type: "waiting", on: waits.flatMap(({ on }) => on), reason: wait.reason + besides }, waits };
}
