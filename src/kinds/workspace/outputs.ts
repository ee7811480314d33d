import { digestOf, type Json, type JsonObject, sameJson } from "../../model/json.ts";
import type { PrivateState } from "./private-state.ts";
import type { Scrubber } from "./secrets/scrubber.ts";
import type { State } from "./state/state-file.ts";

/** Whether the value that an output has in the state must not be shown. */
export function isWithheld(
  name: string,
  value: Json,
  isChanging: boolean,
  privateState: PrivateState,
  scrubber: Scrubber,
): boolean {
  if (scrubber.holdsGivenSecret(value)) return true;
  if (scrubber.derived.has(`output.${name}`) && privateState.withheld?.includes(digestOf([privateState.salt, value])))
    return true;
  if (sameJson(privateState.outputs?.[name], value)) return false;
  // One that is about to change may hold the secret from before a rotation, which is no longer known.
  return (isChanging && scrubber.hasSecrets) || scrubber.revealsSecret(name, value);
}

export interface Outputs {
  readonly shown: JsonObject;
  /** Those that are not marked sensitive, and hold a secret. */
  readonly withheld: readonly string[];
  /** For `PrivateState.withheld`. */
  readonly digests: readonly string[] | undefined;
}

/** `changing` names those that the plan changes. */
export function outputsOf(
  { outputs }: State,
  changing: readonly string[],
  privateState: PrivateState,
  scrubber: Scrubber,
): Outputs {
  const open = Object.entries(outputs).filter(([, { sensitive }]) => !sensitive);
  const secret = open.filter(([name, { value }]) => isWithheld(name, value, false, privateState, scrubber));
  const shown = open.filter(
    ([name, { value }]) => !isWithheld(name, value, changing.includes(name), privateState, scrubber),
  );
  // A record gets its salt at an apply, so that an upgrade alone rewrites none.
  const isNoted = privateState.salt !== undefined && secret.length > 0;
  return {
    shown: Object.fromEntries(shown.map(([name, { value }]) => [name, value])),
    withheld: secret.map(([name]) => name),
    digests: isNoted ? secret.map(([, { value }]) => digestOf([privateState.salt, value])) : undefined,
  };
}
