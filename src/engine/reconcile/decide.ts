import { NEVER, SECOND } from "../../model/clock.ts";
import { formatTime } from "../../model/duration.ts";
import type { FailureDetails } from "../../model/failure.ts";
import { CREATION_WINDOW } from "../../model/kind.ts";
import { wasSeen } from "../../model/lifecycle.ts";
import { describeProblems, type Outcome } from "../../model/outcome.ts";
import type { Random } from "../../model/random.ts";
import type { AppliedPlan, ExternalResource, ResourceRecord, StoredFailure } from "../../model/record.ts";
import { situations } from "../../model/situations.ts";
import type { Problem, Step } from "../../model/step.ts";
import { approvalDigestOf, type Consent, hasConsent, isDeletionAgreed, trackApproval } from "../diff/consent.ts";
import type { Diff } from "../diff/diff.ts";
import type { Wait } from "../graph/dependency-tracker.ts";
import type { Job } from "../graph/job.ts";
import { after } from "../lifecycle/external-resource.ts";
import { dropSettledCounts, followUp, ineffectiveWriteOf, withLateError } from "../lifecycle/in-flight.ts";
import { nextFailure, OBSERVE, outcomeOfObstacles, pollDelay } from "../pacing/backoff.ts";
import { withFieldsInUse } from "../sensitive/sensitivity.ts";
import type { Pass, PassMemory } from "./context.ts";
import type { Observed } from "./observe.ts";

/** Writes of one step, each seen to work, before we conclude that something undoes it as fast as we can send it. */
const REPEAT_LIMIT = 10;

const SECOND_READ = 5 * SECOND;

export interface DecisionInput extends Pick<Pass, "job" | "authorization"> {
  readonly record: ResourceRecord;
  readonly observed: Observed;
  readonly memory: Readonly<PassMemory>;
  /** For a deposed instance, the record of what replaces it. */
  readonly successor?: ResourceRecord;
  readonly dependencyChangedAt?: number;
  /** The answer to an `ask`. */
  readonly isAgreed?: boolean;
  readonly now: number;
  readonly random: Random;
  obstacleTo(step: Step): Wait | Problem | undefined;
}

/** Store the record, and end the pass. */
interface End {
  readonly type: "end";
  readonly outcome: Outcome;
  /** Its waits for other resources, or for itself while it is busy. */
  readonly waits?: readonly Wait[];
  readonly waiting?: PassMemory["waiting"];
  /** A write that was accepted, and has failed since. */
  readonly lateFailure?: { readonly stepId: string; readonly isThrottled: boolean };
}

export type Action =
  | End
  /** Store nothing, and read again later. */
  | { readonly type: "reread"; readonly outcome: Outcome }
  /** Ask for consent to lose data, and decide again. */
  | { readonly type: "ask" }
  | { readonly type: "removeRecord" }
  /** Move the resource to a record of its own, so that its successor can be created first. */
  | { readonly type: "depose"; readonly external: ExternalResource }
  | {
      readonly type: "write";
      readonly step: Step;
      readonly external: ExternalResource;
      /** What the record notes of a reviewed plan, unless the write is refused. */
      readonly appliedPlan?: AppliedPlan;
    };

export interface Decision {
  readonly record: ResourceRecord;
  readonly action: Action;
  /** Undefined when nothing was read. */
  readonly diff?: Diff;
}

export function goalOf(job: Job, record: ResourceRecord): string {
  return job.resource ? record.specDigest : "removal";
}

export function withFailure(
  { now, random, dependencyChangedAt }: Pick<DecisionInput, "now" | "random" | "dependencyChangedAt">,
  record: ResourceRecord,
  id: string,
  details: FailureDetails,
): Decision & { readonly action: End } {
  const failure = nextFailure(record.failures[id], details, now, random, record.retryPolicy, dependencyChangedAt);
  const outcome = outcomeOfObstacles([failure]);
  return { record: { ...record, failures: { ...record.failures, [id]: failure } }, action: { type: "end", outcome } };
}

/** The second part of a pass: the next record and one action. It does no I/O, and changes nothing. */
export function decide(input: DecisionInput): Decision {
  const { observed } = input;
  if (observed.type === "skipped") return { record: input.record, action: { type: "end", outcome: observed.outcome } };
  if (observed.type === "failure") return withFailure(input, input.record, OBSERVE, observed.failure);
  const { diff } = observed;
  const failure = diff.observation?.state === "present" ? undefined : diff.observation?.failure;
  if (failure && diff.external) return afterLateFailure(input, diff, diff.external, failure);
  const record = updatedRecord(input, diff);
  return { diff, record, action: chooseAction(input, record, diff) };
}

