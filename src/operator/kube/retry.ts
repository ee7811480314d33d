import { type Clock, MINUTE, SECOND } from "../../model/clock.ts";
import { exponentialBackoff } from "../../model/exponential-backoff.ts";
import { KubeError } from "./client.ts";

const FIRST_DELAY = SECOND / 4;
/** When the whole API server is away, the Lease is lost sooner. This is for one request that keeps failing. */
const RETRY_FOR = MINUTE;

/** Doubles with each failure in a row, and is spread so that many clients do not come back together. */
export function retryDelay(failures: number, longest = 8 * SECOND): number {
  return exponentialBackoff({ first: FIRST_DELAY, longest }, failures) * (1 + Math.random() / 2);
}

/** Repeats a request for a while if its failure is transient. It is told whether an earlier try may have taken effect. */
export async function persist<T>(
  clock: Clock,
  signal: AbortSignal,
  attempt: (isRepeat: boolean) => Promise<T>,
): Promise<T> {
  const until = clock.now() + RETRY_FOR;
  for (let failures = 0; ; failures++) {
    try {
      return await attempt(failures > 0);
    } catch (error) {
      if (!(error instanceof KubeError) || !error.isTransient || signal.aborted || clock.now() > until) throw error;
      await clock.sleep(retryDelay(failures, 2 * SECOND), signal);
    }
  }
}
