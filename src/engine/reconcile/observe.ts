import { detailsOf, type FailureDetails } from "../../model/failure.ts";
import type { Outcome } from "../../model/outcome.ts";
import type { ResourceRecord } from "../../model/record.ts";
import { missingSecrets, unknownInputs } from "../../model/resource.ts";
import type { Diff } from "../diff/diff.ts";
import { diffResource } from "../diff/resource.ts";
import { holdsEverything, OBSERVE, outcomeOfObstacles } from "../pacing/backoff.ts";
import type { Pass } from "./context.ts";
import { resourcePlanOf } from "./resource-plan.ts";
import { isReady } from "./status.ts";

export type Observed =
  /** Nothing was read, because a retry is not due yet or an input has no value. */
  | { readonly type: "skipped"; readonly outcome: Outcome }
  | { readonly type: "failure"; readonly failure: FailureDetails }
  | { readonly type: "diff"; readonly diff: Diff };

/** When evenkeel last created or changed one of the dependencies. It is read from the state, so it survives a kill. */
export function lastDependencyChange({ job, state, tracker }: Pass): number | undefined {
  const times = job.dependencies.flatMap((address) => {
    const { history = [], status } = state.get(address) ?? {};
    const write = history.findLast(({ error }) => error === undefined);
    // A create may end long after it was accepted, so becoming Ready counts too.
    const ready = status?.conditions.find((condition) => condition.type === "Ready" && condition.status === "True");
    return write ? [write.at, ready ? Date.parse(ready.lastTransitionTime) : 0] : (tracker.of(address).writtenAt ?? []);
  });
  return times.length > 0 ? times.reduce((a, b) => Math.max(a, b)) : undefined;
}

/** Reads the resource and compares it with its manifest. `plan` and `apply` both begin with this. */
export async function readDiff(pass: Pass, record: ResourceRecord): Promise<Diff> {
  const diff = await diffResource({ ...pass, record });
  pass.memory.live = diff.observation?.state === "present" ? diff.observation.live : undefined;
  pass.authorization.consent.onDiff?.(diff);
  pass.onObserved(diff, isReady(pass.job, record, diff));
  return diff;
}

function reasonToSkip({ runtime, tracker, values, job }: Pass, record: ResourceRecord): Outcome | undefined {
  const notDue = Object.entries(record.failures).flatMap(([id, failure]) =>
    failure.notBefore > runtime.clock.now() && (id === OBSERVE || holdsEverything(failure)) ? failure : [],
  );
  if (notDue.length > 0) return outcomeOfObstacles(notDue);
  if (job.refusal || record.policies.paused) return undefined;
  const missing = missingSecrets(job.resource).map((key) => ({ cause: `${key} is missing`, remedy: "Add it." }));
  if (missing.length > 0) return { type: "blocked", problems: missing };
  const unknown = unknownInputs(job.resource);
  if (unknown.length === 0) return undefined;
  const sources = unknown.map(({ from }) => from);
  const wait = tracker.untilSettled(sources, "to have the values that it needs");
  if (wait) return { type: "waiting", ...wait };
  if (unknown.some(({ awaitsRender }) => awaitsRender))
    return { type: "waiting", reason: "its composite resource to be rendered with the new values" };
  return { type: "blocked", problems: unknown.map((input) => values.lackOf(input, job.address)) };
}

/** The first part of a pass. It reads, and writes nothing to AWS or to the state. */
export async function observe(pass: Pass, record: ResourceRecord): Promise<Observed> {
  const { job, caller, authorization, memory } = pass;
  const outcome = reasonToSkip(pass, record);
  if (outcome) return { type: "skipped", outcome };
  let diff: Diff;
  try {
    diff = await readDiff(pass, record);
  } catch (error) {
    return { type: "failure", failure: detailsOf(error) };
  }
  authorization.consent.used?.noteDiff(diff);
  if (!memory.hasRead) {
    const plan = resourcePlanOf(pass, record, diff);
    pass.emit({ type: "planned", address: job.address, plan, leftBehind: diff.leftBehind });
  }
  memory.hasRead = true;
  // A rate limit on work in progress is held until the resource is Ready.
  if (diff.observation?.state !== "pending" && isReady(job, record, diff)) caller.finish();
  return { type: "diff", diff };
}
