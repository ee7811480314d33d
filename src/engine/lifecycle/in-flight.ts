import { SECOND } from "../../model/clock.ts";
import type { FailureDetails } from "../../model/failure.ts";
import { digestOf } from "../../model/json.ts";
import { wasSeen } from "../../model/lifecycle.ts";
import type { ExternalResource, SentStep, WriteEntry } from "../../model/record.ts";
import type { Change, Problem, Step } from "../../model/step.ts";
import { retryNow } from "../../model/wording.ts";
import type { Diff } from "../diff/diff.ts";

const UNSEEN_LIMIT = 3;
const HISTORY_LENGTH = 20;
/** Longer than the longest delay between two reads of a busy resource. */
const AFTER_BUSY = 30 * SECOND;

function keyOf(step: Step, change?: Change): string {
  return digestOf([step.id, change?.path, change?.to]);
}

/** One key for each change that a step makes. They stay the same from plan to plan until the change is made. */
function changeKeysOf(step: Step): string[] {
  return step.effect === "update" && step.changes.length > 0 ? step.changes.map((c) => keyOf(step, c)) : [keyOf(step)];
}

export function sentStepOf(step: Step, goal: string, accepted: boolean, now: number): SentStep {
  const { id, effect, summary, touches = [], exclusive } = step;
  const showBy = now + step.showsWithin;
  return { id, effect, summary, changes: changeKeysOf(step), touches, exclusive, goal, accepted, showBy };
}

/**
 * Follows up the last write. Until it shows, or its time to show has passed, it stays in the record and nothing
 * else is sent.
 */
export function followUp(external: ExternalResource, diff: Diff, goal: string, now: number): ExternalResource {
  const { sent } = external;
  if (!sent) return external;
  const { observation } = diff;
  if (observation?.state === "pending") {
    const lag = observation.stateUpdate?.showsWithin;
    return lag === undefined ? external : { ...external, sent: { ...sent, showBy: now + lag } };
  }
  if (sent.effect === "create" && wasSeen(external.lifecycle))
    return { ...external, sent: undefined, unseen: undefined };

  const planned = new Set(diff.steps.flatMap(changeKeysOf));
  const lingering = sent.changes.filter((key) => planned.has(key));
  // A plan for another goal says nothing about whether the write has shown.
  const unproven = lingering.length > 0 || sent.goal !== goal || sent.effect === "create";
  // An unanswered write may be what keeps the resource busy, and may have more to do once that ends.
  if (sent.effect === "update" && !sent.accepted && sent.goal !== goal && diff.waitingFor !== undefined)
    return { ...external, sent: { ...sent, showBy: Math.max(sent.showBy, now + AFTER_BUSY) } };
  if (unproven && now < sent.showBy) return external;
  if (lingering.length > 0 && diff.waitingFor !== undefined) return external;

  const unseen = { ...external.unseen };
  for (const key of sent.changes) {
    if (!lingering.includes(key)) delete unseen[key];
    else if (sent.accepted) unseen[key] = (unseen[key] ?? 0) + 1;
  }
  return { ...external, sent: undefined, unseen: Object.keys(unseen).length > 0 ? unseen : undefined };
}

/** Drops the counts of differences that have gone, so that one which comes back is tried afresh. */
export function dropSettledCounts(external: ExternalResource, diff: Diff): ExternalResource {
  if (!external.unseen || diff.waitingFor !== undefined) return external;
  const planned = new Set(diff.steps.flatMap(changeKeysOf));
  const counts = Object.entries(external.unseen).filter(([key]) => planned.has(key));
  return { ...external, unseen: counts.length > 0 ? Object.fromEntries(counts) : undefined };
}

/**
 * The stop on a difference that survives its writes. One write is enough where the kind knows that it succeeded and
 * was not undone. Such a difference does not hold up the step's other changes.
 */
export function ineffectiveWriteOf(step: Step, external: ExternalResource | undefined): Problem | undefined {
  const unseen = external?.unseen;
  if (!unseen) return undefined;
  const { call, changes, survivedWrite } = step;
  const survivors = changes.filter(
    (change) => survivedWrite?.paths.includes(change.path) && unseen[keyOf(step, change)],
  );
  if (survivedWrite && survivors.length === changes.length) {
    const cause = `${call} succeeded, yet ${survivedWrite.paths.join(", ")} did not change to the declared value`;
    return { cause, remedy: survivedWrite.remedy };
  }

  const excused = survivors.map((change) => keyOf(step, change));
  const isIneffective = (key: string): boolean => (unseen[key] ?? 0) >= UNSEEN_LIMIT && !excused.includes(key);
  if (!changeKeysOf(step).some(isIneffective)) return undefined;
  const stuck = changes.filter((change) => isIneffective(keyOf(step, change)));
  const paths = stuck.map((change) => change.path);
  const ifDefault = stuck.some(({ to }) => to === null) ? " If it is a default that AWS keeps, declare it." : "";
  return {
    cause: `${step.call} was accepted ${UNSEEN_LIMIT} times, yet ${paths.length > 0 ? `${paths.join(", ")} did not change` : `failed to ${step.summary}`}`,
    remedy: `Find out what ignores or undoes the write. Then change the spec, or ${retryNow("run again with --retry-now")}.${ifDefault}`,
  };
}

/** A repeated refusal replaces the last, or it would push every real write out of the history. */
export function withEntry(history: readonly WriteEntry[], entry: WriteEntry): WriteEntry[] {
  const last = history.at(-1);
  const isRepeat = entry.error !== undefined && last?.error === entry.error && last.summary === entry.summary;
  return [...history.slice(0, isRepeat ? -1 : undefined), entry].slice(-HISTORY_LENGTH);
}

/** Puts an error on the last write, which had seemed to work. */
export function withLateError(history: readonly WriteEntry[], failure: FailureDetails): readonly WriteEntry[] {
  const last = history.at(-1);
  if (!last || last.error !== undefined) return history;
  return withEntry(history.slice(0, -1), { ...last, error: failure.message, requestId: failure.requestId });
}
