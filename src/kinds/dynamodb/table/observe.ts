import type { Aws } from "../../../aws/aws.ts";
import { isExclusive } from "../../../model/exclusive.ts";
import type { Observation, ObserveRequest } from "../../../model/kind.ts";
import type { Step } from "../../../model/step.ts";
import { readScalers } from "../../appautoscaling/held-capacity.ts";
import { indexLeftoverSteps } from "../../appautoscaling/index-leftovers.ts";
import { ownershipFromTags } from "../../shared/tags.ts";
import { describeKey, hasCustomerKey, keyDiffers, withKeyManager } from "../keys.ts";
import { rebuildsIndexOfGlobalTable } from "../planner/rebuild-check.ts";
import { differingCapacity } from "../planner/throughput.ts";
import { observeMember, observeWriteScaling, type Source } from "../replica/member.ts";
import { planMemberRemoval } from "../replica/plan-membership.ts";
import { activityOf, readinessOf } from "./activity.ts";
import { managedWithin, replicaPath } from "./fields.ts";
import { atProviderOf, type KeyStatus, type LiveTable, type Member } from "./live.ts";
import { replicaManager, replicaOwner } from "./plan-replicas.ts";
import { readOptional, readTable } from "./read.ts";
import { inRegion, type ReplicaSpec, type TableSpec } from "./spec.ts";

type Request = ObserveRequest<TableSpec, LiveTable>;

const replicaRegionsIn = (owned: readonly string[]): string[] =>
  owned.flatMap((path) => /^replica\[([^\]]+)\]$/.exec(path)?.[1] ?? []);

/** The scaling of our replicas that have gone along with their table. A replica that now stands alone keeps its own. */
async function leftoverSteps(aws: Aws, request: Request): Promise<Step[]> {
  const { spec, owned, kept, intent, neighbours } = request;
  const [source, steps]: [Source, Step[]] = [{ name: spec.name, replicas: [], globalIndexes: [] }, []];
  for (const region of kept || intent ? [] : replicaRegionsIn(owned)) {
    const member = await observeMember(aws, source, { region }, { ...request, removing: true, earlier: undefined });
    steps.push(...planMemberRemoval(spec, region, member, neighbours, []).steps);
  }
  return steps;
}

/** Reads the regions of the replicas that the manifest or the ownership record names, or that are to be removed, and of no other. */
async function observeMembers(aws: Aws, table: LiveTable, request: Request): Promise<Record<string, Member>> {
  const { spec, owned, exclusive, removing, earlier, neighbours } = request;
  const present = isExclusive(exclusive, "replica") ? table.replicas.map(({ region }) => region) : [];
  const ownedRegions = replicaRegionsIn(owned);
  const members: Record<string, Member> = {};
  for (const region of new Set([
    ...(removing ? [] : spec.replicas.map((replica) => replica.region)),
    ...ownedRegions,
    ...present.filter((region) => !replicaManager(table, region, neighbours)),
  ])) {
    const declared = removing ? undefined : inRegion(spec.replicas, region);
    const before = earlier?.live.members?.[region];
    const reading = observeMember(aws, table, declared ?? { region }, {
      ...request,
      ...managedWithin(request, replicaPath(region)),
      removing: !declared,
      earlier: earlier && before && { live: before, touched: earlier.touched },
    });
    const asked = await readOptional(table, reading);
    members[region] = "answer" in asked ? asked.answer : { entry: inRegion(table.replicas, region), ...asked };
  }
  return members;
}

/** What KMS says of the keys, where one is about to change. */
async function withKeys(aws: Aws, table: LiveTable, { spec, caller, neighbours }: Request): Promise<LiveTable> {
  const key = spec.encryption?.key;
  const differs = keyDiffers(key, table);
  const declaredKey = differs ? await describeKey(aws, table.region, key, caller) : undefined;
  const isRekeyed = ({ region, key }: ReplicaSpec): boolean => keyDiffers(key, table.members?.[region]?.table);
  const lacksKey = (replica: ReplicaSpec): boolean => !replica.key && !inRegion(table.replicas, replica.region);
  const changesGroup =
    (table.replicas.length > 0 && (differs || spec.replicas.some(isRekeyed))) ||
    (key !== undefined && spec.replicas.some(lacksKey));
  const live = changesGroup ? await withKeyManager(aws, table, caller) : table;
  const replicaKeys: Record<string, KeyStatus | undefined> = {};
  for (const { region } of differs && !hasCustomerKey(live) ? table.replicas : []) {
    const owner = replicaOwner(table, region, neighbours)?.spec as ReplicaSpec | undefined;
    replicaKeys[region] = await describeKey(aws, region, owner?.key, caller);
  }
  return { ...live, declaredKey, replicaKeys };
}

async function withRelatedState(aws: Aws, table: LiveTable, request: Request): Promise<LiveTable> {
  const { spec, removing, earlier, caller } = request;
  if (readinessOf(table) === "Creating" || readinessOf(table) === "Deleting") return table;
  const members = await observeMembers(aws, table, request);
  if (removing || readinessOf(table) === "Unavailable") return { ...table, members };
  // Nothing is sent to a busy table, so these can wait until it is idle.
  const known = activityOf(table, spec) === undefined ? undefined : earlier?.live;
  const needsScaling =
    spec.replicas.some(({ region }) => !inRegion(table.replicas, region)) || rebuildsIndexOfGlobalTable(spec, table);
  const { declaredKey, replicaKeys, hasAwsManagedKey } = known ?? (await withKeys(aws, { ...table, members }, request));
  return {
    ...table,
    members,
    declaredKey,
    replicaKeys,
    hasAwsManagedKey,
    scalers: known?.scalers ?? (await readScalers(aws, table.region, differingCapacity(table, spec), request)),
    writeScaled: needsScaling ? (known?.writeScaled ?? (await observeWriteScaling(aws, table, caller))) : undefined,
  };
}

export async function observeTable(aws: Aws, request: Request): Promise<Observation<LiveTable>> {
  const { spec, privateState } = request;
  const table = await readTable(aws, request);
  if (!table) {
    const cleanup = [...(await leftoverSteps(aws, request)), ...(await indexLeftoverSteps(aws, spec, request))];
    return { state: "absent", cleanup };
  }
  const live = await withRelatedState(aws, table, request);
  return {
    state: "present",
    live,
    // The key first declared is stored as if we had sent it, so that a later edit shows even if KMS cannot be asked.
    stateUpdate: {
      externalName: spec.name,
      fingerprint: live.fingerprint,
      privateState: privateState ?? { key: spec.encryption?.key ?? null },
    },
    readiness: readinessOf(live),
    ...ownershipFromTags(live.tags),
    createdAt: live.createdAt,
    atProvider: atProviderOf(live),
    connection: {
      tableName: live.name,
      tableArn: live.arn,
      latestStreamArn: live.streamArn,
      latestStreamLabel: live.streamLabel,
    },
  };
}
