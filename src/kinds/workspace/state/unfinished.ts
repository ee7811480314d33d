// Replacing a resource that evenkeel's own failed apply left tainted needs no consent. One that a person tainted may hold data.

import { digestOf } from "../../../model/json.ts";
import type { PrivateState } from "../private-state.ts";
import type { Transcript } from "../tofu/transcript.ts";

/** What the record keeps of how a run has ended. */
export function resultOf(
  { unfinished = [] }: PrivateState,
  succeeded: boolean,
  transcript: Transcript | undefined,
): Pick<PrivateState, "failed" | "unfinished"> {
  const begun = new Set([...unfinished, ...(transcript?.creating.keys() ?? [])]);
  return {
    failed: !succeeded,
    unfinished: succeeded ? undefined : [...begun].filter((key) => !transcript?.created.has(key)),
  };
}

export function isLeftByFailure({ failed = false, unfinished }: PrivateState, taintedAddress: string): boolean {
  return failed && (unfinished?.includes(digestOf(taintedAddress)) ?? true);
}
