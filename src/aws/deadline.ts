import { type Clock, SECOND } from "../model/clock.ts";
import { formatDuration } from "../model/duration.ts";

/** Once the run is stopping, a call gets this much longer, which is enough for a write to be answered. */
const GRACE_PERIOD = 5 * SECOND;

export interface Deadline {
  readonly clock: Pick<Clock, "setTimer">;
  /** In milliseconds. */
  readonly timeout: number;
  /** Aborts when the run is asked to stop. */
  readonly stop?: AbortSignal;
  /** How long the work may go on after `stop` aborts. */
  readonly gracePeriod?: number;
}

/** The SDK retries a `TimeoutError`, and never an `AbortError`. */
export class DeadlineExceeded extends Error {
  constructor(timeout: number, stopping: boolean) {
    super(stopping ? "the run was stopped" : `timed out after ${formatDuration(timeout)}`);
    this.name = stopping ? "AbortError" : "TimeoutError";
  }
}

/** Rejects when the time is up, whether or not the work obeys the signal that tells it to free what it holds. */
export function withDeadline<T>(
  { clock, timeout, stop, gracePeriod = GRACE_PERIOD }: Deadline,
  work: (expired: AbortSignal) => Promise<T>,
): Promise<T> {
  const expired = new AbortController();
  return new Promise((resolve, reject) => {
    const cancels: (() => void)[] = [];
    const end = (): void => {
      stop?.removeEventListener("abort", onStop);
      for (const cancel of cancels) cancel();
    };
    const expire = (): void => {
      reject(new DeadlineExceeded(timeout, stop?.aborted ?? false));
      end();
      expired.abort("expired");
    };
    const onStop = (): void => void cancels.push(clock.setTimer(gracePeriod, expire));
    work(expired.signal).finally(end).then(resolve, reject);
    cancels.push(clock.setTimer(timeout, expire));
    if (stop?.aborted) onStop();
    else stop?.addEventListener("abort", onStop);
  });
}
