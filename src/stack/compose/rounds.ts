// An apply goes on for as long as its claims render more.

import type { Loaded } from "../../manifests/load.ts";
import { sameJson } from "../../model/json.ts";
import { UserError } from "../../model/user-error.ts";
import type { Report, Request } from "../results.ts";

/** A function can give a new resource for each one that it sees. */
export const MOST_ROUNDS = 20;

export function isSameSet(a: Loaded, b: Loaded): boolean {
  return sameJson(a.resources, b.resources) && sameJson([...a.skippedAddresses], [...b.skippedAddresses]);
}

function joined(earlier: Report, later: Report): Report {
  const calls = new Map(earlier.calls);
  for (const [address, made] of later.calls) calls.set(address, [...(calls.get(address) ?? []), ...made]);
  const isUnused = (one: unknown): boolean => earlier.unusedApprovals.some((other) => sameJson(one, other));
  return {
    ...later,
    outcomes: new Map([...earlier.outcomes, ...later.outcomes]),
    calls,
    unusedApprovals: later.unusedApprovals.filter(isUnused),
  };
}

/** A refusal is worded for a run that has yet to start. */
const afterWork = (message: string): string => message.replace(/Nothing was (changed|done)/, "Nothing more was $1");

/** `round` applies one request. What goes wrong between two rounds is reported with what the earlier ones did. */
export async function inRounds(
  first: Request,
  signal: AbortSignal,
  round: (request: Request) => Promise<Report>,
): Promise<Report> {
  let report = await round(first);
  for (let rounds = 1; first.nextRound && !signal.aborted; rounds++) {
    try {
      const next = await first.nextRound();
      if (!next.request) return { ...report, composites: next.composites };
      if (first.reviewed)
        throw new UserError("The claims now render more than the saved plan showed. Make a new plan, and review that.");
      if (rounds === MOST_ROUNDS)
        throw new UserError(
          `The claims still render something new after ${MOST_ROUNDS} rounds. Check that their functions give the same result twice.`,
        );
      report = joined(report, await round(next.request));
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      return { ...report, unfinished: afterWork(error.message) };
    }
  }
  return report;
}
