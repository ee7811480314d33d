import { HOUR, MINUTE, NEVER, SECOND } from "../../model/clock.ts";
import { type BackoffRange, exponentialBackoff } from "../../model/exponential-backoff.ts";
import { type FailureClass, type FailureDetails, PROPAGATION_TIME } from "../../model/failure.ts";
import type { Outcome } from "../../model/outcome.ts";
import type { Random } from "../../model/random.ts";
import type { StoredFailure } from "../../model/record.ts";
import type { RetryPolicy } from "../../model/resource.ts";
import type { Problem } from "../../model/step.ts";

const DELAYS: Readonly<Record<FailureClass, BackoffRange>> = {
  throttled: { first: SECOND, longest: 30 * SECOND },
  busy: { first: SECOND, longest: 15 * SECOND },
  transient: { first: SECOND, longest: 5 * MINUTE },
  quota: { first: HOUR, longest: HOUR },
  permanent: { first: HOUR, longest: HOUR },
};

/** A new role is seldom usable sooner. */
const PROPAGATION_DELAYS = { first: 4 * SECOND, longest: MINUTE };

/** The key under which a failed read is kept among the failed steps. */
export const OBSERVE = "observe";

/** How long a throttled, busy or transient failure is retried before it counts as an error. */
export const PATIENCE = 3 * MINUTE;
/** This many attempts are never an error, however long they waited in a queue. */
const ROUTINE_ATTEMPTS = 5;

const isBrief = (kind: FailureClass | undefined): boolean =>
  kind === "throttled" || kind === "busy" || kind === "transient";

/** Whether the failure is no sign of a problem in the resource's own spec. */
export function isBlameless({ class: kind, heldBack }: StoredFailure): boolean {
  return kind === "throttled" || kind === "busy" || heldBack === true;
}

/** Until when a failure counts as transient. Undefined where its class does not depend on time. */
function deadlineOf(
  previous: StoredFailure | undefined,
  { class: kind, code, message, remedy, retryAt, transientFor, isFinal }: FailureDetails,
  now: number,
  dependencyChangedAt: number | undefined,
): number | undefined {
  const afterDependency = dependencyChangedAt === undefined ? undefined : dependencyChangedAt + PROPAGATION_TIME;
  // Only a service's own refusal has a code.
  if (transientFor === undefined)
    return kind === "permanent" && code !== undefined && retryAt === undefined && !isFinal
      ? afterDependency
      : undefined;
  // One cause may have several messages, and a message may name what differs from one try to the next.
  const repeats = previous && (previous.message === message || (remedy !== undefined && previous.remedy === remedy));
  const own = !repeats ? now + transientFor : previous.class === "permanent" ? now : previous.since + transientFor;
  return Math.max(own, afterDependency ?? own);
}

function classAt(now: number, deadline: number | undefined, given: FailureClass): FailureClass {
  if (deadline === undefined) return given;
  return now >= deadline ? "permanent" : given === "permanent" ? "transient" : given;
}

