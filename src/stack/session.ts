import { join } from "node:path";
import { Accounts } from "../aws/accounts.ts";
import { RateLimiters } from "../engine/pacing/rate-limiters.ts";
import type { Runtime } from "../engine/runtime.ts";
import { findAccess } from "../kinds/aws-config/access.ts";
import { kindsOnDemand } from "../kinds/catalogue/on-demand.ts";
import { ProviderPool } from "../kinds/provider/process/pool.ts";
import { ConfigSources } from "../manifests/config-sources.ts";
import { systemClock } from "../model/clock.ts";
import { systemRandom } from "../model/random.ts";
import type { Store, StoreReader } from "../model/store.ts";
import { UserError } from "../model/user-error.ts";
import { customKindsOf } from "./input/plugins.ts";
import { SANDBOX_LIMIT } from "./provider/sandbox-limit.ts";
import { checkRateLimits } from "./rate-limits.ts";
import { cacheFolder, providerOptionsOf, type Settings } from "./settings.ts";
import { openState, readUnsealedState, stackNameOf } from "./state/open.ts";
import { workspaceHostOf } from "./workspaces.ts";

const DEFAULT_PARALLEL = 10;

/** What a command needs in order to talk to AWS. */
export interface Session<Access extends StoreReader = Store> {
  readonly options: Settings;
  readonly runtime: Runtime;
  readonly accounts: Accounts;
  readonly store: Access;
  /** Takes the ProviderConfigs and Secrets of a new set of manifests, and the profiles that stand in for those. */
  supply(configSources: ConfigSources, profiles: Settings["providerConfig"]): void;
  /** Its reason is "interrupted" for Ctrl-C. */
  readonly stop: AbortController;
}

export function runtimeOf(options: Settings, parts: Omit<Runtime, "random" | "parallel" | "useOwnerTag">): Runtime {
  return {
    ...parts,
    random: systemRandom,
    parallel: options.parallel ?? DEFAULT_PARALLEL,
    adaptsReads: options.parallel === undefined,
    useOwnerTag: options.ownerTag ?? true,
  };
}

/** The signal that ends the work: the user's stop, or the loss of the right to write, which is reported separately. */
function haltSignal(stop: AbortController, lost: AbortSignal | undefined, endless: boolean): AbortSignal {
  if (!lost) return stop.signal;
  const halt = new AbortController();
  stop.signal.addEventListener("abort", () => halt.abort(stop.signal.reason));
  lost.addEventListener("abort", () => (endless ? stop : halt).abort("failed"));
  if (stop.signal.aborted) halt.abort(stop.signal.reason);
  return halt.signal;
}

/** Last first. One that fails does not keep the state's lock from being released. */
async function cleanUpAll([first, ...rest]: readonly (() => unknown)[]): Promise<void> {
  if (!first) return;
  try {
    await cleanUpAll(rest);
  } finally {
    await first();
  }
}

async function inSession<Access extends StoreReader & Pick<Store, "lost" | "instanceId">, Result>(
  options: Settings,
  supplied: ConfigSources | undefined,
  stop: AbortController,
  writing: boolean,
  openStore: () => Promise<Access>,
  command: (session: Session<Access>) => Promise<Result>,
): Promise<Result> {
  const custom = await customKindsOf(options);
  await checkRateLimits(options, custom);
  if (options.schemas !== undefined && !options.sandbox) {
    throw new UserError("--schemas needs --sandbox. AWS supplies its own schemas.");
  }
  // A custom kind's API is real even under the sandbox, so the clock must be real too.
  const realTime = options.realTime || custom.length > 0;
  const cleanUps: (() => unknown)[] = [];
  try {
    const store = await openStore();
    cleanUps.push(() => store.close());
    const signal = haltSignal(stop, store.lost, options.realTime ?? false);
    const local = options.sandbox
      ? (await import("./local-sandbox.ts")).openLocalSandbox(writing, realTime, options.schemas)
      : undefined;
    cleanUps.push(() => local?.close());
    const clock = local?.clock ?? systemClock;
    let configSources = supplied ?? new ConfigSources();
    let profiles = options.providerConfig;
    const credentials = { accessKeyId: "sandbox", secretAccessKey: "sandbox" };
    const accounts = local
      ? new Accounts({
          clock,
          endpointUrl: "http://127.0.0.1",
          credentials,
          requestHandler: local.sandbox.requestHandler,
          inProcess: true,
        })
      : new Accounts({ clock, profile: options.profile, endpointUrl: options.endpointUrl, stop: signal }, (key) =>
          findAccess(key, configSources, profiles),
        );
    cleanUps.push(() => accounts.close());
    const supply = (next: ConfigSources, nextProfiles: Settings["providerConfig"]): void => {
      [configSources, profiles] = [next, nextProfiles];
    };
    const host = workspaceHostOf(
      options,
      writing,
      {
        signal,
        secret: (ref) => configSources.text("Secret", ref),
      },
      store.instanceId,
    );
    cleanUps.push(host.close);
    // The provider would open connections, which the sandbox promises not to.
    const providers = local ? undefined : new ProviderPool(providerOptionsOf(options));
    cleanUps.push(() => providers?.close());
    const runtime = runtimeOf(options, {
      kinds: kindsOnDemand(
        accounts,
        {
          schemaCache: local ? undefined : join(cacheFolder(), "schemas"),
          workspaces: options.workspaces === false ? undefined : host,
          providers,
          whyNoProviders: SANDBOX_LIMIT,
        },
        custom,
      ),
      clock,
      rateLimiters: new RateLimiters(clock, options.rateLimit),
      stackIsNamed: store.stackId !== undefined && store.stackId === stackNameOf(options),
      signal,
    });
    return await command({ options, runtime, accounts, store, stop, supply });
  } finally {
    await cleanUpAll(cleanUps);
  }
}

export function reading<Result>(
  options: Settings,
  configSources: ConfigSources,
  stop: AbortController,
  command: (session: Session<StoreReader>) => Promise<Result>,
): Promise<Result> {
  return inSession(options, configSources, stop, false, () => readUnsealedState(options, stop.signal), command);
}

export function writing<Result>(
  options: Settings,
  configSources: ConfigSources | undefined,
  stop: AbortController,
  command: (session: Session) => Promise<Result>,
): Promise<Result> {
  return inSession(options, configSources, stop, true, () => openState(options, undefined, stop.signal), command);
}
