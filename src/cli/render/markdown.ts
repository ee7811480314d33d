import type { CompositeReport } from "../../compose/load/report.ts";
import { describeUnusedApproval } from "../../engine/diff/approvals.ts";
import type { StackPlan } from "../../engine/plan.ts";
import type { ResourcePlan } from "../../engine/reconcile/resource-plan.ts";
import { formatDiagnostic } from "../../manifests/diagnostic.ts";
import { formatSkipped, serveFlagsFor } from "../../manifests/skipped.ts";
import { count as counted } from "../../model/text.ts";
import type { InputFindings } from "../input.ts";
import type { Line } from "../terminal.ts";
import { compositeLines, type Group, unchangedLines } from "./composites.ts";
import { type ConsentContext, needsConsent, waysToApproveIn } from "./consent.ts";
import {
  leftAloneLines,
  locationLines,
  notableGroups,
  resourcePlanLines,
  sandboxLimitLines,
  summaryOf,
} from "./plan.ts";

/** GitHub takes a comment of up to 65,536 characters. */
const LONGEST = 60_000;
/** For the warnings, and for the skipped kinds. */
const LONGEST_ASIDE = 6000;
const LONGEST_LINE = 400;

const textOf = (line: Line): string => (typeof line === "string" ? line : line.text);
const clipped = (text: string, longest = LONGEST_LINE): string =>
  text.length > longest ? `${text.slice(0, longest)}…` : text;
const sizeOf = (texts: readonly string[]): number => texts.reduce((size, text) => size + text.length + 1, 0);

/** All that comes from a manifest or from AWS stands in a fence that it cannot close, so none of it is markup. */
function fenced(lines: readonly Line[], language = "text"): string[] {
  const texts = lines.map(textOf).filter(Boolean);
  const runs = texts.flatMap((text) => text.match(/`+/g) ?? []);
  const fence = "`".repeat(runs.reduce((longest, run) => Math.max(longest, run.length + 1), 3));
  return texts.length === 0 ? [] : [fence + language, ...texts, fence, ""];
}

/** As many of the lines as there is room for, and the number of the rest. */
function fencedWithin(texts: readonly string[], room: number, longestLine = LONGEST_LINE): string[] {
  const shown: string[] = [];
  let left = room;
  for (const text of texts) {
    const line = clipped(text, longestLine);
    left -= line.length + 1;
    if (left < 0) break;
    shown.push(line);
  }
  const more = texts.length - shown.length;
  return fenced([...shown, more > 0 ? `and ${more} more, in the log of the run` : ""]);
}

/** What the plan does not cover: warnings about the input, and the objects that were skipped. */
function findingLines({ diagnostics, skippedKinds }: InputFindings, others: readonly string[] = []): string[] {
  const warnings = [...others, ...diagnostics.filter(({ severity }) => severity === "warning").map(formatDiagnostic)];
  const skipped = skippedKinds.reduce((total, { count }) => total + count, 0);
  const section = (heading: string, texts: readonly string[]): string[] =>
    texts.length === 0 ? [] : [heading, "", ...fencedWithin(texts, LONGEST_ASIDE)];
  return [
    ...section(
      `**${counted(skipped, "object")} skipped.** evenkeel does not serve these kinds:`,
      skippedKinds.map(formatSkipped),
    ),
    ...section("To serve Crossplane's AWS kinds among them, pass:", [serveFlagsFor(skippedKinds)].filter(Boolean)),
    ...section(`**${counted(warnings.length, "warning")}:**`, warnings),
  ];
}

/** In place of a plan that could not be made. */
export function markdownErrorLines(message: string, findings: InputFindings): string[] {
  const errors = findings.diagnostics.filter(({ severity }) => severity === "error").map(formatDiagnostic);
  const asides = findingLines(findings);
  const lines = [...message.split("\n"), ...errors];
  return ["### Plan failed.", "", ...fencedWithin(lines, LONGEST - sizeOf(asides), LONGEST_ASIDE), ...asides];
}

const severityOf = ({ destructive, action }: ResourcePlan): number => (destructive ? 2 : action === "blocked" ? 1 : 0);

function severityOfGroup({ composite, plans }: Group): number {
  const own = composite?.deletions.some(({ destructive }) => destructive)
    ? 2
    : Number(Boolean(composite?.problems.length));
  return plans.reduce((most, plan) => Math.max(most, severityOf(plan)), own);
}

function deletionLines(composites: readonly CompositeReport[] = []): string[] {
  const { length } = composites.flatMap(({ deletions }) => deletions).filter(({ destructive }) => destructive);
  return length === 0
    ? []
    : [`**Crossplane would delete ${counted(length, "resource")}**, and does not ask first.`, ""];
}

function lossLines(plans: readonly ResourcePlan[]): string[] {
  const [losing, waiting] = [plans.filter(({ destructive }) => destructive).length, plans.filter(needsConsent).length];
  if (losing === 0) return [];
  const which = waiting === losing ? "" : `${waiting} of them `;
  const consent = waiting === 0 ? "with approval" : `and ${which}cannot be applied without consent`;
  return [`**${losing} would lose data**, ${consent}.`, ""];
}

/** A plan for a pull request. What loses data or is blocked comes first, so that it is never what is cut. */
export function markdownLines(
  {
    resources,
    locations,
    leftAlone,
    unusedApprovals = [],
    warnings = [],
    composites,
  }: StackPlan & { readonly warnings?: readonly string[]; readonly composites?: readonly CompositeReport[] },
  findings: InputFindings,
  options: ConsentContext & { readonly sandbox?: boolean } = {},
): string[] {
  const asides = findingLines(findings, [...warnings, ...unusedApprovals.map(describeUnusedApproval)]);
  const waysFor = waysToApproveIn(resources, composites, options);
  const remedies = (plan: ResourcePlan): string[] =>
    needsConsent(plan) ? ["  Consent with:", ...waysFor(plan).map((line) => `  ${line}`)] : [];
  const longest = LONGEST - sizeOf(asides);
  const groups = notableGroups(resources, composites).toSorted((a, b) => severityOfGroup(b) - severityOfGroup(a));
  const whole = groups.flatMap(({ composite, plans }) => {
    const sorted = plans.toSorted((a, b) => severityOf(b) - severityOf(a));
    const [first = [], ...rest] = sorted.map((plan) => [...resourcePlanLines(plan), ...remedies(plan)]);
    return [[...(composite ? compositeLines(composite) : []), ...first], ...rest].map((lines) => lines.map(textOf));
  });
  // The end of a long line is the new value of a policy, so it goes only where there is no room.
  const entries = sizeOf(whole.flat()) <= longest ? whole : whole.map((lines) => lines.map((line) => clipped(line)));
  const shown: Line[] = [];
  let [room, count] = [longest, 0];
  for (const lines of entries) {
    room -= sizeOf(lines);
    if (room < 0) break;
    shown.push(...lines);
    count++;
  }
  return [
    `### ${summaryOf(resources, composites)}`,
    "",
    ...lossLines(resources),
    ...deletionLines(composites),
    ...fenced(shown, "diff"),
    ...(count < whole.length
      ? [`${whole.length - count} more are not shown. Run \`evenkeel plan\` for all of them.`, ""]
      : []),
    ...asides,
    ...fenced([
      ...locationLines(locations, options.sandbox)
        .slice(0, 10)
        .map((line) => clipped(textOf(line))),
      ...unchangedLines(resources, composites).map((line) => clipped(line, 3000)),
      ...sandboxLimitLines(resources),
      ...leftAloneLines(leftAlone).map((line) => clipped(textOf(line), 3000)),
    ]),
  ];
}
