import type { Aws } from "../../aws/aws.ts";
import { scopeOf } from "../../engine/graph/claims.ts";
import { isRoutine, nextFailure } from "../../engine/pacing/backoff.ts";
import { RateLimitedCaller } from "../../engine/pacing/caller.ts";
import type { Runtime } from "../../engine/runtime.ts";
import {
  type Filter,
  ImportContext,
  type ImportMessage,
  type ImportSource,
  sortedBy,
} from "../../kinds/shared/import/context.ts";
import type { ImportedResource } from "../../kinds/shared/import/manifests.ts";
import type { Caller } from "../../model/api.ts";
import { detailsOf, Failure } from "../../model/failure.ts";
import type { Location } from "../../model/location.ts";
import type { StoredFailure } from "../../model/record.ts";
import { UserError } from "../../model/user-error.ts";

type Pacing = Pick<Runtime, "rateLimiters" | "clock" | "random" | "signal" | "parallel">;

export interface ImportResult {
  readonly location: Location;
  readonly resources: readonly ImportedResource[];
  readonly warnings: readonly ImportMessage[];
  readonly failures: readonly ImportMessage[];
}

const TRANSIENT_ATTEMPTS = 4;

/** Waits out throttling for as long as a run would, and retries a transient error a few times. */
async function withRetries<T>({ clock, random, signal }: Pacing, attempt: () => Promise<T>): Promise<T> {
  let failure: StoredFailure | undefined;
  for (;;) {
    try {
      return await attempt();
    } catch (error) {
      failure = nextFailure(failure, detailsOf(error), clock.now(), random);
      const mayRetry =
        failure.class === "throttled"
          ? isRoutine(failure)
          : failure.class === "transient" && failure.attempts - (failure.throttles ?? 0) < TRANSIENT_ATTEMPTS;
      if (!mayRetry || signal.aborted) throw error;
      await clock.sleep(failure.notBefore - failure.at, signal);
    }
  }
}

function callerAt(pacing: Pacing, location: Location): Caller {
  const { rateLimiters, signal } = pacing;
  const caller = new RateLimitedCaller({ rateLimiters, signal, scope: scopeOf(location), idle: (waiting) => waiting });
  // Every read counts as new work, so that the failures of other reads do not delay it.
  caller.priority = { urgent: true, healthy: true };
  return { signal, idle: (work) => work, read: (api, send) => withRetries(pacing, () => caller.read(api, send)) };
}

/** Reads a source under the rate limits. Only a failure to list it at all is thrown. */
export async function readLive(
  pacing: Pacing,
  aws: Aws,
  source: ImportSource,
  { region, filter }: { readonly region: string; readonly filter: Filter },
): Promise<ImportResult> {
  try {
    const location = await withRetries(pacing, () => source.locate(aws, region));
    const context = new ImportContext({
      aws,
      region,
      filter,
      caller: callerAt(pacing, location),
      parallel: pacing.parallel,
    });
    const resources = await source.read(context);
    pacing.signal.throwIfAborted();
    const inOrder = (messages: readonly ImportMessage[]): ImportMessage[] =>
      sortedBy(messages, ({ subject }) => subject);
    return { location, resources, warnings: inOrder(context.warnings), failures: inOrder(context.failures) };
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    throw new UserError([error.message, error.details.remedy].filter(Boolean).join("\n"));
  }
}
