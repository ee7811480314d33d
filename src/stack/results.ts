import type { Tally } from "../aws/aws.ts";
import type { CompositeReport } from "../compose/load/report.ts";
import { type ApplyRequest, type ApplyResult, apply } from "../engine/apply.ts";
import type { UnusedApproval } from "../engine/diff/approvals.ts";
import { checkOutputs } from "../engine/plan.ts";
import type { Address } from "../model/address.ts";
import { NEVER } from "../model/clock.ts";
import { formatTime } from "../model/duration.ts";
import type { Outcome } from "../model/outcome.ts";
import type { Problem } from "../model/step.ts";
import { type Exports, type Outputs, outputsOf } from "./program-outputs.ts";
import type { Session } from "./session.ts";

export interface Report extends ApplyResult {
  /** The accepted writes of each resource. */
  readonly calls: ReadonlyMap<Address, readonly string[]>;
  readonly outputs: Outputs;
  readonly composites?: readonly CompositeReport[];
  /** Why the claims could not be rendered or applied to the end. */
  readonly unfinished?: string;
}

export interface Request extends ApplyRequest {
  readonly exports?: Exports;
  readonly composites?: readonly CompositeReport[];
  /** Renders the claims again. It gives a request if their resources have changed. */
  nextRound?(): Promise<{ readonly composites: readonly CompositeReport[]; readonly request?: Request }>;
}

export function isSettled({ outcomes, composites = [], unfinished }: Report): boolean {
  const isWhole = composites.every(({ problems, waitingFor }) => problems.length + waitingFor.length === 0);
  return isWhole && unfinished === undefined && [...outcomes.values()].every((one) => one?.type === "settled");
}

interface OutcomeSummary {
  readonly outcome: Outcome["type"];
  readonly waitingFor?: string;
  readonly problems: readonly Problem[];
  readonly note?: string;
  readonly nextAttemptAt?: string;
}

/** `apply --json`, and the library's result. Programs depend on these names. */
interface Summary extends Tally {
  readonly resources: readonly (OutcomeSummary & { readonly address: Address; readonly calls: readonly string[] })[];
  readonly leftAlone: readonly Address[];
  readonly outputs: Outputs["values"];
  readonly unusedApprovals?: readonly UnusedApproval[];
  readonly composites?: readonly CompositeReport[];
  readonly unfinished?: string;
  readonly stopped?: string;
}

export async function applyAndReport({ runtime, store }: Session, request: Request): Promise<Report> {
  await checkOutputs(runtime, store, request);
  const calls = new Map<Address, string[]>();
  const result = await apply(runtime, store, {
    ...request,
    onEvent: (event) => {
      if (event.type === "wrote" && event.write.error === undefined)
        calls.set(event.address, [...(calls.get(event.address) ?? []), event.write.call]);
      request.onEvent?.(event);
    },
  });
  const outputs = await outputsOf(request.exports ?? new Map(), store, result);
  return { ...result, calls, outputs, composites: request.composites };
}

/** The member is there only if it has something to say. */
export function summaryOfApprovals({
  unusedApprovals,
}: Pick<ApplyResult, "unusedApprovals">): Pick<Summary, "unusedApprovals"> {
  return unusedApprovals.length > 0 ? { unusedApprovals } : {};
}

export function summaryOfOutcome(outcome: Outcome | undefined): OutcomeSummary {
  return {
    outcome: outcome?.type ?? "waiting",
    waitingFor: outcome?.type === "waiting" ? outcome.reason : undefined,
    problems: outcome && "problems" in outcome ? outcome.problems : [],
    note: outcome?.type === "settled" ? outcome.note : undefined,
    nextAttemptAt: outcome?.type === "retry" && outcome.at !== NEVER ? formatTime(outcome.at) : undefined,
  };
}

export function summaryOf({ accounts, stop, store }: Session, report: Report): Summary {
  const { outcomes, calls, leftAlone, outputs, composites, unfinished } = report;
  const resources = [...outcomes].map(([address, outcome]) => ({
    address,
    calls: calls.get(address) ?? [],
    ...summaryOfOutcome(outcome),
  }));
  return {
    resources,
    leftAlone,
    outputs: outputs.values,
    ...summaryOfApprovals(report),
    ...(composites && { composites }),
    ...(unfinished !== undefined && { unfinished }),
    ...accounts.tally,
    stopped: store.lost?.aborted ? "lease lost" : stop.signal.reason,
  };
}
