import type { Tally } from "../aws/aws.ts";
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
}

export type Request = ApplyRequest & { readonly exports?: Exports };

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
  return { ...result, calls, outputs: await outputsOf(request.exports ?? new Map(), store, result) };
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
  const { outcomes, calls, leftAlone, outputs } = report;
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
    ...accounts.tally,
    stopped: store.lost?.aborted ? "lease lost" : stop.signal.reason,
  };
}
