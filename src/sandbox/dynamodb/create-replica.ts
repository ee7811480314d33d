import { copyScaling, unscaledWrites } from "../autoscaling/table-hooks.ts";
import { validationError } from "../errors.ts";
import { formatArn, type Location, uuidFrom } from "../names.ts";
import { after, type Context, inRegion } from "../service.ts";
import type { World } from "../world.ts";
import { settle } from "./lifecycle.ts";
import { DELAYS } from "./limits.ts";
import { matchingKey } from "./replica-keys.ts";
import { applyOverrides } from "./replica-overrides.ts";
import type { ReplicaRequest } from "./requests.ts";
import { changeStream } from "./settings.ts";
import { indexNamed } from "./sharing.ts";
import type { Capacity, StrongConsistency, Table } from "./state.ts";
import { startOperation } from "./store.ts";

/** D25. */
function checkWritesScaled(source: Table, context: Context): void {
  const [unscaled] = source.billingMode === "PROVISIONED" ? unscaledWrites(context, source) : [];
  if (!unscaled) return;
  throw validationError(
    `${unscaled.index ? "GSI" : "Table"} write capacity should either be Pay-Per-Request or AutoScaled.`,
  );
}

function inherited({ provisioned, warm, onDemandCaps, warmChange }: Capacity): Capacity {
  return { provisioned, warm, onDemandCaps, warmChange };
}

/** D30: only the shared settings come along. */
function newReplica(source: Table, request: ReplicaRequest, there: Context): Table {
  const { now } = there;
  const arn = formatArn("dynamodb", there, `table/${source.name}`);
  const visibleAt = after(there, there.quirks.replicaEntryDelay);
  const replica: Table = structuredClone({
    name: source.name,
    arn,
    id: uuidFrom(`${arn}/${there.world.idsIssued}`),
    createdAt: now,
    visibleAt,
    activeAt: visibleAt + there.scaled(DELAYS.replicaCreate),
    keySchema: source.keySchema,
    attributes: source.attributes,
    localIndexes: source.localIndexes,
    globalIndexes: source.globalIndexes.map(({ schema, capacity }) => ({ schema, capacity: inherited(capacity) })),
    billingMode: source.billingMode,
    lastOnDemandAt: source.billingMode === "PAY_PER_REQUEST" ? now : undefined,
    capacity: inherited(source.capacity),
    stream: { createdAt: now, viewType: source.stream?.viewType },
    keyArn: matchingKey(source.keyArn, request.KMSMasterKeyId, there),
    tableClass: source.tableClass && { name: source.tableClass.name },
    timeToLiveAttribute: source.timeToLiveAttribute,
    timeToLiveLockedUntil: source.timeToLiveLockedUntil,
    deletionProtection: false,
    tags: [],
    spent: { onDemandSwitches: source.spent.onDemandSwitches, tableClass: [], encryption: [] },
  });
  // A new replica starts with its overrides, so they take no time and spend no quota.
  // D26: here an override of an index that the table lacks is ignored.
  const GlobalSecondaryIndexes = request.GlobalSecondaryIndexes?.filter(({ IndexName }) =>
    indexNamed(replica, IndexName),
  );
  applyOverrides(replica, { ...request, GlobalSecondaryIndexes }, { ...there, scaled: () => 0 });
  settle(replica, now);
  replica.spent.tableClass = [];
  for (const capacity of [replica.capacity, ...replica.globalIndexes.map((index) => index.capacity)]) {
    delete capacity.decreases;
    delete capacity.lastIncreaseAt;
  }
  return replica;
}

/** D27. */
export function failNextReplicaCreation(
  world: World,
  { account, region }: Location,
  name: string,
  status?: "CREATION_FAILED",
): void {
  world.doomedReplicas ??= [];
  world.doomedReplicas.push({ account, region, name, status });
}

function takeScriptedFailure(there: Context, name: string): { status?: string } | undefined {
  const doomed = there.world.doomedReplicas ?? [];
  const position = doomed.findIndex((d) => d.account === there.account && d.region === there.region && d.name === name);
  if (position >= 0) there.onSuccess(() => doomed.splice(position, 1));
  return doomed[position];
}

/** D24, D25, D27. `source` is the caller's own copy, and the caller saves it. */
export function createReplica(
  source: Table,
  request: ReplicaRequest,
  strong: StrongConsistency | undefined,
  context: Context,
): void {
  const there = inRegion(context, request.RegionName);
  checkWritesScaled(source, context);
  if (!source.stream?.viewType)
    changeStream(source, { StreamEnabled: true, StreamViewType: "NEW_AND_OLD_IMAGES" }, context);
  const replica = newReplica(source, request, there);
  source.replication = { group: source.id, ...source.replication, strong };
  source.replicatingUntil = replica.activeAt;
  replica.replication = { group: source.replication.group, sourceRegion: context.region, strong };
  const doom = takeScriptedFailure(there, source.name);
  if (doom?.status) replica.creationFailsAt = replica.activeAt;
  else if (doom) replica.vanishesAt = replica.activeAt;
  else copyScaling(context, there, replica);
  startOperation(there, replica);
  context.onSuccess(() => context.world.idsIssued++);
}