function afterLateFailure(input: DecisionInput, diff: Diff, held: ExternalResource, details: FailureDetails): Decision {
  const stepId = held.sent?.id ?? diff.steps[0]?.id ?? OBSERVE;
  // What the kind has learnt from the failure is kept for its next create.
  const privateState = diff.observation?.state === "absent" ? diff.observation.stateUpdate?.privateState : undefined;
  const ended = { ...held, sent: undefined };
  const isRefusal = details.class === "permanent" || details.transientFor !== undefined;
  const keepsIntent = details.outcomeUnknown || privateState !== undefined;
  const intent = keepsIntent ? after({ ...ended, privateState }, { type: "nothingCreated" }) : undefined;
  const external =
    diff.observation?.state === "absent" ? intent : isRefusal ? after(ended, { type: "requestRefused" }) : ended;
  const history = withLateError(input.record.history, details);
  const { record, action } = withFailure(input, { ...input.record, external, history }, stepId, details);
  return { diff, record, action: { ...action, lateFailure: { stepId, isThrottled: details.class === "throttled" } } };
}

/** The record with all that the read has shown. */
function updatedRecord({ job, record, authorization, now }: DecisionInput, diff: Diff): ResourceRecord {
  const planned = new Set(diff.steps.map((step) => step.id));
  const pending = diff.observation?.state === "pending";
  // Until it is clear what exists there is no plan, and a step that has failed may come back.
  const isUnplanned = pending || (!diff.observation && diff.waitingFor !== undefined && planned.size === 0);
  const failures = Object.fromEntries(
    Object.entries(record.failures).filter(([id]) => planned.has(id) || (isUnplanned && id !== OBSERVE)),
  );
  let { external } = diff;
  if (external && diff.observation && !diff.unadopted) {
    external = followUp(external, diff, goalOf(job, record), now);
    external = dropSettledCounts(external, diff);
    // While a request is pending there is no plan, so nothing shows which of the approved losses are still to come.
    if (!pending) external = trackApproval(external, diff, authorization.consent);
    // While a write is in flight, a read that does not show its fields is no reason to stop managing them.
    if (external.sent && !pending) external = { ...external, owned: record.external?.owned ?? external.owned };
  }
  return withFieldsInUse({ ...record, external, failures }, diff);
}

const blockedBy = (...problems: Problem[]): End => ({ type: "end", outcome: { type: "blocked", problems } });

function chooseAction(input: DecisionInput, record: ResourceRecord, diff: Diff): Action {
  const { job, authorization, memory, now } = input;
  if (diff.unadopted) return blockedBy(diff.unadopted);

  const isAgreed = isDeletionAgreed(record, input.successor) || input.isAgreed;
  const consent = isAgreed ? { ...authorization.consent, blanket: true } : authorization.consent;
  const lacksConsent =
    diff.problems.length === 0 && diff.steps.some((step) => !hasConsent(step, record.external, consent));
  if (lacksConsent && consent.ask && isAgreed === undefined) return { type: "ask" };

  const busy = waitWhileBusy(input, record, diff);
  if (busy) return busy;

  const next = nextStep(input, record, diff, consent);
  if ("outcome" in next) {
    if (next.outcome.type !== "settled") return next;
    if (job.resource) return { type: "end", outcome: { type: "settled", lookAgainAt: lookAgainAtOf(diff) } };
    if (memory.isConfirming || !isRecentCreateMissing(input.record.external, diff, now))
      return { type: "removeRecord" };
    const reason = "a second read, since its create is recent";
    return { type: "reread", outcome: { type: "waiting", until: now + SECOND_READ, reason } };
  }

  if ((memory.accepted?.get(next.id) ?? 0) >= REPEAT_LIMIT) {
    const cause = `the step "${next.summary}" has worked ${REPEAT_LIMIT} times in a row, and been undone each time`;
    return blockedBy({ cause, remedy: "Find what else manages it." });
  }
  if (diff.successorFirst && record.external) return { type: "depose", external: record.external };
  return { type: "write", step: next, external: targetOf(next, record, diff) };
}

