import { NEVER, SECOND } from "../../model/clock.ts";
import type { FailureDetails } from "../../model/failure.ts";
import { CREATION_WINDOW } from "../../model/kind.ts";
import { wasSeen } from "../../model/lifecycle.ts";
import type { Outcome } from "../../model/outcome.ts";
import type { Random } from "../../model/random.ts";
import type { ExternalResource, ResourceRecord } from "../../model/record.ts";
import type { Problem, Step } from "../../model/step.ts";
import { hasConsent, isDeletionAgreed, trackApproval } from "../diff/consent.ts";
import type { Diff } from "../diff/diff.ts";
import type { Wait } from "../graph/dependency-tracker.ts";
import type { Job } from "../graph/job.ts";
import { after } from "../lifecycle/external-resource.ts";
import { dropSettledCounts, followUp, withLateError } from "../lifecycle/in-flight.ts";
import { nextFailure, OBSERVE, pollDelay } from "../pacing/backoff.ts";
import type { Pass, PassMemory } from "./context.ts";
import { nextStep, outcomeOfObstacles } from "./next-step.ts";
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

export type Action =
  /** Store the record, and end the pass. */
  | { readonly type: "end"; readonly outcome: Outcome; readonly waits?: readonly Wait[] }
  /** The same, while the resource is busy. */
  | { readonly type: "poll"; readonly outcome: Outcome; readonly waiting: PassMemory["waiting"] }
  /** The same, for a write that was accepted and has failed since. */
  | { readonly type: "lateFailure"; readonly outcome: Outcome; readonly stepId: string; readonly isThrottled: boolean }
  /** Store nothing, and read again later. */
  | { readonly type: "reread"; readonly outcome: Outcome }
  /** Ask for consent to lose data, and decide again. */
  | { readonly type: "ask" }
  | { readonly type: "removeRecord" }
  /** Move the resource to a record of its own, so that its successor can be created first. */
  | { readonly type: "depose"; readonly external: ExternalResource }
  | { readonly type: "write"; readonly step: Step; readonly external: ExternalResource };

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
): Decision & { readonly action: { readonly outcome: Outcome } } {
  const failure = nextFailure(record.failures[id], details, now, random, record.retryPolicy, dependencyChangedAt);
  const outcome = outcomeOfObstacles([failure], []);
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
  const isThrottled = details.class === "throttled";
  return { diff, record, action: { type: "lateFailure", outcome: action.outcome, stepId, isThrottled } };
}

/** The record with all that the read has shown. */
function updatedRecord({ job, record, authorization, now }: DecisionInput, diff: Diff): ResourceRecord {
  const planned = new Set(diff.steps.map((step) => step.id));
  const pending = diff.observation?.state === "pending";
  const failures = Object.fromEntries(
    Object.entries(record.failures).filter(([id]) => planned.has(id) || (pending && id !== OBSERVE)),
  );
  let { external } = diff;
  if (external && diff.observation && !diff.unadopted) {
    external = followUp(external, diff, goalOf(job, record), now);
    external = trackApproval(dropSettledCounts(external, diff), diff, authorization.consent);
    // While a write is in flight, a read that does not show its fields is no reason to stop managing them.
    if (external.sent && !pending) external = { ...external, owned: record.external?.owned ?? external.owned };
  }
  return { ...record, external, failures };
}

const blockedBy = (problem: Problem): Action => ({ type: "end", outcome: { type: "blocked", problems: [problem] } });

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

  const next = nextStep(record, diff, consent, now, input.obstacleTo);
  if ("outcome" in next) {
    if (next.outcome.type !== "settled") return { type: "end", ...next };
    if (job.resource) return { type: "end", outcome: { type: "settled", lookAgainAt: lookAgainAtOf(diff) } };
    if (memory.isConfirming || !isRecentCreateMissing(input.record.external, diff, now))
      return { type: "removeRecord" };
    const reason = "a second read, since its create is recent";
    return { type: "reread", outcome: { type: "waiting", until: now + SECOND_READ, reason } };
  }

  const { step } = next;
  const { shown, readOnly } = authorization;
  if (readOnly || (shown && !memory.hasWork && diff.changes.some(({ path }) => !shown.has(path))))
    return blockedBy({ cause: "it needs a write that the plan did not show", remedy: "Run the command again." });
  if ((memory.accepted?.get(step.id) ?? 0) >= REPEAT_LIMIT) {
    const cause = `the step "${step.summary}" has worked ${REPEAT_LIMIT} times in a row, and been undone each time`;
    return blockedBy({ cause, remedy: "Find what else manages it." });
  }
  if (diff.successorFirst && record.external) return { type: "depose", external: record.external };
  return { type: "write", step, external: targetOf(step, record, diff) };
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
  return { type: "poll", outcome: { type: "waiting", until, reason }, waiting };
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
