import type { Api } from "../../model/api.ts";
import { NEVER, SECOND } from "../../model/clock.ts";
import { detailsOf, type FailureDetails } from "../../model/failure.ts";
import type { StateUpdate } from "../../model/kind.ts";
import { isAcceptedUnseen } from "../../model/lifecycle.ts";
import type { Outcome } from "../../model/outcome.ts";
import type { ExternalResource, ResourceRecord, WriteEntry } from "../../model/record.ts";
import type { Step } from "../../model/step.ts";
import { StoreError } from "../../model/store.ts";
import { withoutSpentGuard } from "../lifecycle/deletion-guard.ts";
import { after, deposedRecordOf, withStateUpdate } from "../lifecycle/external-resource.ts";
import { sentStepOf, withEntry } from "../lifecycle/in-flight.ts";
import { isRoutine } from "../pacing/backoff.ts";
import type { Pass } from "./context.ts";
import { type Decision, goalOf, withFailure } from "./decide.ts";
import { lastDependencyChange } from "./observe.ts";
import { statusOf } from "./status.ts";

/** A write is not sent on the strength of an older read than this, unless that has just been repeated. */
const STALE_READ = 5 * SECOND;

/** After a write to the store that took longer, it is checked again that the step is still wanted. */
const SLOW_STORE = SECOND;

const MOST_SIDE_EFFECTS = 50;

type Write = Decision & { readonly action: { readonly type: "write" } };

/** The third part of a pass, and the only one that writes. */
export async function execute(pass: Pass, decision: Decision, readAt: number): Promise<Outcome | undefined> {
  const { runtime, state, tracker, job, caller, authorization, memory } = pass;
  const { record, action, diff } = decision;
  switch (action.type) {
    case "ask":
      throw new Error(`${job.address}: consent was asked for twice`);
    case "reread":
      memory.isConfirming = true;
      return action.outcome;
    case "removeRecord": {
      const note = record.external && (await job.kind.exportState?.(job.address, record.external.privateState));
      await state.remove(job.address);
      return { type: "settled", note };
    }
    case "depose": {
      memory.hasWork = true;
      for (const step of diff?.steps ?? []) authorization.consent.used?.noteSent(step);
      const deposed = deposedRecordOf(record, action.external);
      // In this order, so that a kill in between loses nothing.
      await state.save(deposed);
      await state.save({ ...record, external: undefined });
      pass.onDeposed(deposed.address);
      return undefined;
    }
    case "write":
      memory.hasWork = true;
      return writeInTurn(pass, { ...decision, action }, readAt);
    case "end": {
      const { outcome, waits, waiting, lateFailure } = action;
      if (waiting) memory.waiting = waiting;
      if (lateFailure) {
        caller.finish();
        if (lateFailure.isThrottled) caller.noteLateThrottling();
        memory.accepted?.delete(lateFailure.stepId);
      }
      const awaitedRemovals = waits?.flatMap(({ on, isForRoom }) => (isForRoom ? on : []));
      if (awaitedRemovals?.length) tracker.update(job.address, { awaitedRemovals });
      await state.save(withoutSpentGuard({ ...record, status: statusOf(record, diff, outcome, runtime.clock.now()) }));
      return outcome;
    }
  }
}

function failed(pass: Pass, record: ResourceRecord, step: Step, details: FailureDetails): Decision {
  const { clock, random } = pass.runtime;
  const context = { now: clock.now(), random, dependencyChangedAt: lastDependencyChange(pass) };
  return withFailure(context, record, step.id, details);
}

/** Since the pass began, its manifest may have changed, or one that names the same resource may have come. */
function isOvertaken({ runtime, job }: Pass): boolean {
  return runtime.signal.aborted || job.hasFault();
}

/** Waits for the rate limits, and then writes, unless the read has grown too old meanwhile. */
async function writeInTurn(pass: Pass, decision: Write, readAt: number): Promise<Outcome | undefined> {
  const { runtime, state, tracker, job, caller, memory } = pass;
  const { address } = job;
  const { clock } = runtime;
  const { step, external } = decision.action;
  tracker.lock(address, job.location, step.exclusive);
  tracker.update(address, { phase: "working" });
  // Drift that a poll has found is changed work.
  caller.priority = { ...caller.priority, urgent: caller.priority.healthy };
  const working: Outcome = { type: "waiting", reason: `${step.call} to ${step.summary}` };
  const record = { ...decision.record, status: statusOf(decision.record, decision.diff, working, clock.now()) };
  const api = job.kind.apiOf(step, external.spec);
  await caller.reserve(api, "slow", () => {
    pass.emit({ type: "progress", address, text: `waiting for its turn to call ${step.call}` });
    return state.save(record);
  });
  memory.reread = !memory.reread && clock.now() - readAt > STALE_READ;
  if (memory.reread) return state.save(record).then(() => undefined);
  await caller.reserve(api, "quick");
  if (isOvertaken(pass)) return undefined;
  try {
    caller.checkService(api);
  } catch (error) {
    return execute(pass, { ...decision, ...failed(pass, decision.record, step, detailsOf(error)) }, readAt);
  }

  const { entry, lookAgainAt = NEVER } = await write(pass, { ...decision, record }, api);
  if (!entry) return undefined;
  memory.waiting = undefined;
  pass.authorization.consent.used?.noteSent(step);
  // A refusal often means that what we read was out of date.
  if (entry.error !== undefined) memory.live = undefined;
  else memory.accepted = (memory.accepted ?? new Map()).set(step.id, (memory.accepted?.get(step.id) ?? 0) + 1);
  pass.emit({ type: "wrote", address, write: entry, effect: step.effect });
  if (lookAgainAt === NEVER || lookAgainAt <= clock.now()) return undefined;
  return { type: "waiting", until: lookAgainAt, reason: `the last write to show (${step.summary})` };
}

