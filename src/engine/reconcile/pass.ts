import type { Address } from "../../model/address.ts";
import { NEVER, SECOND } from "../../model/clock.ts";
import { detailsOf, type FailureDetails } from "../../model/failure.ts";
import { CREATION_WINDOW, type Observation, type ObservedResource } from "../../model/kind.ts";
import type { Outcome } from "../../model/outcome.ts";
import type { ExternalResource, ResourceRecord } from "../../model/record.ts";
import type { Step } from "../../model/step.ts";
import type { RunEvent } from "../events.ts";
import type { Peers } from "../graph/dependency-tracker.ts";
import { isDeletionAgreed, retiredRecordOf } from "../graph/deposed.ts";
import { unknownInputs, type Values } from "../graph/values.ts";
import type { Job } from "../jobs.ts";
import { dropSettledCounts, followUp } from "../lifecycle/in-flight.ts";
import { holdsEverything, nextFailure, OBSERVE, pollDelay } from "../pacing/backoff.ts";
import type { RateLimitedCaller } from "../pacing/caller.ts";
import { lastDependencyChange } from "../propagation.ts";
import type { Runtime } from "../runtime.ts";
import type { StateCache } from "../state-cache.ts";
import { assess } from "./assess.ts";
import { type Consent, hasConsent, trackApproval } from "./consent.ts";
import type { Diff } from "./diff.ts";
import { gate, outcomeOfObstacles } from "./gate.ts";
import { resourcePlanOf } from "./resource-plan.ts";
import { isReady, statusOf } from "./status.ts";
import { withLateError, write } from "./write.ts";

/** Writes of one step, each seen to work, before we conclude that something undoes it as fast as we can send it. */
const REPEAT_LIMIT = 10;

/** A write is not sent on the strength of an older read than this, unless that has just been repeated. */
const STALE_READ = 5 * SECOND;

const SECOND_READ = 5 * SECOND;

/** What one run remembers about one resource between passes. Losing it costs only a read. */
interface Scratch {
  earlier?: unknown;
  /** Whether it has been found to need a write. */
  hasWork?: boolean;
  /** Whether it has just been read again, after a long wait for its budget. */
  reread?: boolean;
  waiting?: { readonly reason: string; readonly since: number };
  announced?: boolean;
  /** Whether a second read has been asked for, to confirm that a recent create made nothing. */
  isConfirming?: boolean;
  /** The peers' tick when this pass began. */
  lookedAt: number;
  accepted?: Map<string, number>;
}

export interface Pass {
  readonly runtime: Runtime;
  readonly ledger: StateCache;
  readonly peers: Peers;
  readonly caller: RateLimitedCaller;
  readonly job: Job;
  readonly adopt: boolean;
  readonly readOnly: boolean;
  /** The paths of the changes that the user was shown, where its first write may make no others. */
  readonly shown?: ReadonlySet<string>;
  readonly consent: Consent;
  /** An observation made a moment ago, to use in place of the first read. */
  readonly observed?: Observation;
  readonly scratch: Scratch;
  readonly values: Values;
  emit(event: RunEvent): void;
  /** Apart from the events, since these may be secret. */
  onConnection?(address: Address, found: Pick<ObservedResource, "atProvider" | "connection">): void;
  /** Says that what others may take from this resource has changed. */
  onNewValues(): void;
  /** Adds the removal of an old incarnation to the run. */
  onRetired(address: Address): void;
}

/**
 * Observes, plans, and sends at most one step. Returns undefined when it should run again at once: after a write,
 * or when the run was stopped in the middle of a read.
 */
