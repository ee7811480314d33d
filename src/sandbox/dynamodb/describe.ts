import type { ReplicaStatus } from "@aws-sdk/client-dynamodb";
import { SECOND } from "../../model/clock.ts";
import type { Moment, RegionView } from "../region-view.ts";
import type { Context } from "../service.ts";
import { type Member, peersOf } from "./group.ts";
import { hasFailedCreation, indexStatus, isAllocating, isArchived, isRestoring, tableStatus } from "./lifecycle.ts";
import { decreasesToday } from "./quotas.ts";
import type { CapacityRequest, CreateTableRequest, IndexSchema } from "./requests.ts";
import type { Capacity, GlobalIndex, Table, Units } from "./state.ts";

// Replies in wire form. D15: a member that is undefined here is absent from the JSON, as it is at AWS.

type DescribeContext = RegionView & Partial<Pick<Context, "quirks">>;
type IndexDescription = { IndexName: string } & Record<string, unknown>;

export function epochSeconds(instant: number | undefined): number | undefined {
  return instant === undefined ? undefined : instant / SECOND;
}

/** D16: lists come back in an order of AWS's choosing. */
export function sortedBy<T>(items: readonly T[], key: (item: T) => string): T[] {
  return items.toSorted((a, b) => (key(a) < key(b) ? -1 : 1));
}

function orderIndexes(indexes: readonly IndexDescription[]): IndexDescription[] | undefined {
  return indexes.length === 0 ? undefined : sortedBy(indexes, (index) => index.IndexName).reverse();
}

/** D11: a billing switch shows its outcome from the start, unlike any other change. */
function shownUnits({ billingSwitch }: Table, { provisioned, change }: Capacity): Units {
  if (!billingSwitch) return provisioned;
  return billingSwitch.to === "PAY_PER_REQUEST" ? { read: 0, write: 0 } : (change?.to ?? provisioned);
}

function describeBilling({ billingSwitch, billingMode, lastOnDemandAt }: Table): object | undefined {
  if (!billingSwitch && lastOnDemandAt === undefined) return undefined;
  return {
    BillingMode: billingSwitch?.to ?? billingMode,
    LastUpdateToPayPerRequestDateTime: epochSeconds(lastOnDemandAt),
  };
}

function describeCapacity(table: Table, capacity: Capacity, moment: Moment): object {
  const { onDemandCaps: caps, warm } = capacity;
  const provisioned = shownUnits(table, capacity);
  return {
    ProvisionedThroughput: {
      ReadCapacityUnits: provisioned.read,
      WriteCapacityUnits: provisioned.write,
      NumberOfDecreasesToday: decreasesToday(capacity, moment),
      LastIncreaseDateTime: epochSeconds(capacity.lastIncreaseAt),
      LastDecreaseDateTime: epochSeconds(capacity.decreases?.lastAt),
    },
    OnDemandThroughput: (caps.read ?? caps.write) && {
      MaxReadRequestUnits: caps.read,
      MaxWriteRequestUnits: caps.write,
    },
    WarmThroughput: {
      ReadUnitsPerSecond: warm.read,
      WriteUnitsPerSecond: warm.write,
      Status: capacity.warmChange ? "UPDATING" : "ACTIVE",
    },
  };
}

function describeIndex(table: Table, { IndexName, KeySchema, Projection }: IndexSchema): IndexDescription {
  return {
    IndexName,
    IndexArn: `${table.arn}/index/${IndexName}`,
    KeySchema,
    Projection: { ...Projection, NonKeyAttributes: Projection.NonKeyAttributes?.toSorted() },
    IndexSizeBytes: 0,
    ItemCount: 0,
  };
}

function describeGlobalIndex(table: Table, index: GlobalIndex, moment: Moment): IndexDescription {
  return {
    ...describeIndex(table, index.schema),
    ...describeCapacity(table, index.capacity, moment),
    IndexStatus: isRestoring(table, moment.now) ? undefined : indexStatus(table, index, moment.now),
    Backfilling: index.build && !isAllocating(index, moment.now),
  };
}

function describeStream({ stream, arn }: Table): object {
  if (!stream) return {};
  const label = new Date(stream.createdAt).toISOString().replace("Z", "");
  return {
    StreamSpecification: stream.viewType && { StreamEnabled: true, StreamViewType: stream.viewType },
    LatestStreamLabel: label,
    LatestStreamArn: `${arn}/stream/${label}`,
  };
}

function describeEncryption({ keyArn, keyChange, impairment }: Table): object | undefined {
  if (keyArn === undefined) return keyChange && { Status: "UPDATING" };
  const inaccessible = impairment?.status === "INACCESSIBLE_ENCRYPTION_CREDENTIALS";
  return {
    Status: keyChange ? "UPDATING" : "ENABLED",
    SSEType: "KMS",
    KMSMasterKeyArn: keyArn,
    InaccessibleEncryptionDateTime: inaccessible ? epochSeconds(impairment.since) : undefined,
  };
}

function describeArchival(table: Table): object | undefined {
  if (!table.impairment || !isArchived(table)) return undefined;
  const { since } = table.impairment;
  return {
    ArchivalDateTime: epochSeconds(since),
    ArchivalReason: "INACCESSIBLE_ENCRYPTION_CREDENTIALS",
    ArchivalBackupArn: `${table.arn}/backup/${String(since).padStart(14, "0")}-${table.id.slice(0, 8)}`,
  };
}

function describeOverrides({ readOverridden, capOverridden, provisioned, onDemandCaps }: Capacity): object {
  return {
    ProvisionedThroughputOverride: readOverridden ? { ReadCapacityUnits: provisioned.read } : undefined,
    OnDemandThroughputOverride: capOverridden ? { MaxReadRequestUnits: onDemandCaps.read } : undefined,
  };
}

