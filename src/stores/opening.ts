import { systemRandom } from "../model/random.ts";
import { StoreError, type StoreReader } from "../model/store.ts";

/** A reader that can tell an empty state from none. */
export interface StateReader extends StoreReader {
  readonly exists: boolean;
}

export interface WriterOptions {
  /** The id that a new state gets. */
  readonly newStackId: string;
  /** True if a state that holds no records takes that id too, as it must for an import. */
  readonly renameIfEmpty?: boolean;
}

export const newPlanKey = (): string => systemRandom.id() + systemRandom.id();

export const RESTORE = "Restore it from a backup, or choose another --state.";

export function newerFormat(what: string, found: number, known: number): StoreError {
  return new StoreError(`${what} has format ${found}, and this evenkeel reads up to ${known}. Upgrade evenkeel.`);
}

/** For a state that was deleted or replaced during a run. Running again would start an empty one, so the remedy does not say to. */
export function stateLost(state: string, cause: string): StoreError {
  return new StoreError(
    `The state ${state} was lost while in use: ${cause}. The run has stopped, so that nothing is created without a ` +
      'record. Put the state back, or restore a backup with "evenkeel state import", before you run again.',
  );
}

export function changedByAnother(address: string, state: string): StoreError {
  return new StoreError(`The record of ${address} in ${state} was changed by someone else. Run the command again.`);
}
