import type { Api } from "../../model/api.ts";
import { detailsOf, type FailureDetails } from "../../model/failure.ts";
import type { StateUpdate } from "../../model/kind.ts";
import type { ExternalResource, ResourceRecord, WriteEntry } from "../../model/record.ts";
import type { Step } from "../../model/step.ts";
import { StoreError } from "../../model/store.ts";
import type { Job } from "../jobs.ts";
import { withStateUpdate } from "../lifecycle/external-resource.ts";
import { sentStepOf } from "../lifecycle/in-flight.ts";
import { isRoutine, nextFailure } from "../pacing/backoff.ts";
import type { RateLimitedCaller } from "../pacing/caller.ts";
import { lastDependencyChange } from "../propagation.ts";
import type { Runtime } from "../runtime.ts";
import { sideEffectsAfter } from "../side-effects.ts";
import type { StateCache } from "../state-cache.ts";

const HISTORY_LENGTH = 20;

/** Puts an error on the last write, which had seemed to work. */
export function withLateError(history: readonly WriteEntry[], { message, requestId }: FailureDetails): WriteEntry[] {
  const [before, last] = [history.at(-2), history.at(-1)];
  if (!last || last.error !== undefined) return [...history];
  const repeat = before?.error === message && before.summary === last.summary;
  return [...history.slice(0, repeat ? -2 : -1), { ...last, error: message, requestId }];
}

/** A repeated create that finds its name in use shows that reads still lag behind the first, so the wait begins again. */
function afterRefusal(
  external: ExternalResource | undefined,
  step: Step,
  failure: FailureDetails,
  now: number,
): ExternalResource | undefined {
  const isInUse = step.effect === "create" && failure.class === "busy" && external?.stage === "accepted";
  return isInUse ? { ...external, since: now } : external;
}

export interface Write {
  readonly runtime: Runtime;
  readonly ledger: StateCache;
  readonly caller: RateLimitedCaller;
  readonly api: Api;
  readonly job: Job;
  readonly record: ResourceRecord;
  /** The holding that the step acts on: for a create, the intent. */
  readonly external: ExternalResource;
  readonly goal: string;
  readonly step: Step;
  progress(text: string): void;
}

/** Records the intent, sends one step, and records the result. Returns its entry in the history. */
export async function write({
  runtime,
  ledger,
  caller,
  api,
  job,
  record,
  external,
  goal,
  step,
  progress,
}: Write): Promise<{ readonly entry: WriteEntry; readonly lookAgainAt?: number }> {
  const { clock, random } = runtime;
  let sending: ExternalResource = {
    ...external,
    privateState: step.privateState ?? external.privateState,
    owned: [...new Set([...external.owned, ...(step.claims ?? [])])].sort(),
    sideEffects: sideEffectsAfter(external, step, clock.now()),
    losses: external.losses + (step.loses === undefined ? 0 : 1),
    approvalSalt: step.loses === undefined ? external.approvalSalt : String(clock.now()),
    sent: sentStepOf(step, goal, false, clock.now()),
  };
  await ledger.save({ ...record, external: sending });

  let checkpointed = false;
  const checkpoint = (stateUpdate: StateUpdate): Promise<void> => {
    checkpointed = true;
    sending = withStateUpdate(sending, stateUpdate);
    return ledger.save({ ...record, external: sending });
  };
  const { spec, externalName, privateState, intentId } = sending;
  const { providerConfig } = record;
  const { [step.id]: earlierFailure, ...otherFailures } = record.failures;
  const { call, summary, changes } = step;
  let entry: WriteEntry = { at: clock.now(), call, summary, changes };
  let lookAgainAt: number | undefined;
  let result: Pick<ResourceRecord, "external" | "failures">;
  try {
    const context = {
      address: job.address,
      spec,
      providerConfig,
      externalName,
      privateState,
      intentId,
      caller: caller,
      checkpoint,
      progress,
    };
    const stateUpdate = await caller.write(api, job.kind.send(step, context));
    caller.spend(api, undefined);
    ({ lookAgainAt } = stateUpdate);
    const stage = step.effect === "create" ? "accepted" : sending.stage;
    const sent = sentStepOf(step, goal, true, clock.now());
    // An accepted create may still fail later, so its count of attempts stands until the resource shows.
    const stands = step.asynchronous || (step.effect === "create" && earlierFailure && !isRoutine(earlierFailure));
    const failures = stands ? record.failures : otherFailures;
    result = { external: withStateUpdate({ ...sending, stage, sent }, stateUpdate), failures };
  } catch (error) {
    if (error instanceof StoreError) throw error;
    const details = detailsOf(error);
    caller.spend(api, details);
    entry = { ...entry, error: details.message, requestId: details.requestId };
    // A refused write changed nothing, so it claims nothing either.
    const refused = checkpointed
      ? { ...sending, sent: undefined }
      : afterRefusal(record.external, step, details, clock.now());
    const changedAt = lastDependencyChange(job, ledger);
    const failure = nextFailure(earlierFailure, details, clock.now(), random, record.retryPolicy, changedAt);
    result = {
      external: details.outcomeUnknown ? { ...sending, sent: sentStepOf(step, goal, false, clock.now()) } : refused,
      failures: { ...otherFailures, [step.id]: failure },
    };
  }
  // Repeats of one refusal would otherwise push every real write out of the history.
  const last = record.history.at(-1);
  const repeat = entry.error !== undefined && last?.error === entry.error && last.summary === summary;
  const history = [...record.history.slice(0, repeat ? -1 : undefined), entry].slice(-HISTORY_LENGTH);
  await ledger.save({ ...record, ...result, history });
  return { entry, lookAgainAt };
}
