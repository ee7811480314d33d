import type { ApplyRequest } from "../engine/apply.ts";
import type { RunEvent } from "../engine/events.ts";
import type { Address } from "../model/address.ts";
import { NEVER } from "../model/clock.ts";
import { formatDuration, formatTime } from "../model/duration.ts";
import type { Outcome } from "../model/outcome.ts";
import { count } from "../model/text.ts";
import { inRounds } from "../stack/compose/rounds.ts";
import { applyAndReport, isSettled, type Report, type Request, summaryOf } from "../stack/results.ts";
import { confirm } from "./confirm.ts";
import { EXIT } from "./options.ts";
import { showProgress } from "./progress.ts";
import { compositeLines, hasNews } from "./render/composites.ts";
import { unusedApprovalLines } from "./render/consent.ts";
import { isNotable, leftAloneLines, locationLines, problemLines, resourcePlanLines } from "./render/plan.ts";
import type { Session } from "./session.ts";
import { type Line, printJson, printLog, printResult, warningLines } from "./terminal.ts";

type Timed = Report & { readonly elapsed: number };

/** `spent` is the time that earlier rounds have taken. */
async function run(session: Session, request: Request, spent: number): Promise<Report> {
  const { runtime, options, stop } = session;
  const { clock } = runtime;
  const progress = await showProgress(clock);
  const onEvent = (event: RunEvent): void => {
    // Without --yes the plan has been shown already.
    if (event.type === "planned" && options.yes && !options.json && isNotable(event.plan)) {
      progress.aside(() => printResult(resourcePlanLines({ ...event.plan, problems: [] })));
    }
    progress.onEvent(event);
  };
  const ended = new AbortController();
  const onStart: ApplyRequest["onStart"] = ({ locations }) => {
    session.started();
    if (options.yes && spent === 0) progress.aside(() => printLog(locationLines(locations, options.sandbox)));
    if (options.timeout === undefined) return;
    void clock
      .sleep(Math.max(0, options.timeout - spent), ended.signal)
      .then(() => ended.signal.aborted || stop.abort("timed out"));
  };
  const onStop = (): void => progress.aside(() => printLog(["Stopping once the calls in progress have ended."]));
  stop.signal.addEventListener("abort", onStop, { signal: ended.signal });
  try {
    return await applyAndReport(session, { ...request, onStart, onEvent });
  } finally {
    ended.abort();
    progress.close();
  }
}

function retryState({ at, class: kind, byUser }: Extract<Outcome, { type: "retry" }>): string {
  if (at === NEVER) return "failed, and is not tried again until its spec changes, or with --retry-now";
  if (kind === "quota") return `can go on at ${formatTime(at)}`;
  return `failed; the next try is due at ${formatTime(at)}, or ${byUser ? "with --retry-now" : "at the next run"}`;
}

function outcomeLines(address: Address, outcome: Outcome | undefined): Line[] {
  if (outcome === undefined) return [];
  if (outcome.type === "settled") return outcome.note ? [`${address}: ${outcome.note}.`] : [];
  if (outcome.type === "waiting") return [`${address}: still waiting for ${outcome.reason}`];
  const state = outcome.type === "blocked" ? "blocked" : retryState(outcome);
  return [{ text: `${address}: ${state}`, style: "red" }, ...problemLines(outcome.problems)];
}

function reportLines({ accounts, options, stop }: Session, report: Timed, verb: string): Line[] {
  const outcomes = [...report.outcomes];
  const settled = outcomes.filter(([, outcome]) => outcome?.type === "settled").length;
  const { reads, writes, failedWrites } = accounts.tally;
  const time = `${formatDuration(report.elapsed)}${options.sandbox ? " of sandbox time" : ""}`;
  const calls = `${count(reads, "read")}, ${count(writes, "write")}${failedWrites > 0 ? ` (${failedWrites} not accepted)` : ""}`;
  return [
    ...(report.composites ?? []).filter(hasNews).flatMap(compositeLines),
    ...outcomes.flatMap(([address, outcome]) => outcomeLines(address, outcome)),
    ...(report.unfinished === undefined ? [] : [{ text: report.unfinished, style: "red" as const }]),
    ...(stop.signal.aborted
      ? [
          `The run ${stop.signal.reason === "interrupted" ? "was interrupted" : "timed out"}. Run the command again to go on from here.`,
        ]
      : []),
    { text: `${settled} of ${count(outcomes.length, "resource")} ${verb} in ${time}: ${calls}.`, style: "bold" },
  ];
}

function outputLines({ values }: Report["outputs"]): Line[] {
  const lines = Object.entries(values).map(([name, value]) => `  ${name}: ${JSON.stringify(value)}`);
  return lines.length > 0 ? ["", { text: "Outputs:", style: "bold" }, ...lines] : [];
}

/** Asks unless told not to, runs, and reports. `verb` says what became of the resources that settled. */
export async function execute(session: Session, request: Request, verb: "settled" | "removed"): Promise<number> {
  const { options, stop } = session;
  const { clock, signal } = session.runtime;
  let elapsed = 0;
  const result = await inRounds(request, signal, async (round) => {
    const agreed = options.yes ? round : await confirm(session, round);
    const startedAt = clock.now();
    return run(session, agreed, elapsed).finally(() => {
      elapsed += clock.now() - startedAt;
    });
  });
  const report = { ...result, elapsed };
  const leftAlone = verb === "settled" ? report.leftAlone : [];
  printLog(warningLines(report.outputs.warnings));
  printLog(unusedApprovalLines(report));
  if (options.json) printJson(summaryOf(session, { ...report, leftAlone }));
  else
    printResult([...leftAloneLines(leftAlone), ...reportLines(session, report, verb), ...outputLines(report.outputs)]);
  if (stop.signal.reason === "interrupted") return EXIT.interrupted;
  return isSettled(report) ? EXIT.done : EXIT.failed;
}