function replicaStatus({ region, table }: Member, { now, quirks }: DescribeContext): ReplicaStatus {
  const status = tableStatus(table, now);
  if (status === "DELETING") return status;
  if (table.goneAt !== undefined && !hasFailedCreation(table, now)) return "ACTIVE";
  if (quirks?.disabledRegions.includes(region)) return "REGION_DISABLED";
  if (hasFailedCreation(table, now)) return "CREATION_FAILED";
  const hiddenWork = table.keyChange || table.globalIndexes.some((index) => index.updatingUntil !== undefined);
  return status === "ACTIVE" && hiddenWork ? "UPDATING" : status;
}

function describeReplica(member: Member, view: DescribeContext): object {
  const { region, table } = member;
  return {
    RegionName: region,
    ReplicaStatus: replicaStatus(member, view),
    KMSMasterKeyId: table.keyArn,
    ...describeOverrides(table.capacity),
    GlobalSecondaryIndexes: orderIndexes(
      table.globalIndexes.map(({ schema, capacity }) => ({
        IndexName: schema.IndexName,
        ...describeOverrides(capacity),
      })),
    ),
    ReplicaTableClassSummary: table.classOverridden ? { TableClass: table.tableClass?.name ?? "STANDARD" } : undefined,
  };
}

/** D16, D27: without the region asked, and without a replica that is too new. */
function describeReplicas(table: Table, view: DescribeContext): object {
  const listed = peersOf(view, table).filter((peer) => peer.table.visibleAt <= view.now);
  if (listed.length === 0) return {};
  const ordered = sortedBy(listed, (peer) => peer.region).reverse();
  return {
    GlobalTableVersion: "2019.11.21",
    GlobalTableSettingsReplicationMode: "ENABLED_WITH_OVERRIDES",
    Replicas: ordered.map((peer) => describeReplica(peer, view)),
    ...describeConsistency(table, ordered, view),
  };
}

/** D31: a witness comes and goes with the one replica beside it. */
function describeConsistency({ replication }: Table, [peer]: readonly Member[], view: DescribeContext): object {
  if (!replication?.strong || !peer) return {};
  const { witness: RegionName } = replication.strong;
  const status = replicaStatus(peer, view);
  const WitnessStatus = status === "CREATING" || status === "DELETING" ? status : "ACTIVE";
  return { MultiRegionConsistency: "STRONG", GlobalTableWitnesses: RegionName && [{ RegionName, WitnessStatus }] };
}

/** D35: nothing shows afterwards that a table was restored. */
function describeRestore(table: Table, now: number): object | undefined {
  if (!table.restore || !isRestoring(table, now)) return undefined;
  const { sourceArn, backupArn, at } = table.restore;
  return {
    SourceTableArn: sourceArn,
    SourceBackupArn: backupArn,
    RestoreDateTime: epochSeconds(at),
    RestoreInProgress: true,
  };
}

export function describe(table: Table, view: DescribeContext): object {
  const { tableClass } = table;
  return {
    TableName: table.name,
    TableId: table.id,
    TableArn: table.arn,
    TableStatus: tableStatus(table, view.now),
    CreationDateTime: epochSeconds(table.createdAt),
    KeySchema: table.keySchema,
    AttributeDefinitions: sortedBy(table.attributes, (attribute) => attribute.AttributeName),
    TableSizeBytes: 0,
    ItemCount: 0,
    BillingModeSummary: describeBilling(table),
    ...describeCapacity(table, table.capacity, view),
    LocalSecondaryIndexes: orderIndexes(table.localIndexes.map((index) => describeIndex(table, index))),
    GlobalSecondaryIndexes: orderIndexes(table.globalIndexes.map((i) => describeGlobalIndex(table, i, view))),
    ...describeStream(table),
    ...describeReplicas(table, view),
    SSEDescription: describeEncryption(table),
    RestoreSummary: describeRestore(table, view.now),
    ArchivalSummary: describeArchival(table),
    TableClassSummary: tableClass && {
      TableClass: tableClass.name,
      LastUpdateDateTime: epochSeconds(tableClass.changedAt),
    },
    DeletionProtectionEnabled: table.deletionProtection,
  };
}

/** D1: replies about a table that is being deleted leave out its keys and its age. */
export function describeInReply(table: Table, view: DescribeContext): object {
  const whole = describe(table, view);
  if (tableStatus(table, view.now) !== "DELETING") return whole;
  const forgotten = ["KeySchema", "AttributeDefinitions", "CreationDateTime", "WarmThroughput"];
  return Object.fromEntries(Object.entries(whole).filter(([member]) => !forgotten.includes(member)));
}

/** D7: CreateTable's reply lacks what DynamoDB works out later. */
export function describeNew(table: Table, request: CreateTableRequest, view: RegionView): object {
  const warmOf = ({ WarmThroughput }: CapacityRequest = {}): object => ({
    WarmThroughput: WarmThroughput && { ...WarmThroughput, Status: "UPDATING" },
  });
  const indexes = table.globalIndexes.map((index, at) => ({
    ...describeGlobalIndex(table, index, view),
    ...warmOf(request.GlobalSecondaryIndexes?.[at]),
  }));
  return {
    ...describe(table, view),
    ...warmOf(request),
    TableStatus: "CREATING",
    BillingModeSummary: table.billingMode === "PAY_PER_REQUEST" ? { BillingMode: table.billingMode } : undefined,
    GlobalSecondaryIndexes: orderIndexes(indexes),
  };
}
