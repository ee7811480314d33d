import { statSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { Ledger } from "../../engine/ledger.ts";
import { Watcher } from "../../engine/watch.ts";
import { accessDigestOf } from "../../kinds/aws-config/access.ts";
import { formatDiagnostic } from "../../manifests/diagnostic.ts";
import type { Loaded } from "../../manifests/load.ts";
import { readSources } from "../../manifests/sources.ts";
import { SECOND, systemClock } from "../../model/clock.ts";
import { digestOf } from "../../model/json.ts";
import { UserError } from "../../model/user-error.ts";
import { type InputLog, readResources } from "../input.ts";
import { eventLogger, jsonLog } from "../json-log.ts";
import { DEFAULT_POLL, EXIT, type Options } from "../options.ts";
import { type Session, writing } from "../session.ts";

const FILE_CHECK_INTERVAL = SECOND;
const RELOAD_RETRY = 30 * SECOND;
const KEPT = "The last good set is still being kept.";
const STANDING_STILL = "Nothing is done until it is known whose the new credentials are.";

/** Contents are compared, not times, so that editors, Git and mounted volumes all work alike. */
function inputsOf({ file = [] }: Options): { readonly manifests: string; readonly credentials: string } {
  const { AWS_SHARED_CREDENTIALS_FILE, AWS_CONFIG_FILE } = process.env;
  const files = [
    AWS_SHARED_CREDENTIALS_FILE ?? join(homedir(), ".aws", "credentials"),
    AWS_CONFIG_FILE ?? join(homedir(), ".aws", "config"),
  ];
  const credentials = files
    .map((path) => statSync(path, { throwIfNoEntry: false }))
    .map((stats) => (stats?.isFile() ? stats.mtimeMs : 0));
  return { manifests: digestOf(readSources(file)), credentials: credentials.join() };
}

async function keepWatching({ options, runtime, accounts, store, stop, supply }: Session): Promise<number> {
  const log = jsonLog(runtime.clock);
  let fault: { readonly error: unknown } | undefined;
  const onFault = (error: unknown): void => {
    fault ??= { error };
    stop.abort("failed");
  };
  const watcher = new Watcher(runtime, await Ledger.open(store, runtime.kinds), {
    poll: options.poll ?? DEFAULT_POLL,
    prune: options.prune ?? false,
    onEvent: eventLogger(log),
    onFault,
  });
  const inputLog: InputLog = {
    diagnostic: (found) =>
      log(found.severity === "error" ? "error" : "warn", "diagnostic", { message: formatDiagnostic(found) }),
    skipped: (message) => log("info", "skipped", { message }),
  };
  const unlessRefused = <T>(work: Promise<T>, consequence: string): Promise<T | undefined> =>
    work.catch((error: unknown) => {
      if (!(error instanceof UserError)) throw error;
      log("error", "not-loaded", { message: `${error.message} ${consequence}` });
      return undefined;
    });
  const takeUp = async ({ resources, companions }: Loaded, newCredentials: boolean): Promise<true> => {
    // New credentials may lead to other accounts, so nothing runs until every resource has been located again.
    if (newCredentials) await watcher.suspend();
    supply(companions);
    if (newCredentials) accounts.reload();
    const renewed = new Set(newCredentials ? resources.map(({ address }) => address) : []);
    const { leftAlone, places } = await watcher.update({ resources, renewed });
    const reached = [...new Set(places.flatMap(({ account }) => account ?? []))];
    log("info", "loaded", { resources: resources.length, accounts: reached, leftAlone });
    return true;
  };

  try {
    let read = inputsOf(options);
    let good = await readResources(options, inputLog);
    await takeUp(good, false);
    let taken = { good, credentials: read.credentials };
    for (let seen = read, retryAt = 0, stalled = false; !stop.signal.aborted; ) {
      await systemClock.sleep(FILE_CHECK_INTERVAL, stop.signal);
      const before = seen;
      seen = inputsOf(options);
      // A change is taken only once it has held still, so that a file is not read half written.
      if (stop.signal.aborted || digestOf(seen) !== digestOf(before)) continue;
      if (seen.manifests !== read.manifests)
        good = (await unlessRefused(readResources(options, inputLog), KEPT)) ?? good;
      if (digestOf(seen) !== digestOf(read)) retryAt = 0;
      read = seen;
      const newAccess =
        good !== taken.good && accessDigestOf(good.companions) !== accessDigestOf(taken.good.companions);
      const newCredentials: boolean = stalled || newAccess || read.credentials !== taken.credentials;
      if ((good === taken.good && !newCredentials) || systemClock.now() < retryAt) continue;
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
  log("info", "stopped");
  return stop.signal.reason === "interrupted" ? EXIT.interrupted : EXIT.done;
}

export function watch(options: Options): Promise<number> {
  if (options.file?.includes("-"))
    throw new UserError("watch reads its files again when they change, so it cannot take standard input.");
  return writing({ ...options, realTime: true }, undefined, keepWatching);
}
