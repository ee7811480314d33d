import { SECOND } from "../../model/clock.ts";
import { checkGroupUpdatable } from "../dynamodb/admission.ts";
import { changeUnits, requestedUnits } from "../dynamodb/capacity.ts";
import { peersOf } from "../dynamodb/group.ts";
import { updateIndex } from "../dynamodb/indexes.ts";
import { shareSettings } from "../dynamodb/sharing.ts";
import type { Table, Units } from "../dynamodb/state.ts";
import { saveTable } from "../dynamodb/store.ts";
import { AwsError } from "../errors.ts";
import type { Location } from "../names.ts";
import { after, type Context, inRegion } from "../service.ts";
import type { World } from "../world.ts";
import { capacityOf, type Dimension, dimensionOf, requireScalableTable } from "./dimensions.ts";
import { findModelledCapacity } from "./modelled-capacity.ts";
import { namespaceOf, type TargetId } from "./requests.ts";
import { enqueue, findTarget, policiesOf } from "./store.ts";

const RETRY_DELAY = 2 * SECOND;

type Outcome = "moved" | "busy" | "unmoved";

/** S3: the other regions keep their read capacity, which from then on shows as an override. */
function pinPeers(context: Context, table: Table, dimension: Dimension): void {
  for (const { region, table: peer } of peersOf(context, table)) {
    const pinned = structuredClone(peer);
    const capacity = capacityOf(pinned, dimension);
    if (capacity) capacity.readOverridden = true;
    saveTable(inRegion(context, region), pinned);
  }
}

/** By the rules of UpdateTable, except that read capacity moves in this region alone. */
function resize(context: Context, table: Table, dimension: Dimension, to: Units): void {
  const { index: IndexName, unit } = dimension;
  const throughput = { ProvisionedThroughput: { ReadCapacityUnits: to.read, WriteCapacityUnits: to.write } };
  const change = IndexName ? { GlobalSecondaryIndexUpdates: [{ Update: { IndexName, ...throughput } }] } : throughput;
  checkGroupUpdatable(context, table, { TableName: table.name, ...change }, false);
  const updated = structuredClone(table);
  if (IndexName) updateIndex(updated, { IndexName, ...throughput }, context);
  else changeUnits(updated.capacity, requestedUnits(throughput, context) ?? to, context);
  if (unit === "write") shareSettings(context, table, updated);
  else pinPeers(context, table, dimension);
  saveTable(context, updated);
}

/** S3, S7: moves capacity as near to `wanted` as the target allows. Without it, just into range. */
export function moveCapacity(context: Context, named: Omit<TargetId, "ServiceNamespace">, wanted?: number): Outcome {
  const id = { ...named, ServiceNamespace: namespaceOf(named.ScalableDimension) };
  const target = findTarget(context, id);
  if (!target) return "unmoved";
  const inRange = (present: number): number =>
    Math.min(Math.max(wanted ?? present, target.wire.MinCapacity), target.wire.MaxCapacity);
  const modelled = findModelledCapacity(context, id);
  if (modelled && inRange(modelled.units) !== modelled.units) {
    modelled.resize(inRange(modelled.units));
    return "moved";
  }
  const dimension = dimensionOf(id);
  if (!dimension) return "unmoved";
  try {
    const table = requireScalableTable(context, dimension);
    const capacity = capacityOf(table, dimension);
    if (!capacity || table.id !== target.tableId) return "unmoved";
    const addedAt = table.globalIndexes.find((index) => index.capacity === capacity)?.addedAt ?? 0;
    if (addedAt > (target.armedAt ?? addedAt)) return "unmoved";
    if (capacity.change) return "busy";
    const present = capacity.provisioned[dimension.unit];
    const units = inRange(present);
    if (units === present) return "unmoved";
    resize(context, table, dimension, { ...capacity.provisioned, [dimension.unit]: units });
    return "moved";
  } catch (error) {
    if (!(error instanceof AwsError)) throw error;
    return error.code === "ResourceInUseException" ? "busy" : "unmoved";
  }
}

/** Carries out what the autoscaler was due to do, each at its own instant. It must run before any read. */
export function runAdjustments(
  world: World,
  now: number,
  contextAt: (location: Location, at: number) => Context,
): void {
  const queue = world.autoScaling?.adjustments ?? [];
  for (let next = queue[0]; next && next.at <= now; next = queue[0]) {
    queue.shift();
    const context = contextAt(next, next.at);
    if (next.restore !== undefined && policiesOf(context, next.target).length === 0) continue;
    if (moveCapacity(context, next.target, next.restore) !== "busy") continue;
    // A world saved at another speed can be busy while every delay comes to nothing.
    const retryAt = after(context, RETRY_DELAY);
    enqueue(world, { ...next, at: retryAt > next.at ? retryAt : next.at + RETRY_DELAY });
  }
}
