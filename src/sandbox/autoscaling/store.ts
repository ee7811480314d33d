import { AwsError } from "../errors.ts";
import type { RegionView } from "../region-view.ts";
import { after, type Context } from "../service.ts";
import type { World } from "../world.ts";
import { compacted, entriesUnder, entryAt, READ_LAG, visibleValue, write } from "./lagging-map.ts";
import type { TargetId } from "./requests.ts";
import type { Adjustment, AutoScaling, Policy, ScalingRegion, Target } from "./state.ts";

/** Every part is terminated, so the key of fewer parts is a prefix of exactly the keys below it. */
export function keyOf(...parts: string[]): string {
  return parts.map((part) => `${part}\0`).join("");
}

export function targetKey(id: TargetId): string {
  return keyOf(id.ServiceNamespace, id.ResourceId, id.ScalableDimension);
}

export function idOf({ ServiceNamespace, ResourceId, ScalableDimension }: TargetId): TargetId {
  return { ServiceNamespace, ResourceId, ScalableDimension };
}

export function nameOfTarget(id: TargetId): string {
  return `service namespace: ${id.ServiceNamespace}, resource ID: ${id.ResourceId}, scalable dimension: ${id.ScalableDimension}`;
}

export function objectNotFound(message: string): AwsError {
  return new AwsError("ObjectNotFoundException", message);
}

/** An empty one, not stored, for a region that has never been written to. */
export function scalingRegion({ world, account, region }: RegionView): ScalingRegion {
  const found = world.autoScaling?.regions.find((other) => other.account === account && other.region === region);
  return found ?? { account, region, targets: [], policies: [], arns: [] };
}

function ensureService(world: World): AutoScaling {
  world.autoScaling ??= { regions: [], adjustments: [] };
  return world.autoScaling;
}

function changeRegion(context: Context, change: (region: ScalingRegion, visibleAt: number) => void): void {
  context.onSuccess(() => {
    const { regions } = ensureService(context.world);
    const region = scalingRegion(context);
    if (!regions.includes(region)) regions.push(region);
    change(region, after(context, READ_LAG));
  });
}

export function findTarget(view: RegionView, id: TargetId): Target | undefined {
  return entryAt(scalingRegion(view).targets, targetKey(id))?.value;
}

export function visibleTarget(view: RegionView, id: TargetId): Target | undefined {
  return visibleValue(entryAt(scalingRegion(view).targets, targetKey(id)), view.now);
}

export function policiesOf(view: RegionView, id: TargetId): Policy[] {
  return [...entriesUnder(scalingRegion(view).policies, targetKey(id))].flatMap((entry) => entry.value ?? []);
}

export function hasVisiblePolicy(view: RegionView, id: TargetId): boolean {
  const entries = [...entriesUnder(scalingRegion(view).policies, targetKey(id))];
  return entries.some((entry) => entry.value && visibleValue(entry, view.now));
}

export function saveTarget(context: Context, target: Target): void {
  const key = targetKey(target.wire);
  changeRegion(context, ({ targets, arns }, visibleAt) => {
    write(targets, key, target, context.now, visibleAt);
    write(arns, target.wire.ScalableTargetARN, key, context.now, visibleAt);
  });
}

export function removeTarget(context: Context, { wire }: Target): void {
  changeRegion(context, ({ targets, arns }, visibleAt) => {
    write(targets, targetKey(wire), undefined, context.now, visibleAt);
    write(arns, wire.ScalableTargetARN, undefined, context.now, visibleAt);
  });
}

function writePolicy(context: Context, named: Policy, value: Policy | undefined): void {
  const key = targetKey(named) + keyOf(named.PolicyName);
  changeRegion(context, ({ policies }, visibleAt) => write(policies, key, value, context.now, visibleAt));
}

export function savePolicy(context: Context, policy: Policy): void {
  writePolicy(context, policy, policy);
}

export function removePolicy(context: Context, policy: Policy): void {
  writePolicy(context, policy, undefined);
}

export function enqueue(world: World, adjustment: Adjustment): void {
  const { adjustments } = ensureService(world);
  adjustments.splice(adjustments.findLastIndex(({ at }) => at <= adjustment.at) + 1, 0, adjustment);
}

export function isUndoPending({ world, account, region }: RegionView, id: TargetId): boolean {
  return (world.autoScaling?.adjustments ?? []).some(
    (due) =>
      due.restore !== undefined &&
      due.target.ResourceId === id.ResourceId &&
      due.target.ScalableDimension === id.ScalableDimension &&
      due.account === account &&
      due.region === region,
  );
}

export function schedule(context: Context, delay: number, id: TargetId, restore?: number): void {
  const { account, region } = context;
  context.onSuccess(() =>
    enqueue(context.world, { at: after(context, delay), account, region, target: idOf(id), restore }),
  );
}

/** Forgets deleted entries, so that a saved world does not grow without end. */
export function compactScaling(world: World, now: number): void {
  for (const region of world.autoScaling?.regions ?? []) {
    region.targets = compacted(region.targets, now);
    region.policies = compacted(region.policies, now);
    region.arns = compacted(region.arns, now);
  }
}
