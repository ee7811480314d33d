import { createInterface } from "node:readline/promises";
import { planForReview } from "../engine/plan.ts";
import type { ResourcePlan } from "../engine/reconcile/resource-plan.ts";
import { forPrompt } from "../engine/review/prompt.ts";
import { UserError } from "../model/user-error.ts";
import { exportWarnings } from "../stack/program-outputs.ts";
import type { Request } from "../stack/results.ts";
import { needsConsent } from "./render/consent.ts";
import { locationLines, planLines } from "./render/plan.ts";
import type { Session } from "./session.ts";
import { printLog, printResult, warningLines } from "./terminal.ts";

async function ask(question: string, stop: AbortController): Promise<string> {
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  terminal.on("SIGINT", () => stop.abort("interrupted"));
  try {
    const ended = new Promise<string>((resolve) => terminal.once("close", () => resolve("\n")));
    // Ctrl-D rejects the question on later versions of Node, and only closes the input on earlier ones.
    const answer = terminal.question(question, { signal: stop.signal }).catch(() => "\n");
    const typed = await Promise.race([answer, ended]);
    if (typed === "\n") printLog([""]);
    return typed.trim().toLowerCase();
  } finally {
    terminal.close();
  }
}

/** Shows the plan and asks about it. Returns the request with the consent that was given, or throws if refused. */
export async function confirm({ runtime, store, options, stop, started }: Session, request: Request): Promise<Request> {
  const planned = await planForReview(runtime, store, request);
  stop.signal.throwIfAborted();
  started();
  printLog(locationLines(planned.locations, options.sandbox));
  (options.json ? printLog : printResult)(planLines(planned, request.composites));
  printLog(warningLines(exportWarnings(runtime, request, planned)));

  const declared = new Set(request.resources.map(({ address }) => address));
  const lacksConsent = (resource: ResourcePlan): boolean =>
    needsConsent(resource) && !request.allowDestroy?.has(resource.address);
  // Dropping a record is a change too, though it makes no call.
  const acts = ({ address, action, calls, awaitsAdoption }: ResourcePlan): boolean =>
    !awaitsAdoption && (calls.length > 0 || (action !== "blocked" && (action !== "none" || !declared.has(address))));
  const reviewed = forPrompt(planned.reviewed, planned.resources);
  const agreed: Request = { ...request, reviewed, observed: planned.observed };
  if (!planned.resources.some(acts)) return agreed;
  if (!process.stdin.isTTY)
    throw new UserError("Nothing was changed: there is no terminal to ask on. Pass --yes to go ahead.");

  // A step that loses data needs the whole word.
  const atStake = planned.resources.some((resource) => resource.destructive && !lacksConsent(resource));
  const answer = await ask(atStake ? 'This loses data. Type "yes" to go ahead: ' : "Go ahead? [y/N] ", stop);
  if (answer !== "yes" && (atStake || answer !== "y")) throw new UserError("Cancelled. Nothing was changed.");

  const approvals = new Map(request.approvals);
  for (const { address, steps, approvalDigest } of planned.resources.filter(
    (resource) => acts(resource) && lacksConsent(resource),
  )) {
    printLog(
      steps.flatMap(({ loses }) => (loses ? { text: `${address} would lose ${loses}.`, style: "red" as const } : [])),
    );
    const consent = await ask('Type "yes" to consent, or anything else to go on without those steps: ', stop);
    stop.signal.throwIfAborted();
    if (consent === "yes" && approvalDigest !== undefined)
      approvals.set(address, [approvals.get(address) ?? [], approvalDigest].flat());
  }
  return { ...agreed, approvals };
}
