import type { StackPlan } from "../engine/plan.ts";
import type { ResourcePlan } from "../engine/resource-plan.ts";
import { consentLines, isNotable, leftAloneLines, placeLines, resourcePlanLines, summaryOf } from "./render-plan.ts";
import type { Line } from "./terminal.ts";

/** GitHub takes a comment of up to 65,536 characters. */
const LONGEST = 60_000;
const LONGEST_LINE = 400;

const textOf = (line: Line): string => (typeof line === "string" ? line : line.text);
const clipped = (text: string): string => (text.length > LONGEST_LINE ? `${text.slice(0, LONGEST_LINE)}…` : text);
const sizeOf = (texts: readonly string[]): number => texts.reduce((size, text) => size + text.length + 1, 0);

/** All that comes from a manifest or from AWS stands in a fence that it cannot close, so none of it is markup. */
function fenced(lines: readonly Line[], language = "text"): string[] {
  const texts = lines.map(textOf).filter(Boolean);
  const runs = texts.flatMap((text) => text.match(/`+/g) ?? []);
  const fence = "`".repeat(runs.reduce((longest, run) => Math.max(longest, run.length + 1), 3));
  return texts.length === 0 ? [] : [fence + language, ...texts, fence, ""];
}

const gravityOf = ({ destructive, action }: ResourcePlan): number => (destructive ? 2 : action === "blocked" ? 1 : 0);

/** A plan for a pull request. What loses data or is blocked comes first, so that it is never what is cut. */
export function markdownLines({ resources, places, leftAlone }: StackPlan, sandbox: boolean | undefined): string[] {
  const notable = resources.filter(isNotable).toSorted((a, b) => gravityOf(b) - gravityOf(a));
  const whole = notable.map((plan) => [...resourcePlanLines(plan), ...consentLines([plan]).slice(1)].map(textOf));
  // The end of a long line is the new value of a policy, so it goes only where there is no room.
  const entries = sizeOf(whole.flat()) <= LONGEST ? whole : whole.map((lines) => lines.map(clipped));
  const shown: Line[] = [];
  let [room, count] = [LONGEST, 0];
  for (const lines of entries) {
    room -= sizeOf(lines);
    if (room < 0) break;
    shown.push(...lines);
    count++;
  }
  const losing = resources.filter(({ destructive }) => destructive).length;
  return [
    `### ${summaryOf(resources)}`,
    "",
    ...(losing > 0 ? [`**${losing} would lose data**, and cannot be applied without consent.`, ""] : []),
    ...fenced(shown, "diff"),
    ...(count < notable.length
      ? [`${notable.length - count} more are not shown. Run \`evenkeel plan\` for all of them.`, ""]
      : []),
    ...fenced([...placeLines(places, sandbox).slice(0, 10), ...leftAloneLines(leftAlone)].map(textOf).map(clipped)),
  ];
}
