// Where the fields of the table planner's model are in an `AWS::DynamoDB::Table`.
import { attributeTypePath, globalIndexPath, localIndexPath, throughputPath } from "../../dynamodb/table/fields.ts";
import type { TableSpec, Throughput } from "../../dynamodb/table/spec.ts";
import { memberPath } from "../schema/paths.ts";

export const ATTRIBUTES = "AttributeDefinitions";
export const INDEXES = "GlobalSecondaryIndexes";
export const CAPACITY = "ProvisionedThroughput";
export const CAPS = "OnDemandThroughput";
export const PROTECTION = "DeletionProtectionEnabled";
export const RECOVERY = "PointInTimeRecoverySpecification";
export const STREAM = "StreamSpecification";
export const TTL = "TimeToLiveSpecification";

export const THROUGHPUT_PROPERTIES = {
  readCapacity: [CAPACITY, "ReadCapacityUnits"],
  writeCapacity: [CAPACITY, "WriteCapacityUnits"],
  maxRead: [CAPS, "MaxReadRequestUnits"],
  maxWrite: [CAPS, "MaxWriteRequestUnits"],
  warmRead: ["WarmThroughput", "ReadUnitsPerSecond"],
  warmWrite: ["WarmThroughput", "WriteUnitsPerSecond"],
} as const satisfies Record<keyof Throughput, readonly string[]>;

const SETTINGS = {
  billingMode: "BillingMode",
  tableClass: "TableClass",
  deletionProtectionEnabled: PROTECTION,
  streamEnabled: STREAM,
  streamViewType: `${STREAM}.StreamViewType`,
  "ttl.enabled": `${TTL}.Enabled`,
  "ttl.attributeName": `${TTL}.AttributeName`,
  "pointInTimeRecovery.enabled": `${RECOVERY}.PointInTimeRecoveryEnabled`,
  "pointInTimeRecovery.recoveryPeriodInDays": `${RECOVERY}.RecoveryPeriodInDays`,
  hashKey: "KeySchema",
  rangeKey: "KeySchema",
};

const INDEX_PARTS = {
  "": "",
  ".hashKey": ".KeySchema",
  ".rangeKey": ".KeySchema",
  ".projectionType": ".Projection",
  ".nonKeyAttributes": ".Projection",
};

type Pair = readonly [field: string, property: string];

function indexPairs(field: string, property: string): Pair[] {
  return Object.entries(INDEX_PARTS).map(([inField, inProperty]) => [field + inField, property + inProperty]);
}

function throughputPairs(index?: string): Pair[] {
  const prefix = index === undefined ? "" : `${memberPath(INDEXES, index)}.`;
  return Object.entries(THROUGHPUT_PROPERTIES).map(([member, names]) => [
    throughputPath(member as keyof Throughput, index),
    prefix + names.join("."),
  ]);
}

function memberPairs({ attributes, localIndexes, globalIndexes }: TableSpec): Pair[] {
  return [
    ...Object.keys(attributes).map(
      (name): Pair => [attributeTypePath(name), `${memberPath(ATTRIBUTES, name)}.AttributeType`],
    ),
    ...localIndexes.flatMap(({ name }) => indexPairs(localIndexPath(name), memberPath("LocalSecondaryIndexes", name))),
    ...globalIndexes.flatMap(({ name }) => [
      ...indexPairs(globalIndexPath(name), memberPath(INDEXES, name)),
      ...throughputPairs(name),
    ]),
  ];
}

/** Maps the path of any field of these tables to the path of its property. */
export function propertyPaths(tables: readonly TableSpec[]): (field: string) => string {
  const paths = new Map([...Object.entries(SETTINGS), ...throughputPairs(), ...tables.flatMap(memberPairs)]);
  return (field) => {
    const property = paths.get(field);
    if (property === undefined) throw new Error(`AWS::DynamoDB::Table has no property for the field ${field}`);
    return property;
  };
}