export async function runPass(pass: Pass, stored: ResourceRecord): Promise<Outcome | undefined> {
  const { runtime, ledger, peers, job, adopt, scratch } = pass;
  scratch.lookedAt = peers.now();
  const failures = Object.entries(stored.failures).filter(([, failure]) => failure.notBefore > runtime.clock.now());
  const holdUps = failures
    .filter(([id, failure]) => id === OBSERVE || holdsEverything(failure))
    .map(([, failure]) => failure);
  if (holdUps.length > 0) return conclude(pass, stored, undefined, outcomeOfObstacles(holdUps, []));

  const unknown = job.refusal || stored.policies.paused ? [] : unknownInputs(job.resource);
  if (unknown.length > 0) {
    const wait = peers.sourceWait(unknown.map(({ from }) => from));
    const problems = unknown.map((input) => pass.values.lackOf(input));
    return conclude(pass, stored, undefined, wait ? { type: "waiting", ...wait } : { type: "blocked", problems });
  }

  let diff: Diff;
  const { earlier } = scratch;
  const observed = scratch.announced ? undefined : pass.observed;
  try {
    const parentComing = peers.isParentComing(job);
    diff = await assess({
      runtime,
      stackId: ledger.stackId,
      job: peers.withForeignKept(job),
      values: pass.values,
      caller: pass.caller,
      record: stored,
      recordOf: (address) => ledger.get(address),
      adopt,
      parentComing,
      parentDisowned: peers.isParentDisowned(job),
      earlier,
      observed,
    });
  } catch (error) {
    if (runtime.signal.aborted) return undefined;
    return fail(pass, stored, undefined, OBSERVE, detailsOf(error));
  }
  scratch.earlier = diff.observation?.state === "present" ? diff.observation.live : undefined;
  if (job.resource && pass.values.learn(job.address, diff)) pass.onNewValues();
  peers.noteAssessment(job, diff, isReady(job, stored, diff));
  pass.consent.used?.noteAssessment(diff);
  if (!scratch.announced) {
    scratch.announced = true;
    pass.emit({
      type: "planned",
      address: job.address,
      plan: resourcePlanOf(job, stored, diff, runtime.clock.now()),
    });
  }
  const { observation, external } = diff;
  if (observation?.state !== "pending" && isReady(job, stored, diff)) pass.caller.finish();
  if (job.resource && observation?.state === "present" && !diff.unadopted)
    pass.onConnection?.(job.address, observation);
  const failure = observation?.state === "present" ? undefined : observation?.failure;
  if (failure && external) return failLate(pass, stored, diff, external, failure);
  return act(pass, absorb(pass, stored, diff), diff, runtime.clock.now());
}

function fail(
  pass: Pass,
  record: ResourceRecord,
  diff: Diff | undefined,
  id: string,
  details: FailureDetails,
): Promise<Outcome> {
  const { clock, random } = pass.runtime;
  const changedAt = lastDependencyChange(pass.job, pass.ledger);
  const failure = nextFailure(record.failures[id], details, clock.now(), random, record.retryPolicy, changedAt);
  return conclude(
    pass,
    { ...record, failures: { ...record.failures, [id]: failure } },
    diff,
    outcomeOfObstacles([failure], []),
  );
}

/** For a write that was accepted, and has failed since. */
function failLate(
  pass: Pass,
  record: ResourceRecord,
  diff: Diff,
  held: ExternalResource,
  details: FailureDetails,
): Promise<Outcome> {
  const id = held.sent?.id ?? diff.steps[0]?.id ?? OBSERVE;
  pass.caller.finish();
  if (details.class === "throttled") pass.caller.noteLateThrottling();
  pass.scratch.accepted?.delete(id);
  // What the kind has learnt from the failure is kept for its next create.
  const privateState = diff.observation?.state === "absent" ? diff.observation.stateUpdate?.privateState : undefined;
  const intent = { ...held, stage: "intended", privateState, sent: undefined, creating: undefined } as const;
  const isRefusal = details.class === "permanent" || details.transientFor !== undefined;
  const halfBuilt = held.halfBuilt || (held.stage !== "seen" && isRefusal) || undefined;
  const nothingMade = details.outcomeUnknown || privateState !== undefined ? intent : undefined;
  const external = diff.observation?.state === "absent" ? nothingMade : { ...held, sent: undefined, halfBuilt };
  const history = withLateError(record.history, details);
  return fail(pass, { ...record, external, history }, diff, id, details);
}

