import { once } from "../../model/once.ts";
import type { ResourceRecord } from "../../model/record.ts";
import { recordsIn } from "../../model/store.ts";
import type { Seal } from "../../model/transfer.ts";
import { UserError } from "../../model/user-error.ts";
import { sharedLocationOf } from "../../stores/state-url.ts";
import { type Settings, stateNameOf } from "../settings.ts";
import { readState } from "./open.ts";

export function noState(options: Settings): UserError {
  const name = stateNameOf(options);
  const where = sharedLocationOf(name) ? "the account and the region" : "and the folder that you are in";
  return new UserError(`There is no state at ${name}. Check --state, ${where}.`);
}

/** For a command that has nothing to work on without a state, and so must not make one. Returns its name. */
export async function existingState(options: Settings): Promise<string> {
  const store = await readState(options);
  await store.close();
  if (!store.exists) throw noState(options);
  return stateNameOf(options);
}

export interface StoredState {
  /** Undefined where there is no state. */
  readonly stackId: string | undefined;
  readonly records: ResourceRecord[];
  readonly seal?: Seal;
}

export async function storedState(options: Settings): Promise<StoredState> {
  const store = await readState(options);
  try {
    const records = await recordsIn(store);
    return { stackId: store.exists ? store.stackId : undefined, records, seal: store.seal };
  } finally {
    await store.close();
  }
}

export async function storedRecords(options: Settings): Promise<readonly ResourceRecord[]> {
  return options.readRecords ? options.readRecords() : (await storedState(options)).records;
}

/** Until `work` ends, all that it asks of the records is answered from one read. What it has kept reads afresh after that. */
export async function withOneRead<Result>(
  options: Settings,
  work: (options: Settings) => Promise<Result>,
): Promise<Result> {
  const readAfresh = (): Promise<readonly ResourceRecord[]> => storedRecords(options);
  let read = once(readAfresh);
  try {
    return await work({ ...options, readRecords: () => read() });
  } finally {
    read = readAfresh;
  }
}

export async function recordsUnlessOffline(options: Settings): Promise<readonly ResourceRecord[]> {
  return options.offline ? [] : storedRecords(options);
}
