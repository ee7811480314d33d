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