export function nextFailure(
  previous: StoredFailure | undefined,
  given: FailureDetails,
  now: number,
  random: Random,
  retryPolicy: RetryPolicy = {},
  dependencyChangedAt?: number,
): StoredFailure {
  const deadline = deadlineOf(previous, given, now, dependencyChangedAt);
  const details = { ...given, class: classAt(now, deadline, given.class) };
  // Brief classes that alternate count as one streak, or it would never reach a limit.
  const continues =
    previous && (previous.class === details.class || (isBrief(previous.class) && isBrief(details.class)));
  const earlier = continues || !isBrief(previous?.class) ? previous : undefined;
  const attempts = (earlier?.attempts ?? 0) + 1;
  const throttles = (earlier?.throttles ?? 0) + (details.class === "throttled" ? 1 : 0);
  // Throttling is not the resource's fault, so it does not lengthen the delay of a real failure.
  const doublings = (details.class === "throttled" ? throttles : attempts - throttles) - 1;
  const isPropagation = deadline !== undefined && details.class === "transient";
  const range = isPropagation ? PROPAGATION_DELAYS : DELAYS[details.class];
  // Jitter only ever adds, so no attempt comes before its nominal delay.
  const backoff = exponentialBackoff(range, doublings) * (1 + random.fraction() / 4);
  // The last try is at the deadline, so that `apply` ends with the permanent error.
  const delay = isPropagation ? Math.min(backoff, Math.max(SECOND, deadline - now)) : backoff;
  // A time from the server's clock may already be past on ours.
  const named = details.retryAt !== undefined && details.retryAt > now ? details.retryAt : undefined;
  const ownDueAt = Math.ceil(named ?? now + delay);
  const { message, remedy, holdsAll } = details;
  const binding = named !== undefined || details.class === "quota";
  const failure: StoredFailure = {
    class: details.class,
    message,
    remedy,
    attempts,
    throttles: throttles || undefined,
    heldBack: (details.heldBack && (!previous || isBlameless(previous))) || undefined,
    needsLogin: details.needsLogin,
    since: continues ? previous.since : now,
    at: now,
    ownDueAt,
    binding,
    holdsAll,
    notBefore: ownDueAt,
  };
  return withUserDelay(failure, retryPolicy);
}

/** Applies the user's retry policy to the time of the next attempt. */
export function withUserDelay(failure: StoredFailure, { retryAfter, baseDelay, maxDelay }: RetryPolicy): StoredFailure {
  const { at, ownDueAt, binding } = failure;
  const capped = binding || maxDelay === undefined ? ownDueAt : Math.min(ownDueAt, at + maxDelay);
  if (baseDelay !== undefined && !failure.heldBack && !isRoutine(failure)) {
    const range = { first: baseDelay, longest: maxDelay ?? Math.max(baseDelay, HOUR) };
    const delay = exponentialBackoff(range, failure.attempts - 1);
    // A short base delay only shapes the backoff. A long one also binds later runs.
    return { ...failure, notBefore: Math.max(capped, at + delay), byUser: baseDelay >= MINUTE || undefined };
  }
  if (retryAfter === undefined || failure.heldBack || isRoutine(failure))
    return { ...failure, notBefore: capped, byUser: undefined };
  const floor = retryAfter === "never" ? NEVER : at + retryAfter;
  // The hour for a permanent error is only a default, which the user's own interval replaces.
  return {
    ...failure,
    notBefore: failure.class === "permanent" && !binding ? floor : Math.max(floor, capped),
    byUser: true,
  };
}

/** Throttling and a busy resource are normal, unless they last. */
export function isRoutine({ class: kind, attempts, at, since }: StoredFailure): boolean {
  return (kind === "throttled" || kind === "busy") && (attempts <= ROUTINE_ATTEMPTS || at - since < PATIENCE);
}

/**
 * Whether the whole resource waits for the next attempt, and not only the failed step. Brief failures do, to keep steps
 * in their planned order. So does a delay from the user's retry policy.
 */
export function holdsEverything(failure: StoredFailure): boolean {
  return (
    failure.byUser === true ||
    failure.holdsAll === true ||
    isRoutine(failure) ||
    failure.notBefore - failure.at <= 20 * SECOND
  );
}

/** The longer an operation has run, the less often it is polled. */
export function pollDelay(waited: number): number {
  return Math.ceil(Math.min(20 * SECOND, Math.max(SECOND / 2, waited / 2)));
}

/** The outcome of a resource that can do nothing until a failure's time comes, or a person acts. */
export function outcomeOfObstacles(failures: readonly StoredFailure[], lasting: readonly Problem[] = []): Outcome {
  const [soonest] = failures.toSorted((a, b) => a.notBefore - b.notBefore);
  if (!soonest) return lasting.length > 0 ? { type: "blocked", problems: lasting } : { type: "settled" };
  if (isRoutine(soonest))
    return { type: "waiting", until: soonest.notBefore, reason: `another try (${soonest.message})` };
  const problems = [...failures.map(({ message, remedy }) => ({ cause: message, remedy })), ...lasting];
  const { notBefore: at, since, byUser } = soonest;
  return { type: "retry", at, class: soonest.class, since, byUser, problems };
}
