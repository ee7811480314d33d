import { readFileSync } from "node:fs";
import type { Rig } from "./rig.ts";
import { REGION } from "./rig.ts";

export interface Extras {
  name?: string;
  annotations?: Record<string, string>;
  labels?: Record<string, string>;
  /** Fields beside `forProvider`. */
  spec?: object;
}

export function manifest(
  apiVersion: string,
  kind: string,
  forProvider: object,
  { name, annotations, labels, spec }: Extras,
) {
  return { apiVersion, kind, metadata: { name, annotations, labels }, spec: { forProvider, ...spec } };
}

export const exclusive = (paths: string, more: Extras["annotations"] = {}): Extras => ({
  annotations: { "evenkeel.dev/exclusive": paths, ...more },
});

interface TableFields {
  hashKey?: string;
  rangeKey?: string;
  globalSecondaryIndex?: readonly { hashKey?: string; rangeKey?: string }[];
  localSecondaryIndex?: readonly { rangeKey?: string }[];
  [field: string]: unknown;
}

/** A table named `orders`, keyed by `id`, whose key attributes are all strings unless it says otherwise. */
export function table(fields: TableFields = ON_DEMAND, extras: Extras = {}) {
  const whole = { region: REGION, hashKey: "id", ...fields };
  const parts: { hashKey?: string; rangeKey?: string }[] = [
    whole,
    ...(whole.globalSecondaryIndex ?? []),
    ...(whole.localSecondaryIndex ?? []),
  ];
  const names = new Set(parts.flatMap(({ hashKey, rangeKey }) => [hashKey, rangeKey].filter(Boolean)));
  const attribute = [...names].map((name) => ({ name, type: "S" }));
  return manifest("dynamodb.aws.upbound.io/v1beta2", "Table", { attribute, ...whole }, { name: "orders", ...extras });
}

export const ON_DEMAND = { billingMode: "PAY_PER_REQUEST" };
export const capacity = (readCapacity: number, writeCapacity = readCapacity) => ({ readCapacity, writeCapacity });
export const index = (key: string, fields: object = {}) => ({
  name: `by-${key}`,
  hashKey: key,
  projectionType: "ALL",
  ...fields,
});

export function example(name: string) {
  return readFileSync(new URL(`../../examples/${name}`, import.meta.url), "utf8");
}

export const OWNER = "evenkeel.dev/owner";

/** The input of someone else's CreateTable for a table like `table()`. */
export function foreignTable(extra: object = {}) {
  return {
    TableName: "orders",
    AttributeDefinitions: [{ AttributeName: "id", AttributeType: "S" as const }],
    KeySchema: [{ AttributeName: "id", KeyType: "HASH" as const }],
    BillingMode: "PAY_PER_REQUEST" as const,
    ...extra,
  };
}

/** The input of someone else's UpdateTable that adds an index. */
export function foreignIndex(key: string, extra: object = {}) {
  const KeySchema = [{ AttributeName: key, KeyType: "HASH" as const }];
  return {
    TableName: "orders",
    AttributeDefinitions: [{ AttributeName: key, AttributeType: "S" as const }],
    GlobalSecondaryIndexUpdates: [
      { Create: { IndexName: `by-${key}`, KeySchema, Projection: { ProjectionType: "ALL" as const }, ...extra } },
    ],
  };
}

export function indexNames(rig: Rig) {
  return (rig.table().description.GlobalSecondaryIndexes ?? []).map((index) => index.IndexName).sort();
}

export function replica(region: string, fields: object = {}, extras: Extras = {}) {
  const forProvider = { region, globalTableArnRef: { name: "orders" }, ...fields };
  return manifest("dynamodb.aws.upbound.io/v1beta1", "TableReplica", forProvider, {
    name: `orders-${region}`,
    ...extras,
  });
}

type Unit = "Read" | "Write";

/** The key of the target for one capacity dimension of `orders`, or of one of its indexes. */
export function scaledBy(unit: Unit, indexName?: string) {
  return {
    ServiceNamespace: "dynamodb" as const,
    ResourceId: indexName ? `table/orders/index/${indexName}` : "table/orders",
    ScalableDimension: `dynamodb:${indexName ? "index" : "table"}:${unit}CapacityUnits` as const,
  };
}

const scalingName = (unit: Unit, indexName?: string) => `${indexName ?? "orders"}-${unit.toLowerCase()}`;

export function target(unit: Unit, indexName?: string, fields: object = {}, extras: Extras = {}) {
  const { ResourceId: resourceId, ScalableDimension: scalableDimension } = scaledBy(unit, indexName);
  const forProvider = {
    region: REGION,
    serviceNamespace: "dynamodb",
    resourceId,
    scalableDimension,
    minCapacity: 1,
    maxCapacity: 100,
    ...fields,
  };
  return manifest("appautoscaling.aws.upbound.io/v1beta1", "Target", forProvider, {
    name: scalingName(unit, indexName),
    ...extras,
  });
}

export function policyOn(targetName: string, fields: object, extras: Extras) {
  const ref = { name: targetName };
  const forProvider = {
    region: REGION,
    resourceIdRef: ref,
    scalableDimensionRef: ref,
    serviceNamespaceRef: ref,
    ...fields,
  };
  return manifest("appautoscaling.aws.upbound.io/v1beta2", "Policy", forProvider, extras);
}

export function policy(unit: Unit, indexName?: string, configuration: object = {}, extras: Extras = {}) {
  const predefinedMetricSpecification = { predefinedMetricType: `DynamoDB${unit}CapacityUtilization` };
  const targetTrackingScalingPolicyConfiguration = { predefinedMetricSpecification, targetValue: 70, ...configuration };
  const fields = { policyType: "TargetTrackingScaling", targetTrackingScalingPolicyConfiguration };
  return policyOn(scalingName(unit, indexName), fields, {
    name: `${scalingName(unit, indexName)}-tracking`,
    ...extras,
  });
}

export function autoscaling(unit: Unit, indexName?: string) {
  return [target(unit, indexName), policy(unit, indexName)];
}
