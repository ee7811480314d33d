// What a run of many seeds prints, and the check on how much of it was excused.
import type { Suite } from "./suite.ts";

/** A few seeds say nothing about a share. */
const FEWEST_SEEDS = 50;

const row = (amount: number | string, text: string) => `${String(amount).padStart(10)} ${text}`;

export function summaryOf(
  { excuses }: Suite,
  totals: Map<string, number>,
  seeds: number,
): { lines: string[]; isWithinCeilings: boolean } {
  const groups = Object.entries(excuses);
  const sum = (names: readonly string[]) => names.reduce((total, name) => total + (totals.get(name) ?? 0), 0);
  const percent = (amount: number) => (100 * amount) / sum(["slots"]);
  const named = new Set(["slots", "converged", ...groups.flatMap(([, { names }]) => names)]);
  const above = groups.filter(([, { names, ceiling }]) => seeds >= FEWEST_SEEDS && percent(sum(names)) > ceiling);
  const lines = [
    ...[...totals].sort().flatMap(([name, amount]) => (named.has(name) ? [] : row(amount, name))),
    row(sum(["slots"]), "slots were judged"),
    row(sum(["converged"]), `converged and were destroyed (${percent(sum(["converged"])).toFixed(1)}%)`),
    ...groups.flatMap(([group, { names, ceiling }]) => [
      row(sum(names), `${group} (${percent(sum(names)).toFixed(1)}%, ceiling ${ceiling}%)`),
      ...names.map((name) => row("", row(sum([name]), name))),
    ]),
    ...above.map(([group]) => `The share that is "${group}" is above its ceiling.`),
  ];
  return { lines, isWithinCeilings: above.length === 0 };
}
