import type { RunEvent } from "../engine/events.ts";
import { formatDiagnostic, InvalidInput } from "../manifests/diagnostic.ts";
import { UserError } from "../model/user-error.ts";
import { inRounds } from "../stack/compose/rounds.ts";
import { destructionOf } from "../stack/destruction.ts";
import { type Input, readInput, readResources } from "../stack/input/read.ts";
import {
  applyAndReport,
  isSettled,
  type Request,
  summaryOf,
  summaryOfApprovals,
  summaryOfOutcome,
} from "../stack/results.ts";
import { applyRequestOf, planAndSave, readApplyInput } from "../stack/saved-plan/runs.ts";
import { reading, type Session, writing } from "../stack/session.ts";
import type { Settings } from "../stack/settings.ts";
import { existingState } from "../stack/state/stored.ts";
import { keepWatching, type WatchLog } from "../stack/watch/watching.ts";
import { EvenkeelError } from "./error.ts";
import { type CallName, settingsOf } from "./options.ts";
import type {
  ApplyOptions,
  ApplyResult,
  DestroyOptions,
  PlanOptions,
  PlanResult,
  StackEvent,
  StackOptions,
  WatchOptions,
} from "./types.ts";

// The SDK is pinned and bundled, so its notice about future releases does not concern our users.
process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED ??= "true";

interface Call {
  readonly settings: Settings;
  readonly log: WatchLog & { warn(message: string): void };
  readonly stop: AbortController;
}

function eventOf(event: RunEvent): StackEvent {
  const { address } = event;
  if (event.type === "planned") return { type: "planned", address, plan: event.plan };
  if (event.type === "progress") return { type: "progress", address, message: event.text };
  if (event.type === "outcome") return { type: "outcome", address, ...summaryOfOutcome(event.outcome) };
  const { call, summary, changes, error } = event.write;
  return { type: "write", address, call, summary, changes, error };
}

/** Ties the caller's signal and listener to one run, and gives its errors their public class. */
async function run<T>(name: CallName, options: StackOptions, work: (call: Call) => Promise<T>): Promise<T> {
  const stop = new AbortController();
  const abort = (): void => stop.abort("aborted");
  let thrown: { readonly error: unknown } | undefined;
  const fail = (error: unknown): void => {
    thrown ??= { error };
    abort();
  };
  const emit = (event: StackEvent): void => {
    try {
      // A copy, since the engine goes on using what it is made of.
      options.onEvent?.(structuredClone(event));
    } catch (error) {
      fail(error);
    }
  };
  const warn = (message: string): void => emit({ type: "warning", message });
  const log: Call["log"] = {
    warn,
    diagnostic: (diagnostic) => emit({ type: "diagnostic", diagnostic }),
    skipped: warn,
    notLoaded: warn,
    claimWaiting: (address, message) => warn(`${address}: ${message}`),
    unusedApproval: warn,
    removalPending: ({ message }) => warn(message),
    removalCancelled: (_address, message) => warn(message),
    loaded: ({ resources }) => emit({ type: "loaded", resources }),
    onEvent: (event) => emit(eventOf(event)),
  };
  try {
    const settings = { ...(await settingsOf(name, options, fail)), onFragileState: warn };
    options.signal?.throwIfAborted();
    options.signal?.addEventListener("abort", abort);
    const result = await work({ settings, log, stop });
    if (thrown) throw thrown.error;
    return result;
  } catch (error) {
    if (thrown) throw thrown.error;
    if (!(error instanceof UserError)) throw error;
    options?.signal?.throwIfAborted?.();
    const diagnostics = error instanceof InvalidInput ? error.diagnostics : [];
    const errors = diagnostics.filter(({ severity }) => severity === "error").map(formatDiagnostic);
    throw new EvenkeelError([error.message, ...errors].join("\n"), diagnostics);
  } finally {
    options?.signal?.removeEventListener?.("abort", abort);
  }
}

async function execute(session: Session, request: Request, { onEvent, warn }: Call["log"]): Promise<ApplyResult> {
  const report = await inRounds(request, session.runtime.signal, (one) => applyAndReport(session, { ...one, onEvent }));
  for (const warning of report.outputs.warnings) warn(warning);
  return { ...summaryOf(session, report), settled: isSettled(report) };
}

export function plan(options: PlanOptions): Promise<PlanResult> {
  return run("plan", options, async ({ settings, log, stop }) => {
    const loaded = await readResources(settings, log, stop.signal);
    return reading(settings, loaded.configSources, stop, async (session) => {
      const planned = await planAndSave(session, loaded);
      for (const warning of planned.warnings ?? []) log.warn(warning);
      options.signal?.throwIfAborted();
      const {
        resources,
        leftAlone,
        input: { composites },
      } = planned;
      return { resources, leftAlone, ...summaryOfApprovals(planned), ...(composites && { composites }) };
    });
  });
}

export function apply(options: ApplyOptions): Promise<ApplyResult> {
  return run("apply", options, async ({ settings: given, log, stop }) => {
    const read = (from: Settings): Promise<Input> => readResources(from, log, stop.signal);
    const { options: settings, loaded, saved } = await readApplyInput(given, read, log.warn);
    return writing(settings, loaded.configSources, stop, async (session) =>
      execute(session, await applyRequestOf(session, loaded, saved), log),
    );
  });
}

export function destroy(options: DestroyOptions): Promise<ApplyResult> {
  return run("destroy", options, async ({ settings, log, stop }) => {
    if (!options.addresses?.length) throw new UserError('destroy needs addresses. ["*"] is all that the state holds.');
    const { resources, configSources } = await readInput(settings, "refuse", log, stop.signal);
    await existingState(settings);
    // One options object may serve for apply too, and its approvals are meant for that.
    return writing({ ...settings, approve: undefined }, configSources, stop, async (session) => ({
      ...(await execute(session, await destructionOf(options.addresses, resources, session), log)),
      leftAlone: [],
    }));
  });
}

export function watch(options: WatchOptions): Promise<void> {
  return run("watch", options, ({ settings, log, stop }) =>
    writing({ ...settings, realTime: true }, undefined, stop, async (session) => {
      await keepWatching(session, log);
      session.store.lost?.throwIfAborted();
    }),
  );
}
