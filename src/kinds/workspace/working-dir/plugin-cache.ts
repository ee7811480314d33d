import pLimit from "p-limit";
import { type Clock, SECOND } from "../../../model/clock.ts";

/** Two runs of `init` at once can corrupt the plugin cache. */
const lock = pLimit(1);
const LOCK_TIMEOUT = 15 * SECOND;

/** Runs `init` with the plugin cache locked. If the lock is not free in time, runs it without the cache instead. */
export function withPluginCache<T>(clock: Clock, init: (usesCache: boolean) => Promise<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    let timedOut = false;
    const cancelTimeout = clock.setTimer(LOCK_TIMEOUT, () => {
      timedOut = true;
      init(false).then(resolve, reject);
    });
    void lock(async () => {
      cancelTimeout();
      if (!timedOut) await init(true).then(resolve, reject);
    });
  });
}
