import type { ApplyRequest } from "../engine/apply.ts";
import type { RunEvent } from "../engine/events.ts";
import type { Address } from "../model/address.ts";
import { NEVER } from "../model/clock.ts";
import { formatDuration, formatTime } from "../model/duration.ts";
import type { Outcome } from "../model/outcome.ts";
import { applyAndReport, type Report, type Request, summaryOf } from "../stack/results.ts";
import { confirm } from "./confirm.ts";
import { EXIT } from "./options.ts";
import { showProgress } from "./progress.ts";
import { unusedApprovalLines } from "./render-consent.ts";
import { isNotable, leftAloneLines, locationLines, problemLines, resourcePlanLines } from "./render-plan.ts";
import type { Session } from "./session.ts";
import { count, type Line, printJson, printLog, printResult, warningLines } from "./terminal.ts";

type Timed = Report & { readonly elapsed: number };

async function run(session: Session, request: Request): Promise<Timed> {
  const { runtime, options, stop } = session;
  const { clock } = runtime;
  const startedAt = clock.now();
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
    if (options.yes) progress.aside(() => printLog(locationLines(locations, options.sandbox)));
    if (options.timeout === undefined) return;
    void clock.sleep(options.timeout, ended.signal).then(() => ended.signal.aborted || stop.abort("timed out"));
  };
  const onStop = (): void => progress.aside(() => printLog(["Stopping once the calls in progress have ended."]));
  stop.signal.addEventListener("abort", onStop, { signal: ended.signal });
  try {
    const result = await applyAndReport(session, { ...request, onStart, onEvent });
    return { ...result, elapsed: clock.now() - startedAt };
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
    ...outcomes.flatMap(([address, outcome]) => outcomeLines(address, outcome)),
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
  const report = await run(session, options.yes ? request : await confirm(session, request));
  const leftAlone = verb === "settled" ? report.leftAlone : [];
  printLog(warningLines(report.outputs.warnings));
  printLog(unusedApprovalLines(report));
  if (options.json) printJson(summaryOf(session, { ...report, leftAlone }));
  else
    printResult([...leftAloneLines(leftAlone), ...reportLines(session, report, verb), ...outputLines(report.outputs)]);
  if (stop.signal.reason === "interrupted") return EXIT.interrupted;
  return [...report.outcomes.values()].every((outcome) => outcome?.type === "settled") ? EXIT.done : EXIT.failed;
}
