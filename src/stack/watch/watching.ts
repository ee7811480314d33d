import { statSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import type { RunEvent } from "../../engine/events.ts";
import { StateCache } from "../../engine/state-cache.ts";
import { Watcher } from "../../engine/watch.ts";
import { accessDigestOf } from "../../kinds/aws-config/access.ts";
import type { Address } from "../../model/address.ts";
import { SECOND, systemClock } from "../../model/clock.ts";
import { digestOf } from "../../model/json.ts";
import { UserError } from "../../model/user-error.ts";
import { WatchedClaims, type WatchedClaimsLog } from "../compose/watched-claims.ts";
import type { Input } from "../input/read.ts";
import type { Session } from "../session.ts";
import { DEFAULT_POLL } from "../settings.ts";
import { WatchApprovals } from "./approvals.ts";
import { GracePeriod, type PendingRemoval } from "./grace-period.ts";
import { type Snapshot, WatchedInput, type WatchedInputLog } from "./watched-input.ts";

export interface WatchLog extends WatchedInputLog, WatchedClaimsLog {
  loaded(set: {
    readonly resources: number;
    readonly accounts: readonly string[];
    readonly leftAlone: readonly Address[];
  }): void;
  removalPending(removal: PendingRemoval): void;
  removalCancelled(address: Address, message: string): void;
  unusedApproval(message: string): void;
  onEvent(event: RunEvent): void;
}

const FILE_CHECK_INTERVAL = SECOND;
const DEFAULT_GRACE_PERIOD = 30 * SECOND;
const KEPT = "The last good set is still being kept.";

function stampOfCredentials(): string {
  const { AWS_SHARED_CREDENTIALS_FILE, AWS_CONFIG_FILE } = process.env;
  const files = [
    AWS_SHARED_CREDENTIALS_FILE ?? join(homedir(), ".aws", "credentials"),
    AWS_CONFIG_FILE ?? join(homedir(), ".aws", "config"),
  ];
  const credentials = files
    .map((path) => statSync(path, { throwIfNoEntry: false }))
    .map((stats) => (stats?.isFile() ? stats.mtimeMs : 0));
  return credentials.join();
}

const accessOf = ({ configSources, settings }: Snapshot): string =>
  digestOf([accessDigestOf(configSources), [...(settings.providerConfig ?? [])]]);

/** Keeps a stack reconciled until it is stopped, and takes up changes to its files and credentials. */
export async function keepWatching(session: Session, log: WatchLog): Promise<void> {
  const { options, runtime, accounts, store, stop, supply } = session;
  if (options.file?.includes("-"))
    throw new UserError("watch reads its files again when they change, so it cannot take standard input.");
  let fault: { readonly error: unknown } | undefined;
  const onFault = (error: unknown): void => {
    fault ??= { error };
    stop.abort("failed");
  };
  const state = await StateCache.open(store, runtime.kinds);
  const approvals = new WatchApprovals(options);
  const claims = new WatchedClaims(session, state, log);
  // The watcher prunes nothing by itself: it is given each removal once its grace period has ended.
  const watcher = new Watcher(runtime, state, {
    poll: options.poll ?? DEFAULT_POLL,
    strictStart: true,
    ...approvals.watchOptions(),
    onEvent: (event) => {
      approvals.noteEvent(event);
      claims.noteEvent(event);
      log.onEvent(event);
    },
    onFault,
  });
  const grace = new GracePeriod(watcher, state, runtime, {
    prune: options.prune ?? false,
    period: options.gracePeriod ?? DEFAULT_GRACE_PERIOD,
    onPending: log.removalPending,
    onCancelled: log.removalCancelled,
  });
  const { engine } = watcher;
  let given: Input["resources"] | undefined;
  /** `isForClaims` says that only the claims' own resources have changed, which may render nothing new. */
  const takeUp = async (snapshot: Snapshot, isForClaims = false): Promise<void> => {
    const { resources, skippedAddresses } = await claims.render(snapshot);
    if (isForClaims && resources === given) return;
    given = resources;
    approvals.update(engine, snapshot.settings.approve);
    await grace.update({ resources, kept: skippedAddresses });
    const reached = [...new Set(engine.locations().flatMap(({ account }) => account ?? []))];
    log.loaded({ resources: resources.length, accounts: reached, leftAlone: engine.graph.leftAlone() });
  };
  const input = new WatchedInput(options, log);
  const supplyFrom = ({ configSources, settings }: Snapshot): void => supply(configSources, settings.providerConfig);
  const reload = (): Promise<Snapshot | undefined> =>
    input.read(stop.signal).catch((error: unknown) => {
      if (!(error instanceof UserError)) throw error;
      log.notLoaded(`${error.message} ${KEPT}`);
      return undefined;
    });

  try {
    let credentials = stampOfCredentials();
    let good = await input.read(stop.signal);
    supplyFrom(good);
    await takeUp(good);
    for (let seen = { manifests: input.readStamp, credentials }, isBroken = false; !stop.signal.aborted; ) {
      await systemClock.sleep(FILE_CHECK_INTERVAL, stop.signal);
      for (const message of approvals.warnings(engine)) log.unusedApproval(message);
      const [before, taken] = [seen, good];
      seen = { manifests: input.stamp(), credentials: stampOfCredentials() };
      // A change is taken only once it has held still, so that a file is not read half written.
      if (stop.signal.aborted || digestOf(seen) !== digestOf(before)) continue;
      if (seen.manifests !== input.readStamp) {
        const loaded = await reload();
        [good, isBroken] = [loaded ?? good, !loaded];
      }
      if (isBroken) grace.suspend();
      const hasNewAccess = good !== taken && accessOf(good) !== accessOf(taken);
      const hasNewCredentials = hasNewAccess || seen.credentials !== credentials;
      credentials = seen.credentials;
      if (hasNewCredentials) {
        engine.renewCredentials(undefined, () => {
          // This runs once the calls under way have ended, and newer files may have been read by then.
          supplyFrom(good);
          accounts.reload();
        });
      } else supplyFrom(good);
      if (good !== taken || hasNewCredentials || grace.isDue) await takeUp(good);
      else if (claims.isDue && !isBroken) await takeUp(good, true);
    }
  } finally {
    await engine.stop();
  }
  if (fault) throw fault.error;
}
