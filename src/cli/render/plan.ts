import type { CompositeReport } from "../../compose/load/report.ts";
import type { Action } from "../../engine/diff/diff.ts";
import type { StackPlan } from "../../engine/plan.ts";
import type { ResourcePlan } from "../../engine/reconcile/resource-plan.ts";
import type { Address } from "../../model/address.ts";
import { formatChange, formatValue } from "../../model/change-text.ts";
import { abridged } from "../../model/collections.ts";
import { describeLocation, type Location } from "../../model/location.ts";
import { describeCall, type Problem } from "../../model/step.ts";
import { SANDBOX_LIMIT, USE_AN_EMULATOR } from "../../stack/provider/sandbox-limit.ts";
import type { Line, Style } from "../terminal.ts";
import {
  compositeLines,
  compositeTotals,
  type Group,
  groupsOf,
  hasNews,
  unchangedLines,
  unchangedOfOthers,
} from "./composites.ts";

const LOOKS: Readonly<Record<Action, { readonly sign: string; readonly style?: Style }>> = {
  create: { sign: "+", style: "green" },
  adopt: { sign: ">", style: "cyan" },
  update: { sign: "~", style: "yellow" },
  replace: { sign: "±", style: "red" },
  delete: { sign: "-", style: "red" },
  blocked: { sign: "!", style: "red" },
  none: { sign: "=" },
};

export function problemLines(problems: readonly Problem[]): Line[] {
  return problems.flatMap(({ cause, remedy }): Line[] => [
    { text: `    ${cause}`, style: "red" },
    ...(remedy ? [`      ${remedy}`] : []),
  ]);
}

/** Whether a resource's plan has anything to print. */
export function isNotable({ action, changes, notes, waitingFor }: ResourcePlan): boolean {
  return action !== "none" || changes.length > 0 || notes.length > 0 || waitingFor !== undefined;
}

export function resourcePlanLines(plan: ResourcePlan): Line[] {
  const { address, action, changes, steps, after, waitingFor, problems, notes } = plan;
  const { sign, style } = LOOKS[action];
  return [
    { text: `${sign} ${address}: ${action === "none" ? "no change" : action}`, style },
    ...changes.map(
      (change) => `    ${action === "create" ? `${change.path}: ${formatValue(change.to)}` : formatChange(change)}`,
    ),
    ...(steps.length > 0 && after.length > 0 ? [`    after ${after.join(", ")}`] : []),
    ...(waitingFor ? [`    waits for ${waitingFor}`] : []),
    ...steps.map(({ call, summary, loses, notBefore }, at): Line => {
      const text = `    ${at + 1}. ${describeCall({ call, summary })}${notBefore ? `, not before ${notBefore}` : ""}`;
      return loses
        ? { text: `${text}. LOSES DATA${plan.approved ? " (approved)" : ""}: ${loses}`, style: "red" }
        : { text, style: "dim" };
    }),
    ...problemLines(problems),
    ...notes.filter((note) => note !== SANDBOX_LIMIT).map((note) => `    note: ${note}`),
    "",
  ];
}

export function locationLines(locations: readonly Location[], sandbox: boolean | undefined): Line[] {
  if (sandbox) return [{ text: "In the sandbox. Nothing here reaches AWS.", style: "dim" }];
  return locations
    .filter(({ account }) => account !== undefined)
    .map((location) => ({ text: `In ${describeLocation(location)}.`, style: "dim" }));
}

export function leftAloneLines(addresses: readonly Address[]): Line[] {
  if (addresses.length === 0) return [];
  return [`In the state but not in the files, and left alone: ${abridged(addresses)}.`];
}

export function summaryOf(plans: readonly ResourcePlan[], composites?: readonly CompositeReport[]): string {
  const parts = (Object.keys(LOOKS) as Action[]).flatMap((action) => {
    const amount = plans.filter((plan) => plan.action === action).length;
    const label = action === "none" ? "unchanged" : action === "blocked" ? "blocked" : `to ${action}`;
    return amount > 0 ? `${amount} ${label}` : [];
  });
  return `Plan: ${[...parts, ...compositeTotals(composites)].join(", ") || "nothing to do"}.`;
}

/** Said once, since it holds for every provider-backed resource. */
export function sandboxLimitLines(plans: readonly ResourcePlan[]): Line[] {
  const { length } = plans.filter(({ notes }) => notes.includes(SANDBOX_LIMIT));
  return length === 0 ? [] : [`The sandbox can only plan ${length} of these. To apply them, ${USE_AN_EMULATOR}.`];
}

/** The groups that have anything to print, each with only those of its resources. */
export function notableGroups(plans: readonly ResourcePlan[], composites?: readonly CompositeReport[]): Group[] {
  const unchanged = unchangedOfOthers(plans, composites);
  const groups = groupsOf(
    plans.filter((plan) => isNotable(plan) && !unchanged.has(plan.address)),
    composites,
  );
  return groups.filter(({ composite, plans: own }) => own.length > 0 || (composite && hasNews(composite)));
}

export function planLines({ resources }: StackPlan, composites?: readonly CompositeReport[]): Line[] {
  return [
    ...notableGroups(resources, composites).flatMap(({ composite, plans }) => [
      ...(composite ? compositeLines(composite) : []),
      ...plans.flatMap(resourcePlanLines),
    ]),
    { text: summaryOf(resources, composites), style: "bold" },
    ...unchangedLines(resources, composites),
    ...sandboxLimitLines(resources),
  ];
}
