import type { UpdateTableInput } from "@aws-sdk/client-dynamodb";
import { SECOND } from "../../../model/clock.ts";
import type { PlanRequest } from "../../../model/kind.ts";
import type { Change, Plan, Problem, Step } from "../../../model/step.ts";
import type { Comparison } from "../../shared/comparison.ts";
import { tableKey } from "../../shared/link-keys.ts";
import type { Write } from "../service.ts";
import type { LiveTable } from "./live.ts";
import type { TableSpec } from "./spec.ts";

export type TableStep = Step<Write>;
export type StepDetails = Pick<TableStep, "id" | "summary" | "changes"> & Partial<TableStep>;

/** A change shows in reads within seconds, if only as an UPDATING status. Tags lag most (D21). */
const SHOWS_WITHIN = 10 * SECOND;

/** A change of encryption, or of a replica's protection, has been seen to show later than the others. */
export const SHOWS_LATE = { showsWithin: 30 * SECOND };

export function stepOf(request: Write, details: StepDetails): TableStep {
  return { effect: "update", call: request.action, request, showsWithin: SHOWS_WITHIN, ...details };
}

/** Steps on one table never overlap, whichever resource or region sends them (D26). */
export function onTable({ name, region }: Pick<TableSpec, "name" | "region">, plan: Plan<Write>): Plan<Write> {
  return { ...plan, steps: plan.steps.map((step) => ({ ...step, exclusive: tableKey(region, name) })) };
}

/** Collects the plan for an existing table. */
export class PlanBuilder {
  readonly steps: TableStep[] = [];
  readonly problems: Problem[] = [];
  readonly unplanned: Change[] = [];
  readonly notes: string[] = [];
  /** Owned paths that the table's own comparison does not cover. */
  readonly owned: string[] = [];
  waitingFor: string | undefined;
  readonly request: PlanRequest<TableSpec, LiveTable>;
  readonly live: LiveTable;
  readonly comparison: Comparison;

  constructor(request: PlanRequest<TableSpec, LiveTable>, live: LiveTable, comparison: Comparison) {
    this.request = request;
    this.live = live;
    this.comparison = comparison;
  }

  add(request: Write, details: StepDetails): void {
    this.steps.push(stepOf(request, { claims: this.comparison.claims(details.changes), ...details }));
  }

  /** Records a difference that no step can fix. */
  refuse(problem: Problem, changes: readonly Change[]): void {
    this.problems.push(problem);
    this.unplanned.push(...changes);
  }

  merge({ steps, problems = [], unplanned = [], notes = [], owned = [], waitingFor }: Plan<Write>): void {
    this.steps.push(...steps);
    this.problems.push(...problems);
    this.unplanned.push(...unplanned);
    this.notes.push(...notes);
    this.owned.push(...owned);
    this.waitingFor ??= waitingFor;
  }

  /** Leaves out, as unplanned, each step that loses data or comes after one that does. */
  stepsThatLoseNothing(): TableStep[] {
    const withheld = new Set<string>();
    for (const { id, loses, after = [], changes } of this.steps) {
      if (loses === undefined && !after.some((earlier) => withheld.has(earlier))) continue;
      withheld.add(id);
      this.unplanned.push(...changes);
    }
    return this.steps.filter(({ id }) => !withheld.has(id));
  }

  /** One concern to a call: AWS refuses most combinations (D4). */
  update(input: Omit<UpdateTableInput, "TableName">, details: StepDetails): void {
    this.add({ action: "UpdateTable", input: { TableName: this.live.name, ...input } }, details);
  }
}
