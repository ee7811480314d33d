import { cloudTable, units } from "../support/cloud-control.ts";
import { table } from "../support/manifests.ts";

interface IndexDescription {
  key?: string;
  projection?: string;
  capacity?: number;
}

/** A table in neither kind's format. Indexes are listed by name, which is also their key unless they give one. */
export interface Description {
  /** Undefined means on-demand. */
  capacity?: number;
  rangeKey?: string;
  indexes?: Record<string, IndexDescription>;
  /** The key attributes that are numbers. */
  numbers?: string[];
  stream?: string;
  ttl?: string;
  /** The period in days, or false for off. */
  recovery?: number | false;
  maxRead?: number;
  warmRead?: number;
  tableClass?: string;
  protection?: boolean;
  team?: string;
}

const indexesOf = ({ indexes = {} }: Description) =>
  Object.entries(indexes).map(([name, index]) => ({ name: `by-${name}`, key: name, projection: "ALL", ...index }));

function attributesOf(t: Description) {
  const names = new Set(["id", ...(t.rangeKey ? [t.rangeKey] : []), ...indexesOf(t).map(({ key }) => key)]);
  return [...names].map((name) => ({ name, type: t.numbers?.includes(name) ? "N" : "S" }));
}

const billingOf = ({ capacity }: Description) => (capacity ? "PROVISIONED" : "PAY_PER_REQUEST");

export function asNative(t: Description) {
  return table({
    attribute: attributesOf(t),
    rangeKey: t.rangeKey,
    billingMode: billingOf(t),
    readCapacity: t.capacity,
    writeCapacity: t.capacity,
    globalSecondaryIndex: indexesOf(t).map(({ name, key, projection, capacity }) => ({
      name,
      hashKey: key,
      projectionType: projection,
      readCapacity: capacity,
      writeCapacity: capacity,
    })),
    ...(t.stream && { streamEnabled: true, streamViewType: t.stream }),
    ttl: t.ttl && { enabled: true, attributeName: t.ttl },
    pointInTimeRecovery:
      t.recovery === undefined
        ? undefined
        : { enabled: t.recovery !== false, recoveryPeriodInDays: t.recovery || undefined },
    onDemandThroughput: t.maxRead && { maxReadRequestUnits: t.maxRead },
    warmThroughput: t.warmRead && { readUnitsPerSecond: t.warmRead },
    tableClass: t.tableClass,
    deletionProtectionEnabled: t.protection,
    tags: t.team && { team: t.team },
  });
}

export function asCloudControl(t: Description) {
  const indexes = indexesOf(t).map(({ name, key, projection, capacity }) => ({
    IndexName: name,
    KeySchema: [{ AttributeName: key, KeyType: "HASH" }],
    Projection: { ProjectionType: projection },
    ...(capacity && units(capacity)),
  }));
  return cloudTable({
    AttributeDefinitions: attributesOf(t).map(({ name, type }) => ({ AttributeName: name, AttributeType: type })),
    KeySchema: [
      { AttributeName: "id", KeyType: "HASH" },
      ...(t.rangeKey ? [{ AttributeName: t.rangeKey, KeyType: "RANGE" }] : []),
    ],
    BillingMode: billingOf(t),
    ...(t.capacity && units(t.capacity)),
    GlobalSecondaryIndexes: indexes.length > 0 ? indexes : undefined,
    StreamSpecification: t.stream && { StreamViewType: t.stream },
    TimeToLiveSpecification: t.ttl && { Enabled: true, AttributeName: t.ttl },
    PointInTimeRecoverySpecification:
      t.recovery === undefined
        ? undefined
        : { PointInTimeRecoveryEnabled: t.recovery !== false, RecoveryPeriodInDays: t.recovery || undefined },
    OnDemandThroughput: t.maxRead && { MaxReadRequestUnits: t.maxRead },
    WarmThroughput: t.warmRead && { ReadUnitsPerSecond: t.warmRead },
    TableClass: t.tableClass,
    DeletionProtectionEnabled: t.protection,
    Tags: t.team && [{ Key: "team", Value: t.team }],
  });
}
