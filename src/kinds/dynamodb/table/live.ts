import type {
  GlobalSecondaryIndexDescription,
  KeySchemaElement,
  LocalSecondaryIndexDescription,
  TableDescription,
} from "@aws-sdk/client-dynamodb";
import type { AliasTarget } from "../../../aws/kms.ts";
import type { JsonObject } from "../../../model/json.ts";
import type { Problem } from "../../../model/step.ts";
import type { CurrentTable, CurrentThroughput } from "../planner/input.ts";
import { indexValue } from "./fields.ts";
import {
  type BillingMode,
  byName,
  type GlobalIndex,
  type Index,
  type Keys,
  type ReplicaSpec,
  type TableSpec,
  type Throughput,
} from "./spec.ts";

interface LiveThroughput extends CurrentThroughput {
  readonly warming?: boolean;
}

export interface LiveIndex extends GlobalIndex, LiveThroughput {
  readonly status: string;
}

export interface ReplicaEntry extends ReplicaSpec {
  readonly status: string;
  readonly statusDescription?: string;
}

export interface KeyStatus {
  /** KMS's `KeyState`, or `Missing`. */
  readonly state: string;
  readonly isAwsManaged?: boolean;
  readonly isAsymmetric?: boolean;
}

/** One region of a global table, whether an inline entry or a TableReplica declares it. */
export interface Member {
  /** As the source table lists it. */
  readonly entry?: ReplicaEntry;
  /** The table of that name in the region, if it was read and exists. */
  readonly table?: LiveTable;
  /** Why the region of an inline entry could not be read. */
  readonly refusal?: Problem;
  /** Read only while the declared key is not in use there. */
  readonly declaredKey?: KeyStatus;
  /** The scalable targets there, which would outlive the replica (S7). They are read only before a removal. */
  readonly targets?: readonly { readonly resourceId: string; readonly dimension: string }[];
  readonly targetsRefusal?: string;
  /** Why its tags could not be read, where that was only to name other owners' tags. */
  readonly tagsRefusal?: string;
}

/** What DescribeTable does not return. Each is undefined unless it was read. */
export interface Settings extends Pick<TableSpec, "tags" | "ttl" | "recovery"> {
  /** What the declared key alias points at. */
  readonly alias?: AliasTarget;
  readonly settingsReadAt?: number;
  /** The reads that were refused. */
  readonly unread?: readonly Problem[];
}

/** A table as AWS reports it, in the spec's own shape and with every default filled in (D15). */
export interface LiveTable extends CurrentTable, LiveThroughput, Settings {
  readonly arn: string;
  readonly status: string;
  readonly globalIndexes: readonly LiveIndex[];
  readonly replicas: readonly ReplicaEntry[];
  /** The regions of our inline replicas. */
  readonly members?: Readonly<Record<string, Member>>;
  /** Read only while the declared key is not the one in use. */
  readonly declaredKey?: KeyStatus;
  /** The keys that its TableReplicas declare, by region. Read only before a move to customer keys. */
  readonly replicaKeys?: Readonly<Record<string, KeyStatus | undefined>>;
  /** Read only before a replica is added, or a key of a global table changes. */
  readonly hasAwsManagedKey?: boolean;
  readonly archivalBackupArn?: string;
  readonly fingerprint?: string;
  readonly createdAt?: number;
  readonly encrypting?: boolean;
  readonly isStronglyConsistent?: boolean;
  /** The region of its witness. */
  readonly witness?: string;
  /** Its source, which shows only until the restore ends (D35). */
  readonly restoring?: { readonly tableArn?: string; readonly backupArn?: string; readonly time?: number };
  readonly streamArn?: string;
  readonly streamLabel?: string;
}

function keysFrom(schema: readonly KeySchemaElement[] = []): Keys {
  const ofType = (type: string): string[] => schema.flatMap((key) => (key.KeyType === type && key.AttributeName) || []);
  return { hash: ofType("HASH"), range: ofType("RANGE") };
}

export function indexFrom({ IndexName = "", KeySchema, Projection }: LocalSecondaryIndexDescription): Index {
  const attributes = (Projection?.NonKeyAttributes ?? []).toSorted();
  return {
    name: IndexName,
    keys: keysFrom(KeySchema),
    projection: { type: Projection?.ProjectionType ?? "ALL", attributes },
  };
}

function throughputFrom(source: TableDescription | GlobalSecondaryIndexDescription, mode: BillingMode): LiveThroughput {
  const { ProvisionedThroughput: capacity, OnDemandThroughput: caps, WarmThroughput: warm } = source;
  const provisioned = mode === "PROVISIONED";
  const cap = (units: number | undefined): number | null => (!provisioned && units && units > 0 ? units : null);
  return {
    readCapacity: provisioned ? capacity?.ReadCapacityUnits : undefined,
    writeCapacity: provisioned ? capacity?.WriteCapacityUnits : undefined,
    maxRead: cap(caps?.MaxReadRequestUnits),
    maxWrite: cap(caps?.MaxWriteRequestUnits),
    warmRead: warm?.ReadUnitsPerSecond,
    warmWrite: warm?.WriteUnitsPerSecond,
    warming: warm?.Status === "UPDATING",
    decreasesToday: capacity?.NumberOfDecreasesToday,
    lastDecreaseAt: capacity?.LastDecreaseDateTime?.getTime(),
  };
}

