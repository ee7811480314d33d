import type { ConfigSources } from "../manifests/config-sources.ts";
import { systemClock } from "../model/clock.ts";
import type { Store, StoreReader } from "../model/store.ts";
import { messageOf, UserError } from "../model/user-error.ts";
import * as stack from "../stack/session.ts";
import { jsonLog } from "./json-log.ts";
import { EXIT, type Options } from "./options.ts";
import { printError, printLog, warningLines } from "./terminal.ts";

export type Session<Access extends StoreReader = Store> = stack.Session<Access> & {
  readonly options: Options;
  /** Ends the time limit on starting up. */
  started(): void;
};

/** The first signal stops the run cleanly. A second ends it at once, which is safe too: intents are on disk. */
export function stopOnSignals(stop: AbortController, endless: boolean): () => void {
  // For a command that never ends by itself, SIGTERM is the ordinary way to end.
  const reasonOf = (signal: NodeJS.Signals): string => (endless && signal === "SIGTERM" ? "ended" : "interrupted");
  const onSignal = (signal: NodeJS.Signals): void =>
    stop.signal.aborted ? process.exit(EXIT.interrupted) : stop.abort(reasonOf(signal));
  process.on("SIGINT", onSignal).on("SIGTERM", onSignal);
  return () => void process.off("SIGINT", onSignal).off("SIGTERM", onSignal);
}

/** `--timeout` also limits opening the state and planning, until `started` is aborted. The sandbox cannot stall. */
function limitStartup({ timeout, sandbox }: Options, stop: AbortController, started: AbortSignal): void {
  if (timeout === undefined || sandbox) return;
  void systemClock.sleep(timeout, started).then(() => started.aborted || stop.abort("timed out"));
}

export async function untilSignalled(
  options: Options,
  command: (stop: AbortController, started: () => void) => Promise<number>,
): Promise<number> {
  const [stop, startup] = [new AbortController(), new AbortController()];
  const restoreSignals = stopOnSignals(stop, options.realTime ?? false);
  limitStartup(options, stop, startup.signal);
  try {
    return await command(stop, () => startup.abort());
  } catch (error) {
    if (stop.signal.reason === "interrupted") return EXIT.interrupted;
    if (stop.signal.reason !== "timed out" || startup.signal.aborted) throw error;
    const cause = error instanceof UserError ? `\n${error.message}` : "";
    throw new UserError(`The run timed out before it could start. Nothing was changed.${cause}`);
  } finally {
    startup.abort();
    restoreSignals();
  }
}

export function warningOfFragileState(options: Options): Options {
  const onFragileState = (message: string): void => {
    // A command that never ends logs JSON lines.
    if (options.realTime) jsonLog(systemClock)("warn", "new-state", { message });
    else printLog(warningLines([message]));
  };
  return { ...options, onFragileState };
}

export function reading(
  options: Options,
  configSources: ConfigSources,
  command: (session: Session<StoreReader>) => Promise<number>,
): Promise<number> {
  return untilSignalled(options, (stop, started) =>
    stack.reading(options, configSources, stop, (session) => command({ ...session, options, started })),
  );
}

export function writing(
  options: Options,
  configSources: ConfigSources | undefined,
  command: (session: Session) => Promise<number>,
): Promise<number> {
  return untilSignalled(options, (stop, started) =>
    stack.writing(warningOfFragileState(options), configSources, stop, async (session) => {
      const status = await command({ ...session, options, started });
      if (!session.store.lost?.aborted) return status;
      // Not thrown, because the command has printed its result and --json promises one document.
      printError(messageOf(session.store.lost.reason));
      return EXIT.failed;
    }),
  );
}
