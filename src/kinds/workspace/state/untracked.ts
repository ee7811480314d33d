import { NEVER } from "../../../model/clock.ts";
import { abridged } from "../../../model/collections.ts";
import { Failure } from "../../../model/failure.ts";
import { digestOf, sameJson } from "../../../model/json.ts";
import type { Observation } from "../../../model/kind.ts";
import { retryNow } from "../../../model/wording.ts";
import type { Creation, PrivateState, Running } from "../private-state.ts";
import type { Scrubber } from "../secrets/scrubber.ts";
import type { Transcript } from "../tofu/transcript.ts";
import { ENCRYPTED, type State } from "./state-file.ts";

// OpenTofu saves its state only now and then, so one that is killed may have created resources that no state has.

export const namesOf = (creations: readonly Creation[]): string => abridged(creations.map(({ name }) => name));

/** What a killed run had begun to create. Where its log is not whole, that is all that it had planned to. */
export function creationsBegun(
  { creates = [] }: Running,
  transcript: Transcript,
  isWhole: boolean,
): PrivateState["untracked"] {
  const planned = new Map(creates.map((creation) => [creation.key, creation]));
  const begun = [...transcript.creating].map(([key, name]) => planned.get(key) ?? { key, name });
  const resources = isWhole || creates.length === 0 ? begun : creates;
  return resources.length > 0 ? { resources } : undefined;
}

/** Those that the state does not have, or has only in the form that was to be replaced. */
export function notInState(creations: readonly Creation[], { instances }: State): Creation[] {
  const ids = new Map(Object.entries(instances).map(([address, id]) => [digestOf(address), digestOf(id)]));
  return creations.filter(({ key, replaces }) => !ids.has(key) || ids.get(key) === replaces);
}

/** What the state that evenkeel holds has, and the backend's lacks. Someone else may have written to that meanwhile. */
export function onlyInHeld(held: State, { instances }: State, scrubber: Scrubber): Creation[] {
  return Object.entries(held.instances)
    .filter(([address, id]) => address !== ENCRYPTED && !sameJson(instances[address], id))
    .map(([address]) => ({ key: digestOf(address), name: scrubber.scrubAddress(address) }));
}

/**
 * Any edit ends the wait after a failure, but only a requested retry confirms that the user wants to go on. So the report is
 * made again unless `goal`, a digest of what is being asked for, is the one that it was last made for.
 */
export function reportUntracked(
  privateState: PrivateState,
  resources: readonly Creation[],
  unimported: readonly Creation[],
  goal: string,
  hasDiverged: boolean,
): Observation<never> {
  const [culprit, cause] = hasDiverged
    ? ["a change in its backend", "Its backend has a state that lacks part of the one that evenkeel holds"]
    : ["a killed apply", "An apply was killed before it saved its state"];
  const names = namesOf(unimported);
  return {
    state: "pending",
    waitingFor: `a decision on what ${culprit} may have left untracked: ${names}`,
    stateUpdate: { privateState: { ...privateState, untracked: { resources, reportedFor: goal } } },
    failure: {
      class: "permanent",
      holdsAll: true,
      retryAt: NEVER,
      message: `${cause}. These resources may exist, untracked: ${names}`,
      remedy: `Add import blocks for those that exist, or delete them. Then ask for a retry (${retryNow("--retry-now")}), which goes on without the rest.`,
    },
  };
}

/** For an edit that fails before the report can be made again. Undoing that edit must not count as a retry. */
export function withReportWithdrawn(privateState: PrivateState, goal: string, error: unknown): Observation<never> {
  const { resources = [], reportedFor = goal } = privateState.untracked ?? {};
  if (reportedFor === goal || !(error instanceof Failure)) throw error;
  return {
    state: "pending",
    waitingFor: `a module that can be planned (${error.message})`,
    stateUpdate: { privateState: { ...privateState, untracked: { resources } } },
    failure: error.details,
  };
}