export function liveTableFrom(table: TableDescription, region: string): LiveTable {
  const billingMode = table.BillingModeSummary?.BillingMode ?? "PROVISIONED";
  const streaming = table.StreamSpecification?.StreamEnabled === true;
  const encryptionStatus = table.SSEDescription?.Status ?? "DISABLED";
  const encrypted = !encryptionStatus.startsWith("DISABL");
  return {
    name: table.TableName ?? "",
    region,
    arn: table.TableArn ?? "",
    status: table.TableStatus ?? "ACTIVE",
    attributes: Object.fromEntries((table.AttributeDefinitions ?? []).map((a) => [a.AttributeName, a.AttributeType])),
    keys: keysFrom(table.KeySchema),
    billingMode,
    ...throughputFrom(table, billingMode),
    localIndexes: (table.LocalSecondaryIndexes ?? []).map(indexFrom).sort(byName),
    globalIndexes: (table.GlobalSecondaryIndexes ?? [])
      .map((index) => ({
        ...indexFrom(index),
        ...throughputFrom(index, billingMode),
        status: index.IndexStatus ?? "ACTIVE",
      }))
      .sort(byName),
    replicas: (table.Replicas ?? [])
      .map((replica) => ({
        region: replica.RegionName ?? "",
        status: replica.ReplicaStatus ?? "ACTIVE",
        statusDescription: replica.ReplicaStatusDescription,
        key: replica.KMSMasterKeyId,
        tableClass: replica.ReplicaTableClassSummary?.TableClass,
      }))
      .filter((replica) => replica.region !== region)
      .sort((a, b) => (a.region < b.region ? -1 : 1)),
    isStronglyConsistent: table.MultiRegionConsistency === "STRONG",
    witness: table.GlobalTableWitnesses?.[0]?.RegionName,
    restoring: table.RestoreSummary && {
      tableArn: table.RestoreSummary.SourceTableArn,
      backupArn: table.RestoreSummary.SourceBackupArn,
      time: table.RestoreSummary.RestoreDateTime?.getTime(),
    },
    archivalBackupArn: table.ArchivalSummary?.ArchivalBackupArn,
    fingerprint: fingerprintOf(table),
    createdAt: table.CreationDateTime?.getTime(),
    stream: { enabled: streaming, viewType: streaming ? table.StreamSpecification?.StreamViewType : undefined },
    // The last stream's ARN lingers after it is switched off.
    streamArn: streaming ? table.LatestStreamArn : undefined,
    streamLabel: streaming ? table.LatestStreamLabel : undefined,
    encryption: { enabled: encrypted, key: encrypted ? table.SSEDescription?.KMSMasterKeyArn : undefined },
    encrypting: encryptionStatus.endsWith("ING"),
    tableClass: table.TableClassSummary?.TableClass ?? "STANDARD",
    deletionProtection: table.DeletionProtectionEnabled ?? false,
  };
}

/** The ARN repeats when a table is made again; the id does not (D1). Some emulators have no id. */
export function fingerprintOf(table: Pick<TableDescription, "TableId" | "CreationDateTime">): string | undefined {
  return table.TableId ?? table.CreationDateTime?.toISOString();
}

/** `status.atProvider`, in the names of the manifest. */
export function atProviderOf(table: LiveTable): JsonObject {
  const { keys, ttl, recovery, encryption, stream } = table;
  const structureOf = ({ name, keys, projection }: Index): JsonObject => ({
    name,
    ...indexValue({ name, keys, projection }),
  });
  const throughputOf = (t: Throughput): JsonObject => ({
    readCapacity: t.readCapacity,
    writeCapacity: t.writeCapacity,
    onDemandThroughput:
      t.maxRead || t.maxWrite
        ? { maxReadRequestUnits: t.maxRead ?? undefined, maxWriteRequestUnits: t.maxWrite ?? undefined }
        : undefined,
    warmThroughput: t.warmRead ? { readUnitsPerSecond: t.warmRead, writeUnitsPerSecond: t.warmWrite } : undefined,
  });
  const consistencyMode = table.isStronglyConsistent ? "STRONG" : undefined;
  const listOf = (items: JsonObject[]): JsonObject[] | undefined => (items.length > 0 ? items : undefined);
  return {
    id: table.name,
    arn: table.arn,
    region: table.region,
    tableStatus: table.status,
    attribute: Object.keys(table.attributes)
      .sort()
      .map((name) => ({ name, type: table.attributes[name] })),
    hashKey: keys?.hash[0],
    rangeKey: keys?.range[0],
    billingMode: table.billingMode,
    ...throughputOf(table),
    globalSecondaryIndex: listOf(
      table.globalIndexes.map((index) => ({ ...structureOf(index), ...throughputOf(index) })),
    ),
    localSecondaryIndex: listOf(table.localIndexes.map(structureOf)),
    replica: listOf(
      table.replicas.map(({ region, status }) => ({ regionName: region, replicaStatus: status, consistencyMode })),
    ),
    globalTableWitness: table.witness && { regionName: table.witness },
    streamEnabled: stream?.enabled,
    streamViewType: stream?.viewType,
    streamArn: table.streamArn,
    streamLabel: table.streamLabel,
    ttl: ttl && { enabled: ttl.enabled, attributeName: ttl.attribute },
    pointInTimeRecovery: recovery && { enabled: recovery.enabled, recoveryPeriodInDays: recovery.days },
    serverSideEncryption: encryption && { enabled: encryption.enabled, kmsKeyArn: encryption.key },
    tableClass: table.tableClass,
    deletionProtectionEnabled: table.deletionProtection,
    tagsAll: table.tags,
  };
}
