import { HOUR, MINUTE, SECOND } from "../model/clock.ts";
import type { FailureClass, FailureDetails } from "../model/failure.ts";
import type { Random } from "../model/random.ts";
import type { StoredFailure } from "../model/record.ts";

const DELAYS: Readonly<Record<FailureClass, { readonly first: number; readonly longest: number }>> = {
  throttled: { first: SECOND, longest: 30 * SECOND },
  busy: { first: SECOND, longest: 15 * SECOND },
  passing: { first: SECOND, longest: 5 * MINUTE },
  quota: { first: HOUR, longest: HOUR },
  permanent: { first: HOUR, longest: HOUR },
};

/** How long a failure that should pass by itself is given to do so. */
export const PATIENCE = 3 * MINUTE;

export function nextFailure(
  previous: StoredFailure | undefined,
  details: FailureDetails,
  now: number,
  random: Random,
): StoredFailure {
  const attempts = (previous?.attempts ?? 0) + 1;
  const { first, longest } = DELAYS[details.class];
  // Jitter only ever adds, so a delay is also a guarantee.
  const delay = Math.min(longest, first * 2 ** (attempts - 1)) * (1 + random.fraction() / 2);
  return {
    class: details.class,
    message: details.message,
    remedy: details.remedy,
    attempts,
    since: previous?.class === details.class ? previous.since : now,
    at: now,
    // A time from the server's clock may already be past on ours.
    notBefore: Math.ceil(details.retryAt !== undefined && details.retryAt > now ? details.retryAt : now + delay),
  };
}

/** Throttling and a busy resource are the ordinary course of things, unless they go on and on. */
export function isRoutine(failure: StoredFailure): boolean {
  return (failure.class === "throttled" || failure.class === "busy") && failure.at - failure.since < PATIENCE;
}

/** A brief failure holds up the whole resource, which keeps steps in their planned order. A lasting one is set aside. */
export function isBrief(failure: StoredFailure): boolean {
  return isRoutine(failure) || failure.notBefore - failure.at <= 20 * SECOND;
}

/** The longer an operation has run, the less often it is polled. */
export function pollDelay(waited: number): number {
  return Math.ceil(Math.min(20 * SECOND, Math.max(SECOND / 2, waited / 2)));
}