/** The first step that nothing stands in the way of, or else the outcome that explains why there is none. */
function nextStep(input: DecisionInput, record: ResourceRecord, diff: Diff, consent: Consent): Step | End {
  const { steps, action } = diff;
  const problems = [...diff.problems];
  const unconsented = steps.filter((step) => !hasConsent(step, record.external, consent));
  if (unconsented.length > 0) problems.push(consentProblem(input.job, diff, unconsented, consent));
  // The steps that clear the way for a deletion make no sense without it.
  const allOrNothing = action !== "update" && steps.some((step) => step.effect === "delete");
  if (allOrNothing && problems.length > 0) return blockedBy(...problems);

  const failures: StoredFailure[] = [];
  const waits: Wait[] = [];
  const planned = new Set(steps.map((step) => step.id));
  for (const step of steps) {
    if (unconsented.includes(step) || step.after?.some((id) => planned.has(id))) continue;
    const obstacle = ineffectiveWriteOf(step, record.external) ?? input.obstacleTo(step);
    const failure = quotaOf(step, input.now) ?? record.failures[step.id];
    if (obstacle && "on" in obstacle) waits.push(obstacle);
    else if (obstacle) problems.push(obstacle);
    else if (failure && failure.notBefore > input.now) failures.push(failure);
    else return step;
  }
  const lasting = [...new Map(problems.map((problem) => [problem.cause, problem])).values()];
  const outcome = outcomeOfObstacles(failures, lasting);
  const [wait] = waits;
  if (!wait) return { type: "end", outcome };
  const besides = "problems" in outcome ? `. Besides: ${describeProblems(outcome.problems)}` : "";
  const waiting: Outcome = { type: "waiting", on: waits.flatMap(({ on }) => on), reason: wait.reason + besides };
  return { type: "end", outcome: waiting, waits };
}

/** A removal has no manifest to annotate, and `--allow-destroy` cannot name one that `--prune` has not asked for. */
function applyRemedy({ address, resource, successor }: Job, digest: string): string {
  const flag = `Pass --approve ${address}=${digest}`;
  const annotate = `set the annotation evenkeel.dev/approve: "${digest}"`;
  if (resource) return `${flag} or --allow-destroy ${address}, or ${annotate}.`;
  return successor === undefined ? `${flag}.` : `${flag}, or ${annotate} on ${successor}.`;
}

function consentProblem(job: Job, diff: Diff, steps: readonly Step[], consent: Consent): Problem {
  const digest = approvalDigestOf(diff) ?? "";
  const again = (step: Step): string => (consent.used?.has(step) ? " a second time in this run" : "");
  const lacking = situations().lacksConsent();
  return {
    cause: `${lacking} to ${steps.map((step) => `${step.summary}${again(step)} (loses ${step.loses})`).join(", and to ")}`,
    remedy: consent.remedy?.(digest) ?? applyRemedy(job, digest),
    approvalDigest: digest,
  };
}

function quotaOf(step: Step, now: number): StoredFailure | undefined {
  if (!step.notBefore || step.notBefore.at <= now) return undefined;
  const { at: notBefore, reason } = step.notBefore;
  const message = `cannot ${step.summary} before ${formatTime(notBefore)}: ${reason}`;
  return { class: "quota", message, attempts: 0, since: now, at: now, ownDueAt: notBefore, notBefore };
}

/** Nothing is sent to a busy resource, or before the last write has shown. */
function waitWhileBusy({ memory, now }: DecisionInput, record: ResourceRecord, diff: Diff): Action | undefined {
  const sent = diff.observation && record.external?.sent;
  const reason = diff.waitingFor ?? (sent && `the last write to show (${sent.summary})`);
  if (reason === undefined) return undefined;
  const waiting = memory.waiting?.reason === reason ? memory.waiting : { reason, since: now };
  const poll = Math.min(now + pollDelay(now - waiting.since), sent && sent.showBy > now ? sent.showBy : NEVER);
  const named = lookAgainAtOf(diff) ?? NEVER;
  const until = named === NEVER ? poll : named;
  return { type: "end", outcome: { type: "waiting", until, reason }, waiting };
}

function lookAgainAtOf({ observation }: Diff): number | undefined {
  return observation && observation.state !== "absent" ? observation.stateUpdate?.lookAgainAt : undefined;
}

/** The time for a create to show is measured by a clock that may have jumped, so one read is not enough to drop its record. */
function isRecentCreateMissing(external: ExternalResource | undefined, { observation }: Diff, now: number): boolean {
  if (observation?.state !== "absent" || observation.certain || external?.sent?.effect === "delete") return false;
  return external !== undefined && !wasSeen(external.lifecycle) && now < external.since + CREATION_WINDOW;
}

/** The external resource that a step acts on: for a create, the intent. */
function targetOf(step: Step, record: ResourceRecord, diff: Diff): ExternalResource {
  // The count of creates that never showed goes on from one intent to the next.
  const intent = diff.intent && { ...diff.intent, unseen: record.external?.unseen };
  // A step that clears the way for a first create has nothing but its intent to be recorded in.
  const external =
    step.effect === "create" ? intent : (record.external ?? (intent && after(intent, { type: "nothingCreated" })));
  if (!external) throw new Error(`${record.address}: step ${step.id} was planned for a resource that no record holds`);
  return external;
}