function lookAgainAtOf({ observation }: Diff): number | undefined {
  return observation && observation.state !== "absent" ? observation.stateUpdate?.lookAgainAt : undefined;
}

function goalOf({ job }: Pass, record: ResourceRecord): string {
  return job.resource ? record.specDigest : "removal";
}

/** The record with all that the assessment has shown. */
function absorb(pass: Pass, record: ResourceRecord, diff: Diff): ResourceRecord {
  const planned = new Set(diff.steps.map((step) => step.id));
  const pending = diff.observation?.state === "pending";
  const failures = Object.fromEntries(
    Object.entries(record.failures).filter(([id]) => planned.has(id) || (pending && id !== OBSERVE)),
  );
  let { external } = diff;
  if (external && diff.observation && !diff.unadopted) {
    external = followUp(external, diff, goalOf(pass, record), pass.runtime.clock.now());
    external = trackApproval(dropSettledCounts(external, diff), diff, pass.consent);
    // While a write is on its way, a read that does not show its fields is no reason to let go of them.
    if (external.sent && !pending) external = { ...external, owned: record.external?.owned ?? external.owned };
  }
  return { ...record, external, failures };
}

async function act(pass: Pass, record: ResourceRecord, diff: Diff, readAt: number): Promise<Outcome | undefined> {
  const { runtime, job, scratch } = pass;
  const agreed = job.successor !== undefined && isDeletionAgreed(record, pass.ledger.get(job.successor));
  const lacksConsent =
    !agreed &&
    !diff.unadopted &&
    diff.problems.length === 0 &&
    diff.steps.some((step) => !hasConsent(step, record.external, pass.consent));
  const consent =
    agreed || (lacksConsent && (await pass.consent.ask?.())) ? { ...pass.consent, blanket: true } : pass.consent;
  const now = runtime.clock.now();
  if (diff.unadopted) return conclude(pass, record, diff, { type: "blocked", problems: [diff.unadopted] });

  const sent = diff.observation && record.external?.sent;
  const reason = diff.waitingFor ?? (sent && `the last write to show (${sent.summary})`);
  if (reason !== undefined) {
    if (scratch.waiting?.reason !== reason) scratch.waiting = { reason, since: now };
    const poll = now + pollDelay(now - scratch.waiting.since);
    const named = lookAgainAtOf(diff);
    const until =
      named !== undefined && named !== NEVER ? named : sent && sent.showBy > now ? Math.min(poll, sent.showBy) : poll;
    return conclude(pass, record, diff, { type: "waiting", until, reason });
  }

  const verdict = gate(record, diff, consent, now, (step) => pass.peers.obstacleTo(job, step, scratch.lookedAt));
  if ("outcome" in verdict) {
    if (job.resource && verdict.outcome.type === "settled")
      return conclude(pass, record, diff, { type: "settled", lookAgainAt: lookAgainAtOf(diff) });
    if (job.resource || verdict.outcome.type !== "settled") return conclude(pass, record, diff, verdict.outcome);
    if (!scratch.isConfirming && isRecentCreateMissing(pass.ledger.get(job.address)?.external, diff, now)) {
      scratch.isConfirming = true;
      return { type: "waiting", until: now + SECOND_READ, reason: "a second read, since its create is recent" };
    }
    const note = record.external && (await job.kind.exportState?.(job.address, record.external.privateState));
    await pass.ledger.remove(job.address);
    return { type: "settled", note };
  }
  const unshown = pass.shown && !scratch.hasWork && diff.changes.some(({ path }) => !pass.shown?.has(path));
  if (pass.readOnly || unshown) {
    const problems = [{ cause: "it needs a write that the plan did not show", remedy: "Run the command again." }];
    return conclude(pass, record, diff, { type: "blocked", problems });
  }
  if ((scratch.accepted?.get(verdict.step.id) ?? 0) >= REPEAT_LIMIT) {
    const cause = `the step "${verdict.step.summary}" has worked ${REPEAT_LIMIT} times in a row, and been undone each time`;
    return conclude(pass, record, diff, {
      type: "blocked",
      problems: [{ cause, remedy: "Find what else manages it." }],
    });
  }
  if (diff.successorFirst && record.external) {
    for (const step of diff.steps) pass.consent.used?.noteSent(step);
    return retire(pass, record, record.external);
  }
  return send(pass, record, diff, verdict.step, readAt);
}

