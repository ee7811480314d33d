import { describeProblems } from "../model/outcome.ts";
import { systemRandom } from "../model/random.ts";
import { type Store, StoreError, type StoreReader } from "../model/store.ts";
import { problemOfSeal, type Seal, sealSchema } from "../model/transfer.ts";

/** Covers a store's layout and the records in it. Raising it needs a migration from every earlier version. */
export const FORMAT_VERSION = 1;
/** Format 1 with a seal. A state has it only while it is sealed, so that a release which would ignore the seal refuses it. */
export const SEALED_FORMAT_VERSION = 2;

/** A reader that can tell an empty state from none. */
export interface StateReader extends StoreReader {
  readonly exists: boolean;
  readonly seal?: Seal;
}

export interface StateWriter extends Store {
  /** As it was when the state was opened. */
  readonly seal?: Seal;
  /** One durable write. Undefined unseals the state. */
  setSeal(seal: Seal | undefined): Promise<void>;
}

export function parseSeal(text: unknown): Seal {
  try {
    return sealSchema.parse(JSON.parse(String(text)));
  } catch {
    throw new Error("its seal is malformed");
  }
}

export function describeSeal(state: string, seal: Seal): string {
  return `The state ${state} is sealed: ${describeProblems([problemOfSeal(seal)])}`;
}

export interface WriterOptions {
  /** The id that a new state gets. */
  readonly newStackId: string;
  /** True if a state that holds no records takes that id too, as it must for an import. */
  readonly renameIfEmpty?: boolean;
}

/** A store keeps the newest. A plan that is older than so many removals could create again what one of them removed. */
export const MOST_TOMBSTONES = 10_000;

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
