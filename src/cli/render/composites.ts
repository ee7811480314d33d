// Groups a plan's resources under their claims.

import type { CompositeReport } from "../../compose/load/report.ts";
import type { ResourcePlan } from "../../engine/reconcile/resource-plan.ts";
import type { Address } from "../../model/address.ts";
import { abridged } from "../../model/collections.ts";
import { count } from "../../model/text.ts";
import type { Line } from "../terminal.ts";

/** A claim and its resources, or one resource that has no claim. */
export interface Group {
  readonly composite?: CompositeReport;
  readonly plans: readonly ResourcePlan[];
}

export function groupsOf(plans: readonly ResourcePlan[], composites: readonly CompositeReport[] = []): Group[] {
  const left = new Map(plans.map((plan) => [plan.address, plan]));
  const claims = composites.map((composite) => ({
    composite,
    plans: composite.resources.flatMap((one) => left.get(one) ?? []),
  }));
  for (const address of composites.flatMap(({ resources }) => resources)) left.delete(address);
  return [...[...left.values()].map((plan) => ({ plans: [plan] })), ...claims];
}

/** Where Crossplane manages a platform, that is nearly all of it, and would bury what a pull request changes. */
export function unchangedOfOthers(
  plans: readonly ResourcePlan[],
  composites: readonly CompositeReport[] = [],
): Set<Address> {
  const composed = new Set(composites.flatMap(({ resources }) => resources));
  // The one step is for the owner tag.
  const isUnchanged = ({ changes, steps, problems, destructive, waitingFor }: ResourcePlan): boolean =>
    changes.length === 0 && steps.length <= 1 && problems.length === 0 && !destructive && waitingFor === undefined;
  const matching = plans.filter((plan) => plan.action === "adopt" && plan.awaitsAdoption && isUnchanged(plan));
  return new Set(matching.map(({ address }) => address).filter((address) => composed.has(address)));
}

export function unchangedLines(plans: readonly ResourcePlan[], composites?: readonly CompositeReport[]): string[] {
  const addresses = [...unchangedOfOthers(plans, composites)];
  if (addresses.length === 0) return [];
  return [
    `Already as composed, but not managed by this stack: ${abridged(addresses)}.`,
    "To manage such a resource from here, stop what manages it now, and pass --adopt.",
  ];
}

export function hasNews({ problems, waitingFor, deletions, notes }: CompositeReport): boolean {
  return [problems, waitingFor, deletions, notes].some(({ length }) => length > 0);
}

/** The signs stay in the first column, where a diff in Markdown colours them. */
export function compositeLines({
  address,
  composition,
  problems,
  waitingFor,
  skipped,
  deletions,
  notes,
}: CompositeReport): Line[] {
  const red = (text: string): Line => ({ text, style: "red" });
  const skippedNames = skipped.map(({ kind, name }) => `${name} (${kind})`);
  return [
    { text: `# ${address}${composition === undefined ? "" : `, by the Composition ${composition}`}`, style: "bold" },
    ...notes.map((note) => `    note: ${note}`),
    ...waitingFor.map((text) => `    ${text}`),
    ...(skipped.length > 0 ? [`    skipped: ${skippedNames.join(", ")}`] : []),
    ...problems.flatMap(({ cause, remedy }) => [
      red(`! ${address}: blocked`),
      red(`    ${cause}`),
      ...(remedy ? [`      ${remedy}`] : []),
    ]),
    ...deletions.map(({ kind, name, destructive }) =>
      red(
        `- ${kind} ${name}: no longer composed, so Crossplane deletes it${destructive ? ", and its resource in AWS. MAY LOSE DATA" : ". Its resource in AWS is kept"}`,
      ),
    ),
    "",
  ];
}

/** What the line of totals says beside the resources. */
export function compositeTotals(composites: readonly CompositeReport[] = []): string[] {
  const blocked = composites.filter(({ problems }) => problems.length > 0).length;
  const [deletions, waiting] = [
    composites.flatMap((one) => one.deletions),
    composites.flatMap((one) => one.waitingFor),
  ];
  return [
    ...(deletions.length > 0 ? [`${deletions.length} for Crossplane to delete`] : []),
    ...(waiting.length > 0 ? [`${waiting.length} to plan later`] : []),
    ...(blocked > 0 ? [`${count(blocked, "claim")} blocked`] : []),
  ];
}
