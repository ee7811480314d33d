import { join } from "node:path";
import { Accounts } from "../aws/accounts.ts";
import { Budgets } from "../engine/budgets.ts";
import type { Runtime } from "../engine/runtime.ts";
import { findAccess } from "../kinds/aws-config/access.ts";
import { actionsCalledOn, SERVICE_NAMES } from "../kinds/known-calls.ts";
import { createKinds } from "../kinds/registry.ts";
import { Companions } from "../manifests/companions.ts";
import { systemClock } from "../model/clock.ts";
import { systemRandom } from "../model/random.ts";
import type { Store, StoreReader } from "../model/store.ts";
import { closestTo } from "../model/suggest.ts";
import { messageOf, UserError } from "../model/user-error.ts";
import { openState, readState, stackNameOf } from "./open-state.ts";
import { cacheFolder, EXIT, type Options } from "./options.ts";
import { printError } from "./terminal.ts";
import { workspaceHostOf } from "./workspaces.ts";

const DEFAULT_PARALLEL = 10;

/** What a command that talks to AWS has to hand. */
export interface Session<Access extends StoreReader = Store> {
  readonly options: Options;
  readonly runtime: Runtime;
  readonly accounts: Accounts;
  readonly store: Access;
  /** Takes the ProviderConfigs and Secrets of a new set of manifests. */
  supply(companions: Companions): void;
  /** Its reason is "interrupted" for Ctrl-C. */
  readonly stop: AbortController;
}

/** The first signal stops the run cleanly. A second ends it at once, which is safe too: intents are on disk. */
export function stopOnSignals(stop: AbortController, endless: boolean): () => void {
  // For a command that never ends by itself, SIGTERM is the ordinary way to end.
  const reasonOf = (signal: NodeJS.Signals): string => (endless && signal === "SIGTERM" ? "ended" : "interrupted");
  const onSignal = (signal: NodeJS.Signals): void =>
    stop.signal.aborted ? process.exit(EXIT.interrupted) : stop.abort(reasonOf(signal));
  process.on("SIGINT", onSignal).on("SIGTERM", onSignal);
  return () => void process.off("SIGINT", onSignal).off("SIGTERM", onSignal);
}

export function checkRateLimits({ rateLimit = [] }: Options): void {
  const check = (name: string, known: readonly string[]): void => {
    if (known.includes(name)) return;
    const meant = closestTo(name, known);
    throw new UserError(
      `--rate-limit names "${name}", which evenkeel never calls. ${meant ? `Did you mean "${meant}"?` : `It calls ${known.join(", ")}.`}`,
    );
  };
  for (const { service, action } of rateLimit) {
    check(service, SERVICE_NAMES);
    if (action !== undefined) check(action, actionsCalledOn(service));
  }
}

export function runtimeOf(options: Options, parts: Omit<Runtime, "random" | "parallel" | "ownerTag">): Runtime {
  return {
    ...parts,
    random: systemRandom,
    parallel: options.parallel ?? DEFAULT_PARALLEL,
    ownerTag: options.ownerTag ?? true,
  };
}

/** The signal that ends the work: the user's stop, or the loss of the right to write, which is reported apart. */
function haltSignal(stop: AbortController, lost: AbortSignal | undefined, endless: boolean): AbortSignal {
  if (!lost) return stop.signal;
  const halt = new AbortController();
  stop.signal.addEventListener("abort", () => halt.abort(stop.signal.reason));
  lost.addEventListener("abort", () => (endless ? stop : halt).abort("failed"));
  if (stop.signal.aborted) halt.abort(stop.signal.reason);
  return halt.signal;
}

async function inSession<Access extends StoreReader & Pick<Store, "lost" | "instanceId">>(
  options: Options,
  supplied: Companions | undefined,
  writing: boolean,
  openStore: () => Promise<Access>,
  command: (session: Session<Access>) => Promise<number>,
): Promise<number> {
  checkRateLimits(options);
  if (options.schemas !== undefined && !options.sandbox) {
    throw new UserError("--schemas needs --sandbox. AWS supplies its own schemas.");
  }
  const stop = new AbortController();
  const cleanUps: (() => unknown)[] = [stopOnSignals(stop, options.realTime ?? false)];
  try {
    const store = await openStore();
    cleanUps.push(() => store.close());
    const signal = haltSignal(stop, store.lost, options.realTime ?? false);
    const local = options.sandbox
      ? (await import("./local-sandbox.ts")).openLocalSandbox(writing, options.realTime, options.schemas)
      : undefined;
    cleanUps.push(() => local?.close());
    const clock = local?.clock ?? systemClock;
    let companions = supplied ?? new Companions();
    const credentials = { accessKeyId: "sandbox", secretAccessKey: "sandbox" };
    const accounts = local
      ? new Accounts({
          clock,
          endpointUrl: "http://127.0.0.1",
          credentials,
          requestHandler: local.sandbox.requestHandler,
        })
      : new Accounts({ clock, profile: options.profile, endpointUrl: options.endpointUrl }, (key) =>
          findAccess(key, companions, options.providerConfig),
        );
    cleanUps.push(() => accounts.close());
    const supply = (next: Companions): void => {
      companions = next;
    };
    const host = workspaceHostOf(
      options,
      writing,
      {
        signal,
        secret: (ref) => companions.text("Secret", ref),
      },
      store.instanceId,
    );
    cleanUps.push(host.close);
    const runtime = runtimeOf(options, {
      kinds: createKinds(accounts, {
        schemaCache: local ? undefined : join(cacheFolder(), "schemas"),
        workspaces: options.workspaces === false ? undefined : host,
      }),
      clock,
      budgets: new Budgets(clock, options.rateLimit),
      stackIsNamed: store.stackId !== undefined && store.stackId === stackNameOf(options),
      signal,
    });
    const status = await command({ options, runtime, accounts, store, stop, supply });
    if (!store.lost?.aborted) return status;
    // Not thrown, because the command has printed its result and --json promises one document.
    printError(messageOf(store.lost.reason));
    return EXIT.failed;
  } catch (error) {
    if (stop.signal.reason === "interrupted") return EXIT.interrupted;
    throw error;
  } finally {
    for (const cleanUp of cleanUps.reverse()) await cleanUp();
  }
}

export function reading(
  options: Options,
  companions: Companions,
  command: (session: Session<StoreReader>) => Promise<number>,
): Promise<number> {
  return inSession(options, companions, false, () => readState(options), command);
}

export function writing(
  options: Options,
  companions: Companions | undefined,
  command: (session: Session) => Promise<number>,
): Promise<number> {
  return inSession(options, companions, true, () => openState(options), command);
}
