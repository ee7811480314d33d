import { MINUTE, SECOND, systemClock } from "../../model/clock.ts";
import { KubeError } from "./client.ts";

const FIRST_DELAY = SECOND / 4;
/** When the whole API server is away, the Lease is lost sooner. This is for one request that keeps failing. */
const PATIENCE = MINUTE;

/** Doubles with each failure in a row, and is spread so that many clients do not come back together. */
export function retryDelay(failures: number, longest = 8 * SECOND): number {
  return Math.min(longest, FIRST_DELAY * 2 ** failures) * (1 + Math.random() / 2);
}

/** Repeats a request for a while if its failure may pass. It is told whether an earlier try may have taken effect. */
export async function persist<T>(signal: AbortSignal, attempt: (isRepeat: boolean) => Promise<T>): Promise<T> {
  const until = Date.now() + PATIENCE;
  for (let failures = 0; ; failures++) {
    try {
      return await attempt(failures > 0);
    } catch (error) {
      if (!(error instanceof KubeError) || !error.isTransient || signal.aborted || Date.now() > until) throw error;
      await systemClock.sleep(retryDelay(failures, 2 * SECOND), signal);
    }
  }
}
