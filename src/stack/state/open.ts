import { existsSync } from "node:fs";
import { systemRandom } from "../../model/random.ts";
import { type Store, StoreError } from "../../model/store.ts";
import { UserError } from "../../model/user-error.ts";
import { describeSeal, type StateReader, type StateWriter } from "../../stores/opening.ts";
import { openSqliteStore, readSqliteStore } from "../../stores/sqlite.ts";
import { nameOf, type SharedLocation, sharedLocationOf } from "../../stores/state-url.ts";
import { type Settings, stateNameOf, statePathOf } from "../settings.ts";

function sharedStateOf(options: Settings): SharedLocation | undefined {
  const shared = sharedLocationOf(statePathOf(options));
  if (shared && options.sandbox)
    throw new UserError(`--sandbox opens no connection, so it cannot use ${nameOf(shared)}. Leave out one of the two.`);
  if (shared && options.stack !== undefined && options.stack !== shared.stack)
    throw new UserError(
      `${nameOf(shared)} names the stack "${shared.stack}", not "${options.stack}". Leave out --stack.`,
    );
  return shared;
}

/** The name that the user gave the stack, by either flag. */
export function stackNameOf(options: Settings): string | undefined {
  return sharedStateOf(options)?.stack ?? options.stack;
}

export async function readState(options: Settings, stop?: AbortSignal): Promise<StateReader> {
  if (options.readState) return options.readState();
  if (options.operator) return options.operator.read();
  const shared = sharedStateOf(options);
  if (!shared) return readSqliteStore(statePathOf(options), options);
  return (await import("../../stores/dynamodb/open.ts")).readDynamoStore(shared, { ...options, stop });
}

const fragility = (path: string): string =>
  `Starting a new state at ${path}, which may not outlast this CI job. Without it, the next run will not know ` +
  "what this one made. Use --state dynamodb://TABLE/STACK, or keep the file between jobs.";

/** Takes the lock or the lease, even of a sealed state. */
export async function lockState(options: Settings, importedId?: string, stop?: AbortSignal): Promise<StateWriter> {
  const shared = sharedStateOf(options);
  const newStackId = importedId ?? stackNameOf(options) ?? systemRandom.id();
  const opening = { ...options, stop, newStackId, renameIfEmpty: importedId !== undefined };
  if (shared) return (await import("../../stores/dynamodb/open.ts")).openDynamoStore(shared, opening);
  if (options.stack !== undefined && options.stack !== newStackId)
    throw new UserError(`The export is of stack "${newStackId}", not "${options.stack}". Leave out --stack.`);
  const path = statePathOf(options);
  const isNew = !existsSync(path);
  const store = openSqliteStore(path, opening);
  if (isNew && !options.sandbox && /^(true|1)$/i.test(process.env.CI ?? "")) options.onFragileState?.(fragility(path));
  return store;
}

/** Takes the lock or the lease. `importedId` is the stack id of an export, which a state with no records takes on. */
export async function openState(options: Settings, importedId?: string, stop?: AbortSignal): Promise<Store> {
  const store = await lockState(options, importedId, stop);
  if (!store.seal) return store;
  await store.close();
  throw new StoreError(describeSeal(stateNameOf(options), store.seal));
}

/** For a plan. A sealed state's records are out of date, so it refuses to list them. */
export async function readUnsealedState(options: Settings, stop?: AbortSignal): Promise<StateReader> {
  const reader = await readState(options, stop);
  const { seal } = reader;
  if (!seal) return reader;
  return { ...reader, list: () => Promise.reject(new StoreError(describeSeal(stateNameOf(options), seal))) };
}
