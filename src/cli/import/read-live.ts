import type { Aws } from "../../aws/aws.ts";
import { scopeOf } from "../../engine/graph/claims.ts";
import { isRoutine, nextFailure } from "../../engine/pacing/backoff.ts";
import { RateLimitedCaller } from "../../engine/pacing/caller.ts";
import type { Runtime } from "../../engine/runtime.ts";
import type { Sketch } from "../../kinds/shared/import/manifests.ts";
import { type Filter, type Remark, type Source, Survey, sortedBy } from "../../kinds/shared/import/survey.ts";
import type { Caller } from "../../model/api.ts";
import { detailsOf, Failure } from "../../model/failure.ts";
import type { Location } from "../../model/location.ts";
import type { StoredFailure } from "../../model/record.ts";
import { UserError } from "../../model/user-error.ts";

type Pacing = Pick<Runtime, "rateLimiters" | "clock" | "random" | "signal" | "parallel">;

export interface Findings {
  readonly location: Location;
  readonly sketches: readonly Sketch[];
  readonly warnings: readonly Remark[];
  readonly failures: readonly Remark[];
}

const TRANSIENT_ATTEMPTS = 4;

/** Sits out throttling for as long as a run would, and gives a passing error a few tries. */
async function patiently<T>({ clock, random, signal }: Pacing, attempt: () => Promise<T>): Promise<T> {
  let failure: StoredFailure | undefined;
  for (;;) {
    try {
      return await attempt();
    } catch (error) {
      failure = nextFailure(failure, detailsOf(error), clock.now(), random);
      const mayPass =
        failure.class === "throttled"
          ? isRoutine(failure)
          : failure.class === "transient" && failure.attempts - (failure.throttles ?? 0) < TRANSIENT_ATTEMPTS;
      if (!mayPass || signal.aborted) throw error;
      await clock.sleep(failure.notBefore - failure.at, signal);
    }
  }
}

function callerAt(pacing: Pacing, location: Location): Caller {
  const { rateLimiters, signal } = pacing;
  const caller = new RateLimitedCaller({ rateLimiters, signal, scope: scopeOf(location), idle: (waiting) => waiting });
  // Each resource is new work, so that others' failures never cost it its own tries.
  caller.priority = { urgent: true, healthy: true };
  return { signal, idle: (work) => work, read: (api, send) => patiently(pacing, () => caller.read(api, send)) };
}

/** Reads a source under the budgets. Only a failure to list it at all is thrown. */
export async function readLive(
  pacing: Pacing,
  aws: Aws,
  source: Source,
  { region, filter }: { readonly region: string; readonly filter: Filter },
): Promise<Findings> {
  try {
    const location = await patiently(pacing, () => source.locate(aws, region));
    const survey = new Survey({ aws, region, filter, caller: callerAt(pacing, location), parallel: pacing.parallel });
    const sketches = await source.read(survey);
    pacing.signal.throwIfAborted();
    const inOrder = (remarks: readonly Remark[]): Remark[] => sortedBy(remarks, ({ subject }) => subject);
    return { location, sketches, warnings: inOrder(survey.warnings), failures: inOrder(survey.failures) };
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    throw new UserError([error.message, error.details.remedy].filter(Boolean).join("\n"));
  }
}
