import { join } from "node:path";
import { Accounts } from "../../aws/accounts.ts";
import { RateLimiters } from "../../engine/pacing/rate-limiters.ts";
import { kindsOnDemand } from "../../kinds/catalogue/on-demand.ts";
import { findBinary } from "../../kinds/provider/process/binary.ts";
import { ProviderPool } from "../../kinds/provider/process/pool.ts";
import { systemClock as clock, MINUTE, SECOND } from "../../model/clock.ts";
import { detailsOf } from "../../model/failure.ts";
import { setFrontDoor } from "../../model/wording.ts";
import type { Host } from "../../operator/context.ts";
import { loadServed } from "../../operator/crds/load-served.ts";
import { checkReadGroups } from "../../operator/crds/readable.ts";
import type { Served } from "../../operator/crds/served.ts";
import { KubeClient } from "../../operator/kube/client.ts";
import { operate } from "../../operator/operate.ts";
import type { Log, Settings } from "../../operator/settings.ts";
import { customKindsOf } from "../../stack/input/plugins.ts";
import { checkRateLimits } from "../../stack/rate-limits.ts";
import { runtimeOf } from "../../stack/session.ts";
import { DEFAULT_POLL, providerOptionsOf } from "../../stack/settings.ts";
import { toolSettingsOf } from "../../stack/workspaces.ts";
import { homeOf } from "../cluster.ts";
import { collectGarbageSooner } from "../heap.ts";
import { eventLogger, jsonLog } from "../json-log.ts";
import { EXIT, type OperatorOptions } from "../options.ts";
import { stopOnSignals } from "../session.ts";

function settingsOf(options: OperatorOptions, served: Served, log: Log): Settings {
  const { deletionBrake = { deletions: 5, window: 10 * MINUTE } } = options;
  return {
    served,
    home: homeOf(options),
    namespaces: [...new Set(options.namespace)],
    selector: options.selector,
    shardBy: options.shardBy,
    readGroups: checkReadGroups(options.readGroup),
    stack: options.stack,
    poll: options.poll ?? DEFAULT_POLL,
    leaseDuration: options.leaseDuration ?? 30 * SECOND,
    deletionLimit: deletionBrake === "off" ? undefined : deletionBrake,
    workspaces: options.workspaces
      ? { ...toolSettingsOf(options), folder: () => join(".evenkeel", "operator.workspaces") }
      : undefined,
    log,
  };
}

/** It stops only the objects that need it, and may yet be mounted. */
async function warnOfUnusableProvider(options: OperatorOptions, log: Log): Promise<void> {
  await findBinary(providerOptionsOf(options)).catch((error: unknown) => {
    const { message, remedy } = detailsOf(error);
    log("warn", "provider-unusable", { message: `${message}. ${remedy}` });
  });
}

export async function runOperator(options: OperatorOptions): Promise<number> {
  collectGarbageSooner();
  setFrontDoor("cluster");
  const custom = await customKindsOf(options);
  await checkRateLimits(options, custom);
  const log = jsonLog(clock);
  const settings = settingsOf(options, await loadServed(custom, options.serve), log);
  if (settings.served.providerBacked.length > 0) await warnOfUnusableProvider(options, log);
  const rateLimiters = new RateLimiters(clock, options.rateLimit);
  const host: Host = {
    open: (find, workspaces, signal, beforeSend) => {
      const accounts = new Accounts(
        { clock, profile: options.profile, endpointUrl: options.endpointUrl, stop: signal, beforeSend },
        find,
      );
      const providers = new ProviderPool(providerOptionsOf(options));
      const kinds = kindsOnDemand(accounts, { workspaces, providers }, custom);
      // Another shard's resources carry the same stack's name, so the owner tag alone must prove nothing.
      return {
        accounts,
        providers,
        runtime: runtimeOf(options, { kinds, clock, rateLimiters, signal, stackIsNamed: false }),
      };
    },
    onEvent: eventLogger(log),
  };
  const [kube, stop] = [new KubeClient(options, clock), new AbortController()];
  const restoreSignals = stopOnSignals(stop, true);
  try {
    await operate(settings, host, kube, options.listen ?? { host: "127.0.0.1", port: 8080 }, stop.signal);
  } finally {
    restoreSignals();
    kube.close();
  }
  return stop.signal.reason === "interrupted" ? EXIT.interrupted : EXIT.done;
}
