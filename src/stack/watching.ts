import { statSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import type { RunEvent } from "../engine/events.ts";
import { StateCache } from "../engine/state-cache.ts";
import { Watcher } from "../engine/watch.ts";
import { accessDigestOf } from "../kinds/aws-config/access.ts";
import type { Loaded } from "../manifests/load.ts";
import type { Address } from "../model/address.ts";
import { SECOND, systemClock } from "../model/clock.ts";
import { digestOf } from "../model/json.ts";
import { UserError } from "../model/user-error.ts";
import { GracePeriod, type PendingRemoval } from "./grace-period.ts";
import { type InputLog, readResources } from "./input.ts";
import type { Session } from "./session.ts";
import { DEFAULT_POLL, type Settings } from "./settings.ts";
import { stampOfSources } from "./sources.ts";

export interface WatchLog extends InputLog {
  loaded(set: {
    readonly resources: number;
    readonly accounts: readonly string[];
    readonly leftAlone: readonly Address[];
  }): void;
  notLoaded(message: string): void;
  removalPending(removal: PendingRemoval): void;
  removalCancelled(address: Address, message: string): void;
  onEvent(event: RunEvent): void;
}

const FILE_CHECK_INTERVAL = SECOND;
const RELOAD_RETRY = 30 * SECOND;
const DEFAULT_GRACE_PERIOD = 30 * SECOND;
const KEPT = "The last good set is still being kept.";
const STANDING_STILL = "Nothing is done until it is known whose the new credentials are.";

function inputsOf(options: Settings): { readonly manifests: string; readonly credentials: string } {
  const { AWS_SHARED_CREDENTIALS_FILE, AWS_CONFIG_FILE } = process.env;
  const files = [
    AWS_SHARED_CREDENTIALS_FILE ?? join(homedir(), ".aws", "credentials"),
    AWS_CONFIG_FILE ?? join(homedir(), ".aws", "config"),
  ];
  const credentials = files
    .map((path) => statSync(path, { throwIfNoEntry: false }))
    .map((stats) => (stats?.isFile() ? stats.mtimeMs : 0));
  return { manifests: stampOfSources(options), credentials: credentials.join() };
}

/** Keeps a stack reconciled until it is stopped, and takes up changes to its files and credentials. */
export async function keepWatching(
  { options, runtime, accounts, store, stop, supply }: Session,
  log: WatchLog,
): Promise<void> {
  if (options.file?.includes("-"))
    throw new UserError("watch reads its files again when they change, so it cannot take standard input.");
  let fault: { readonly error: unknown } | undefined;
  const onFault = (error: unknown): void => {
    fault ??= { error };
    stop.abort("failed");
  };
  const ledger = await StateCache.open(store, runtime.kinds);
  // The watcher prunes nothing by itself: it is given each removal once its grace period has ended.
  const watcher = new Watcher(runtime, ledger, {
    poll: options.poll ?? DEFAULT_POLL,
    prune: false,
    onEvent: log.onEvent,
    onFault,
  });
  const grace = new GracePeriod(watcher, ledger, runtime, {
    prune: options.prune ?? false,
    period: options.gracePeriod ?? DEFAULT_GRACE_PERIOD,
    onPending: log.removalPending,
    onCancelled: log.removalCancelled,
  });
  const unlessRefused = <T>(work: Promise<T>, consequence: string): Promise<T | undefined> =>
    work.catch((error: unknown) => {
      if (!(error instanceof UserError)) throw error;
      log.notLoaded(`${error.message} ${consequence}`);
      return undefined;
    });
  const takeUp = async ({ resources, configSources }: Loaded, newCredentials: boolean): Promise<true> => {
    // New credentials may lead to other accounts, so nothing runs until every resource has been located again.
    if (newCredentials) await watcher.suspend();
    supply(configSources);
    if (newCredentials) accounts.reload();
    const renewed = new Set(newCredentials ? resources.map(({ address }) => address) : []);
    const { leftAlone, locations } = await grace.update({ resources, renewed });
    const reached = [...new Set(locations.flatMap(({ account }) => account ?? []))];
    log.loaded({ resources: resources.length, accounts: reached, leftAlone });
    return true;
  };

  try {
    let read = inputsOf(options);
    let good = await readResources(options, log, stop.signal);
    await takeUp(good, false);
    let taken = { good, credentials: read.credentials };
    for (let seen = read, retryAt = 0, stalled = false, isBroken = false; !stop.signal.aborted; ) {
      await systemClock.sleep(FILE_CHECK_INTERVAL, stop.signal);
      const before = seen;
      seen = inputsOf(options);
      // A change is taken only once it has held still, so that a file is not read half written.
      if (stop.signal.aborted || digestOf(seen) !== digestOf(before)) continue;
      if (seen.manifests !== read.manifests) {
        const loaded = await unlessRefused(readResources(options, log, stop.signal), KEPT);
        [good, isBroken] = [loaded ?? good, !loaded];
      }
      if (isBroken) grace.suspend();
      if (digestOf(seen) !== digestOf(read)) retryAt = 0;
      read = seen;
      const newAccess =
        good !== taken.good && accessDigestOf(good.configSources) !== accessDigestOf(taken.good.configSources);
      const newCredentials: boolean = stalled || newAccess || read.credentials !== taken.credentials;
      if ((good === taken.good && !newCredentials && !grace.isDue) || systemClock.now() < retryAt) continue;
      const worked: true | undefined = await unlessRefused(
        takeUp(good, newCredentials),
        newCredentials ? STANDING_STILL : KEPT,
      );
      stalled = newCredentials && !worked;
      if (worked) taken = { good, credentials: read.credentials };
      else retryAt = systemClock.now() + RELOAD_RETRY;
    }
  } finally {
    await watcher.stop();
  }
  if (fault) throw fault.error;
}
