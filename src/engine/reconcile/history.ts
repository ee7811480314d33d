import type { FailureDetails } from "../../model/failure.ts";
import type { WriteEntry } from "../../model/record.ts";

const HISTORY_LENGTH = 20;

/** A repeated refusal replaces the last, or it would push every real write out of the history. */
export function withEntry(history: readonly WriteEntry[], entry: WriteEntry): WriteEntry[] {
  const last = history.at(-1);
  const isRepeat = entry.error !== undefined && last?.error === entry.error && last.summary === entry.summary;
  return [...history.slice(0, isRepeat ? -1 : undefined), entry].slice(-HISTORY_LENGTH);
}

/** Puts an error on the last write, which had seemed to work. */
export function withLateError(
  history: readonly WriteEntry[],
  { message, requestId }: FailureDetails,
): readonly WriteEntry[] {
  const last = history.at(-1);
  return !last || last.error !== undefined
    ? history
    : withEntry(history.slice(0, -1), { ...last, error: message, requestId });
}
