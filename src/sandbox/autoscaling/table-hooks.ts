import { SECOND } from "../../model/clock.ts";
import { peersOf } from "../dynamodb/group.ts";
import type { Table } from "../dynamodb/state.ts";
import { validationError } from "../errors.ts";
import { type Context, inRegion } from "../service.ts";
import { capacityOf, type Dimension, dimensionsOf, targetIdOf } from "./dimensions.ts";
import { NOT_SUSPENDED, newTargetIdentity, policyRecord, serviceLinkedRole } from "./records.ts";
import type { Policy, Target } from "./state.ts";
import {
  findTarget,
  hasVisiblePolicy,
  isUndoPending,
  policiesOf,
  removePolicy,
  savePolicy,
  saveTarget,
  schedule,
} from "./store.ts";

// Where tables and Auto Scaling affect each other.

const UNDO_DELAY = 90 * SECOND;
const DEFAULT_RANGE = { MinCapacity: 1, MaxCapacity: 10 };
const DEFAULT_UTILIZATION = 70;

/** D25: the write dimensions that lack a policy which DynamoDB can already see. A policy implies a target. */
export function unscaledWrites(context: Context, table: Table): Dimension[] {
  return dimensionsOf(table).filter((d) => d.unit === "write" && !hasVisiblePolicy(context, targetIdOf(d)));
}

export function copyTarget(there: Context, { wire }: Target, replica: Table): void {
  const existing = findTarget(there, wire);
  const { ScalableTargetARN, CreationTime } = existing?.wire ?? newTargetIdentity(there, wire);
  saveTarget(there, {
    wire: { ...wire, ScalableTargetARN, CreationTime },
    tags: existing?.tags ?? {},
    tableId: replica.id,
  });
}

/** S6: a DynamoDB target has room for one policy, so the copy displaces any other. */
export function copyPolicy(there: Context, policy: Policy): void {
  const present = policiesOf(there, policy);
  const sameName = present.find((other) => other.PolicyName === policy.PolicyName);
  for (const other of present) if (other !== sameName) removePolicy(there, other);
  savePolicy(there, policyRecord(there, policy, sameName));
}

/** S7. */
export function copyScaling(context: Context, there: Context, replica: Table): void {
  for (const id of dimensionsOf(replica).map(targetIdOf)) {
    const target = findTarget(context, id);
    if (target) copyTarget(there, target, replica);
    for (const policy of policiesOf(context, id)) copyPolicy(there, policy);
  }
}

/** D30: the other members that a change to this dimension's scaling reaches. Read scaling is set region by region. */
export function sharersOf(context: Context, table: Table, { unit }: Dimension): { there: Context; replica: Table }[] {
  if (unit === "read") return [];
  return peersOf(context, table)
    .filter((peer) => peer.table.goneAt === undefined)
    .map((peer) => ({ there: inRegion(context, peer.region), replica: peer.table }));
}

function registerDefaults(context: Context, table: Table, dimension: Dimension): void {
  const id = targetIdOf(dimension);
  if (!findTarget(context, id)) {
    const RoleARN = serviceLinkedRole(context, id.ServiceNamespace) ?? "";
    const wire = { ...id, ...newTargetIdentity(context, id), ...DEFAULT_RANGE, RoleARN, SuspendedState: NOT_SUSPENDED };
    saveTarget(context, { wire, tags: {}, tableId: table.id, armedAt: context.now });
  }
  if (policiesOf(context, id).length > 0) return;
  const PredefinedMetricType = "DynamoDBWriteCapacityUtilization";
  const policy = {
    ...id,
    PolicyName: `${PredefinedMetricType}:${id.ResourceId}`,
    PolicyType: "TargetTrackingScaling" as const,
    TargetTrackingScalingPolicyConfiguration: {
      PredefinedMetricSpecification: { PredefinedMetricType },
      TargetValue: DEFAULT_UTILIZATION,
    },
  };
  savePolicy(context, policyRecord(context, policy, undefined));
}

/** S10: the writes of every index of a provisioned global table must scale, and DynamoDB sets that up for a new index. */
function scaleNewIndexes(context: Context, before: Table, updated: Table): void {
  if (updated.billingMode !== "PROVISIONED" || updated.billingSwitch) return;
  for (const dimension of dimensionsOf(updated)) {
    const sharers = capacityOf(before, dimension) ? [] : sharersOf(context, before, dimension);
    if (sharers.length === 0 || !capacityOf(updated, dimension)) continue;
    if (unscaledWrites(context, before).some((other) => other.index && capacityOf(before, other)))
      throw validationError("GSI write capacity should either be Pay-Per-Request or AutoScaled.");
    registerDefaults(context, updated, dimension);
    for (const { there, replica } of sharers) registerDefaults(there, replica, dimension);
  }
}

/** S3: a policy takes back what a client has just changed by hand, unless that is below the target's minimum. */
function undoManualChanges(context: Context, before: Table, updated: Table): void {
  if (updated.billingSwitch) return;
  for (const dimension of dimensionsOf(updated)) {
    const old = capacityOf(before, dimension);
    const to = capacityOf(updated, dimension)?.change?.to[dimension.unit];
    if (!old || old.change || to === undefined || to === old.provisioned[dimension.unit]) continue;
    const id = targetIdOf(dimension);
    if (policiesOf(context, id).length === 0 || isUndoPending(context, id)) continue;
    if (to < (findTarget(context, id)?.wire.MinCapacity ?? 0)) continue;
    schedule(context, UNDO_DELAY, id, old.provisioned[dimension.unit]);
  }
}

/** What follows an UpdateTable that changes settings. */
export function scaleAfterUpdate(context: Context, before: Table, updated: Table): void {
  scaleNewIndexes(context, before, updated);
  undoManualChanges(context, before, updated);
}
