// Reads that a front door makes outside any pass. They keep to the engine's rate limits and backoff.

import { detailsOf } from "../model/failure.ts";
import type { Location } from "../model/location.ts";
import type { StoredFailure } from "../model/record.ts";
import { scopeOf } from "./graph/claims.ts";
import { nextFailure } from "./pacing/backoff.ts";
import { RateLimitedCaller } from "./pacing/caller.ts";
import type { Runtime } from "./runtime.ts";

/** It holds no worker, and so has none to free while it waits. */
export function callerIn(
  { rateLimiters, signal }: Pick<Runtime, "rateLimiters" | "signal">,
  location: Location,
): RateLimitedCaller {
  return new RateLimitedCaller({ rateLimiters, signal, scope: scopeOf(location), idle: (waiting) => waiting });
}

/** Throws the last error once `mayRetry` refuses it, or the run is stopped. */
export async function withBackoff<T>(
  { clock, random, signal }: Pick<Runtime, "clock" | "random" | "signal">,
  attempt: () => Promise<T>,
  mayRetry: (failure: StoredFailure) => boolean,
): Promise<T> {
  let failure: StoredFailure | undefined;
  for (;;) {
    try {
      return await attempt();
    } catch (error) {
      failure = nextFailure(failure, detailsOf(error), clock.now(), random);
      if (signal.aborted || !mayRetry(failure)) throw error;
      await clock.sleep(failure.notBefore - failure.at, signal);
    }
  }
}
