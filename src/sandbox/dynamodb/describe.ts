import { SECOND } from "../../model/clock.ts";
import type { Moment } from "../service.ts";
import { indexStatus, isAllocating, tableStatus } from "./lifecycle.ts";
import { decreasesToday } from "./quotas.ts";
import type { IndexSchema } from "./requests.ts";
import type { Capacity, GlobalIndex, Table } from "./state.ts";

// Replies in wire form. D15: a member that is undefined here is absent from the JSON, as it is at AWS.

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

function describeCapacity(capacity: Capacity, moment: Moment): object {
  const { provisioned, onDemandCaps: caps, warm } = capacity;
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
    ...describeCapacity(index.capacity, moment),
    IndexStatus: indexStatus(table, index, moment.now),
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

export function describe(table: Table, moment: Moment): object {
  const { lastOnDemandAt, tableClass } = table;
  return {
    TableName: table.name,
    TableId: table.id,
    TableArn: table.arn,
    TableStatus: tableStatus(table, moment.now),
    CreationDateTime: epochSeconds(table.createdAt),
    KeySchema: table.keySchema,
    AttributeDefinitions: sortedBy(table.attributes, (attribute) => attribute.AttributeName),
    TableSizeBytes: 0,
    ItemCount: 0,
    BillingModeSummary:
      lastOnDemandAt === undefined
        ? undefined
        : { BillingMode: table.billingMode, LastUpdateToPayPerRequestDateTime: epochSeconds(lastOnDemandAt) },
    ...describeCapacity(table.capacity, moment),
    LocalSecondaryIndexes: orderIndexes(table.localIndexes.map((index) => describeIndex(table, index))),
    GlobalSecondaryIndexes: orderIndexes(table.globalIndexes.map((i) => describeGlobalIndex(table, i, moment))),
    ...describeStream(table),
    SSEDescription: describeEncryption(table),
    TableClassSummary: tableClass && {
      TableClass: tableClass.name,
      LastUpdateDateTime: epochSeconds(tableClass.changedAt),
    },
    DeletionProtectionEnabled: table.deletionProtection,
  };
}
