import type { UpdateTableInput } from "@aws-sdk/client-dynamodb";
import { SECOND } from "../../../model/clock.ts";
import type { PlanRequest } from "../../../model/kind.ts";
import type { Problem, Step } from "../../../model/step.ts";
import type { Comparison } from "../../shared/comparison.ts";
import type { Write } from "../service.ts";
import type { LiveTable } from "./live.ts";
import type { TableSpec } from "./spec.ts";

export type TableStep = Step<Write>;
export type StepDetails = Pick<TableStep, "id" | "summary" | "changes"> & Partial<TableStep>;

/** A change shows in reads within seconds, if only as an UPDATING status. Tags lag most (D21). */
const SHOWS_WITHIN = 10 * SECOND;

export function stepOf(request: Write, details: StepDetails): TableStep {
  return { effect: "update", call: request.action, request, showsWithin: SHOWS_WITHIN, ...details };
}

/** A plan for an existing table, as each part of the planner adds to it. */
export class Draft {
  readonly steps: TableStep[] = [];
  readonly problems: Problem[] = [];
  readonly notes: string[] = [];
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

  /** One concern to a call: AWS refuses most combinations (D4). */
  update(input: Omit<UpdateTableInput, "TableName">, details: StepDetails): void {
    this.add({ action: "UpdateTable", input: { TableName: this.live.name, ...input } }, details);
  }
}
