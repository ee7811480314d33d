import type { Aws } from "../../aws/aws.ts";
import { errorOf } from "../../engine/graph/locator.ts";
import { isRoutine } from "../../engine/pacing/backoff.ts";
import type { Runtime } from "../../engine/runtime.ts";
import { callerIn, withBackoff } from "../../engine/standalone-reads.ts";
import {
  type Filter,
  ImportContext,
  type ImportMessage,
  type ImportSource,
  sortedBy,
} from "../../kinds/shared/import/context.ts";
import type { ImportedResource } from "../../kinds/shared/import/manifests.ts";
import type { Caller } from "../../model/api.ts";
import { Failure } from "../../model/failure.ts";
import type { Location } from "../../model/location.ts";

type Pacing = Pick<Runtime, "rateLimiters" | "clock" | "random" | "signal" | "parallel">;

export interface ImportResult {
  readonly location: Location;
  readonly resources: readonly ImportedResource[];
  readonly warnings: readonly ImportMessage[];
  readonly failures: readonly ImportMessage[];
}

const TRANSIENT_ATTEMPTS = 4;

/** Waits out throttling for as long as a run would, and retries a transient error a few times. */
function withRetries<T>(pacing: Pacing, attempt: () => Promise<T>): Promise<T> {
  return withBackoff(pacing, attempt, (failure) =>
    failure.class === "throttled"
      ? isRoutine(failure)
      : failure.class === "transient" && failure.attempts - (failure.throttles ?? 0) < TRANSIENT_ATTEMPTS,
  );
}

function callerAt(pacing: Pacing, location: Location): Caller {
  const { signal } = pacing;
  const caller = callerIn(pacing, location);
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
    throw errorOf(error.details);
  }
}
