import type { Json, JsonObject } from "../../../model/json.ts";
import { type Fields, fieldsFrom, type Managed } from "../../shared/comparison.ts";
import { tagFields } from "../../shared/tags.ts";
import type { Index, Keys, TableSpec, Throughput } from "./spec.ts";

// Paths are stored in ownership records and printed in plans, so they never change.

const THROUGHPUT_PATHS = {
  readCapacity: "readCapacity",
  writeCapacity: "writeCapacity",
  maxRead: "onDemandThroughput.maxReadRequestUnits",
  maxWrite: "onDemandThroughput.maxWriteRequestUnits",
  warmRead: "warmThroughput.readUnitsPerSecond",
  warmWrite: "warmThroughput.writeUnitsPerSecond",
} as const satisfies Record<keyof Throughput, string>;

export const KEY_PATH = "serverSideEncryption.kmsKeyArn";

export const globalIndexPath = (name: string): string => `globalSecondaryIndex[${name}]`;
export const localIndexPath = (name: string): string => `localSecondaryIndex[${name}]`;
export const attributeTypePath = (name: string): string => `attribute[${name}].type`;

/** Of one global index, or without `index`, of the table itself. */
export function throughputPath(member: keyof Throughput, index?: string): string {
  return `${index === undefined ? "" : `${globalIndexPath(index)}.`}${THROUGHPUT_PATHS[member]}`;
}

export const replicaPath = (region: string): string => `replica[${region}]`;

/** What is managed below one path, without its prefix. */
export function managedWithin({ owned, exclusive }: Managed, parent: string): Managed {
  const within = (paths: readonly string[] = []): string[] =>
    paths.filter((path) => path.startsWith(`${parent}.`)).map((path) => path.slice(parent.length + 1));
  return { owned: within(owned), exclusive: { paths: within(exclusive?.paths), spared: within(exclusive?.spared) } };
}

type Entry = readonly [string, Json | undefined];

function keyValue(names: readonly string[]): Json {
  return names.length > 1 ? names : (names[0] ?? null);
}

export function keyEntries(keys: Keys | undefined): Entry[] {
  if (!keys) return [];
  return [
    ["hashKey", keyValue(keys.hash)],
    ["rangeKey", keyValue(keys.range)],
  ];
}

/** What cannot change about an index. */
export function structureEntries({ keys, projection }: Index): Entry[] {
  const attributes = projection && (projection.attributes.length > 0 ? projection.attributes : null);
  return [...keyEntries(keys), ["projectionType", projection?.type], ["nonKeyAttributes", attributes]];
}

function throughputEntries(throughput: Throughput): Entry[] {
  return Object.entries(THROUGHPUT_PATHS).map(([member, path]) => [path, throughput[member as keyof Throughput]]);
}

/** An index as one value, for a plan that adds or drops it whole. */
export function indexValue(index: Index & Throughput): JsonObject {
  const entries = [...structureEntries(index), ...throughputEntries(index)];
  return Object.fromEntries(entries.filter(([, value]) => value !== undefined && value !== null));
}

/** The fields that can be owned. Owning an index's own path means owning its existence. */
export function fieldsOf(table: TableSpec): Fields {
  return fieldsFrom([
    ["billingMode", table.billingMode],
    ...throughputEntries(table),
    ...table.localIndexes.map((index): Entry => [localIndexPath(index.name), true]),
    ...table.globalIndexes.flatMap((index): Entry[] => {
      const path = globalIndexPath(index.name);
      return [[path, true], ...throughputEntries(index).map(([member, value]): Entry => [`${path}.${member}`, value])];
    }),
    ...table.replicas.map(({ region }): Entry => [replicaPath(region), true]),
    ["streamEnabled", table.stream?.enabled],
    ["streamViewType", table.stream?.viewType],
    ["ttl.enabled", table.ttl?.enabled],
    ["ttl.attributeName", table.ttl?.attribute],
    ["pointInTimeRecovery.enabled", table.recovery?.enabled],
    ["pointInTimeRecovery.recoveryPeriodInDays", table.recovery?.days],
    ["serverSideEncryption.enabled", table.encryption?.enabled],
    [KEY_PATH, table.encryption?.key],
    ["tableClass", table.tableClass],
    ["deletionProtectionEnabled", table.deletionProtection],
    ...tagFields(table.tags),
  ]);
}

export const CAPACITY_MEMBERS = [
  ["Read", "readCapacity"],
  ["Write", "writeCapacity"],
] as const;
