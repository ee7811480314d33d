import type { Change, Problem, Step } from "../../../model/step.ts";
import type { BillingMode, GlobalIndex, StreamViewType, TableClass, Throughput } from "../table/spec.ts";

/** Of one global index, or without `indexName`, of the table itself. */
export interface ThroughputSetting {
  readonly indexName?: string;
  readonly throughput: Throughput;
}

/** One change that DynamoDB accepts by itself (D4). */
export type Action =
  | { readonly type: "setProtection"; readonly enabled: boolean }
  | { readonly type: "setClass"; readonly tableClass: TableClass }
  | { readonly type: "disableTtl"; readonly attribute?: string; readonly nextAttribute?: string }
  | { readonly type: "enableTtl"; readonly attribute: string }
  | { readonly type: "setRecovery"; readonly enabled: boolean; readonly days?: number }
  | { readonly type: "disableStream" }
  | { readonly type: "enableStream"; readonly viewType?: StreamViewType }
  | { readonly type: "switchBilling"; readonly mode: BillingMode; readonly capacities: readonly ThroughputSetting[] }
  | ({ readonly type: "setCapacity" | "setCaps" | "raiseWarmThroughput" } & ThroughputSetting)
  | { readonly type: "deleteIndex"; readonly indexName: string }
  | { readonly type: "createIndex"; readonly index: GlobalIndex; readonly mode: BillingMode };

/** An action, what it loses and what it waits for. Its `changes` have the paths of `table/fields.ts`. */
export interface Operation
  extends Pick<Step, "id" | "summary" | "changes" | "loses" | "after" | "needs" | "notBefore" | "sideEffect"> {
  readonly is: "operation";
  readonly action: Action;
}

/** A note for the user, with the fields that it says are not to be written. Those still count as synced. */
export interface LeftAlone {
  readonly is: "leftAlone";
  readonly note: string;
  readonly paths: readonly string[];
}

/** A difference that cannot be written until a person acts. */
export interface Refusal {
  readonly is: "refusal";
  readonly problem: Problem;
  readonly changes: readonly Change[];
}

/** The point in the order for changes that each kind plans by itself, since they depend on what else it can read. */
export interface Delegation {
  readonly is: "delegation";
  readonly concern: "tags" | "replicaRemovals" | "encryption";
}

export type Decision = Operation | LeftAlone | Refusal | Delegation;

export function operation(action: Action, details: Omit<Operation, "is" | "action">): Operation {
  return { is: "operation", action, ...details };
}

export function leftAlone(note: string, paths: readonly string[] = []): LeftAlone {
  return { is: "leftAlone", note, paths };
}

export function refusal(problem: Problem, changes: readonly Change[]): Refusal {
  return { is: "refusal", problem, changes };
}

export function delegation(concern: Delegation["concern"]): Delegation {
  return { is: "delegation", concern };
}