/** Stores the intent, sends one step, and stores the result. There is no entry if the step was not sent after all. */
async function write(
  pass: Pass,
  { record: unsent, action: { step, external, appliedPlan } }: Write,
  api: Api,
): Promise<{ readonly entry?: WriteEntry; readonly lookAgainAt?: number }> {
  const { state, job, caller } = pass;
  const { clock } = pass.runtime;
  const record = appliedPlan ? { ...unsent, appliedPlan } : unsent;
  const { address, providerConfig } = record;
  const goal = goalOf(job, record);
  let sending: ExternalResource = {
    ...external,
    privateState: step.privateState ?? external.privateState,
    owned: [...new Set([...external.owned, ...(step.claims ?? [])])].sort(),
    sideEffects: step.sideEffect
      ? [...(external.sideEffects ?? []), { at: clock.now(), what: step.sideEffect }].slice(-MOST_SIDE_EFFECTS)
      : external.sideEffects,
    losses: external.losses + (step.loses === undefined ? 0 : 1),
    approvalSalt: step.loses === undefined ? external.approvalSalt : String(clock.now()),
    sent: sentStepOf(step, goal, false, clock.now()),
  };
  const storingAt = clock.now();
  await state.save({ ...record, external: sending });
  if (clock.now() - storingAt > SLOW_STORE && isOvertaken(pass)) return state.save(unsent).then(() => ({}));

  let checkpointed = false;
  const checkpoint = (stateUpdate: StateUpdate): Promise<void> => {
    // While nothing has been accepted, a refusal leaves nothing to remember.
    checkpointed = stateUpdate.accepted !== false;
    sending = withStateUpdate(sending, stateUpdate);
    return state.save({ ...record, external: sending });
  };
  const progress = (text: string): void => pass.emit({ type: "progress", address, text });
  const { spec, externalName, privateState, intentId } = sending;
  const { [step.id]: earlierFailure, ...otherFailures } = record.failures;
  let entry: WriteEntry = { at: clock.now(), call: step.call, summary: step.summary, changes: step.changes };
  let lookAgainAt: number | undefined;
  let result: ResourceRecord;
  try {
    const target = { address, spec, providerConfig, externalName, privateState, intentId };
    const stateUpdate = await caller.write(api, job.kind.send(step, { ...target, caller, checkpoint, progress }));
    caller.endWrite(api, undefined);
    ({ lookAgainAt } = stateUpdate);
    const accepted = step.effect === "create" ? after(sending, { type: "createAccepted" }) : sending;
    const sent = sentStepOf(step, goal, true, clock.now());
    // An accepted create may still fail later, so its count of attempts stands until the resource shows.
    const stands = step.asynchronous || (step.effect === "create" && earlierFailure && !isRoutine(earlierFailure));
    result = {
      ...record,
      external: withStateUpdate({ ...accepted, sent }, stateUpdate),
      failures: stands ? record.failures : otherFailures,
    };
  } catch (error) {
    if (error instanceof StoreError) throw error;
    const details = detailsOf(error);
    caller.endWrite(api, details);
    entry = { ...entry, error: details.message, requestId: details.requestId };
    // A refused write changed nothing, so it claims nothing either.
    let refused = checkpointed ? { ...sending, sent: undefined } : record.external;
    // A repeated create that finds its name in use shows that reads still lag behind the first, so the wait begins again.
    const isInUse = step.effect === "create" && details.class === "busy" && !checkpointed;
    if (isInUse && refused && isAcceptedUnseen(refused.lifecycle)) refused = { ...refused, since: clock.now() };
    const unknown = { ...sending, sent: sentStepOf(step, goal, false, clock.now()) };
    const before = details.outcomeUnknown || checkpointed ? record : unsent;
    result = { ...failed(pass, before, step, details).record, external: details.outcomeUnknown ? unknown : refused };
  }
  await state.save({ ...result, history: withEntry(record.history, entry) });
  return { entry, lookAgainAt };
}