/** The time for a create to show is measured by a clock that may have jumped, so one read is not enough to drop its record. */
function isRecentCreateMissing(external: ExternalResource | undefined, { observation }: Diff, now: number): boolean {
  if (observation?.state !== "absent" || observation.certain || external?.sent?.effect === "delete") return false;
  return external !== undefined && external.stage !== "seen" && now < external.since + CREATION_WINDOW;
}

/** Frees the record for a successor. The old one's record is written first, so a kill in between loses nothing. */
async function retire(pass: Pass, record: ResourceRecord, external: ExternalResource): Promise<undefined> {
  const retired = retiredRecordOf(record, external);
  await pass.ledger.save(retired);
  await pass.ledger.save({ ...record, external: undefined });
  pass.scratch.hasWork = true;
  pass.onRetired(retired.address);
  return undefined;
}

async function send(
  pass: Pass,
  absorbed: ResourceRecord,
  diff: Diff,
  step: Step,
  readAt: number,
): Promise<Outcome | undefined> {
  const { runtime, ledger, caller, job, scratch, emit } = pass;
  const { address } = job;
  // The count of creates that never showed goes on from one intent to the next.
  const intent = diff.intent && { ...diff.intent, unseen: absorbed.external?.unseen };
  // A step that clears the way for a first create has nothing but its intent to be recorded in.
  const external =
    step.effect === "create" ? intent : (absorbed.external ?? (intent && { ...intent, creating: undefined }));
  if (!external) throw new Error(`${address}: step ${step.id} was planned for a resource that nothing holds`);

  pass.peers.noteWrite(job, step);
  scratch.hasWork = true;
  // Drift that a poll has found is changed work.
  caller.priority = { ...caller.priority, urgent: caller.priority.healthy };
  const working: Outcome = { type: "waiting", reason: `${step.call} to ${step.summary}` };
  const record = { ...absorbed, status: statusOf(absorbed, diff, working, runtime.clock.now()) };
  const progress = (text: string): void => emit({ type: "progress", address, text });
  const api = job.kind.apiOf(step, external.spec);
  await caller.reserve(api, "slow", () => {
    progress(`waiting for its turn to call ${step.call}`);
    return ledger.save(record);
  });
  scratch.reread = !scratch.reread && runtime.clock.now() - readAt > STALE_READ;
  if (scratch.reread) return ledger.save(record).then(() => undefined);
  await caller.reserve(api, "quick");
  if (runtime.signal.aborted) return undefined;
  try {
    caller.checkService(api);
  } catch (error) {
    return fail(pass, absorbed, diff, step.id, detailsOf(error));
  }

  const { entry, lookAgainAt } = await write({
    runtime,
    ledger,
    caller,
    api,
    job,
    record,
    external,
    goal: goalOf(pass, record),
    step,
    progress,
  });
  scratch.waiting = undefined;
  pass.consent.used?.noteSent(step);
  if (entry.error === undefined) {
    scratch.accepted ??= new Map();
    scratch.accepted.set(step.id, (scratch.accepted.get(step.id) ?? 0) + 1);
  } else {
    // A refusal often means that what we read was out of date.
    scratch.earlier = undefined;
  }
  emit({ type: "wrote", address, write: entry, effect: step.effect });
  const pauses = lookAgainAt !== undefined && lookAgainAt !== NEVER && lookAgainAt > runtime.clock.now();
  return pauses
    ? { type: "waiting", until: lookAgainAt, reason: `the last write to show (${step.summary})` }
    : undefined;
}

async function conclude(
  { runtime, ledger }: Pass,
  record: ResourceRecord,
  diff: Diff | undefined,
  outcome: Outcome,
): Promise<Outcome> {
  await ledger.save({ ...record, status: statusOf(record, diff, outcome, runtime.clock.now()) });
  return outcome;
}
