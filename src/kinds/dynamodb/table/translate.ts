import type { Declaration, Translation } from "../../../manifests/dialect.ts";
import type { Links } from "../../../model/links.ts";
import type { Reference } from "../../../model/resource.ts";
import { unservedReference } from "../../shared/dialects.ts";
import { type Ignore, recordingIgnored } from "../../shared/ignored-fields.ts";
import { replicaKey, tableKey } from "../../shared/link-keys.ts";
import { declaredTags, readTags, type Tags } from "../../shared/tags.ts";
import { asksForRestore, readDataSource } from "../data-source/translate.ts";
import { KEY_PATH, replicaPath } from "./fields.ts";
import { tableLinkKeys } from "./links.ts";
import type {
  IndexParameters,
  KeyParameters,
  KeyReference,
  ReplicaParameters,
  TableParameters,
  ThroughputParameters,
} from "./parameters.ts";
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
import { isValidName, NAME_RULE, validateTable } from "./validate.ts";
import { checkConsistency } from "./validate-consistency.ts";

function keysOf({ hashKey, rangeKey, keySchema = [] }: KeyParameters): Keys | undefined {
  const ofType = (type: string): string[] =>
    keySchema.flatMap((key) => (key.keyType === type && key.attributeName) || []);
  if (keySchema.length > 0) return { hash: ofType("HASH"), range: ofType("RANGE") };
  return hashKey === undefined ? undefined : { hash: [hashKey], range: rangeKey === undefined ? [] : [rangeKey] };
}

function indexOf(index: IndexParameters): Index {
  const { name = "", projectionType: type, nonKeyAttributes = [] } = index;
  return { name, keys: keysOf(index), projection: type && { type, attributes: [...new Set(nonKeyAttributes)].sort() } };
}

/** Values that the billing mode makes meaningless are left out, so that they are never a difference. */
function throughputOf(part: ThroughputParameters, mode: BillingMode | undefined): Throughput {
  const { onDemandThroughput: caps, warmThroughput: warm } = part;
  const cap = (units: number | undefined): number | null | undefined =>
    mode === "PROVISIONED" ? undefined : units === -1 ? null : units;
  return {
    readCapacity: mode === "PAY_PER_REQUEST" ? undefined : part.readCapacity,
    writeCapacity: mode === "PAY_PER_REQUEST" ? undefined : part.writeCapacity,
    maxRead: cap(caps?.maxReadRequestUnits),
    maxWrite: cap(caps?.maxWriteRequestUnits),
    warmRead: warm?.readUnitsPerSecond,
    warmWrite: warm?.writeUnitsPerSecond,
  };
}

/** A feature's details mean nothing while it is off. */
function switched<Detail extends object>(
  enabled: boolean | undefined,
  detail: Detail,
): ({ enabled: true } & Detail) | { enabled: false } | undefined {
  return enabled === undefined ? undefined : enabled ? { ...detail, enabled } : { enabled };
}

/** `given` says what is declared. What belongs together, such as the parts of a key, is completed from `whole`. */
function specOf(name: string, given: TableParameters, whole: TableParameters, tags: Tags): TableSpec {
  // Declaring capacity means provisioned billing, which is also Crossplane's default.
  const implied = whole.billingMode === undefined && (given.readCapacity ?? given.writeCapacity) !== undefined;
  const billingMode = given.billingMode ?? (implied ? "PROVISIONED" : undefined);
  const keys = keysOf(whole);
  const localIndex = (index: IndexParameters): Index => {
    const local = indexOf(index);
    return local.keys || !index.rangeKey || !keys
      ? local
      : { ...local, keys: { hash: keys.hash, range: [index.rangeKey] } };
  };
  const globalIndex = (index: IndexParameters, at: number): GlobalIndex => ({
    ...indexOf(whole.globalSecondaryIndex?.[at] ?? index),
    ...throughputOf(index, billingMode),
  });
  const replica = (entry: ReplicaParameters, at: number): ReplicaSpec[] => {
    const {
      regionName: region = whole.replica?.[at]?.regionName,
      kmsKeyArn: key,
      pointInTimeRecovery: recovery,
    } = entry;
    const propagated = entry.propagateTags ? declaredTags(tags, given.tags) : undefined;
    return region === undefined
      ? []
      : [{ region, key, recovery, deletionProtection: entry.deletionProtectionEnabled, tags: propagated }];
  };
  const isStrong = given.replica?.length && whole.replica?.some(({ consistencyMode }) => consistencyMode === "STRONG");
  return {
    name,
    region: given.region,
    attributes: Object.fromEntries(
      (whole.attribute ?? []).flatMap(({ name, type }) => (name && type ? [[name, type]] : [])),
    ),
    keys: keysOf(given) && keys,
    localIndexes: (given.localSecondaryIndex ?? [])
      .map((index, at) => localIndex(whole.localSecondaryIndex?.[at] ?? index))
      .sort(byName),
    globalIndexes: (given.globalSecondaryIndex ?? []).map(globalIndex).sort(byName),
    replicas: (given.replica ?? []).flatMap(replica).sort((a, b) => (a.region < b.region ? -1 : 1)),
    strongConsistency: isStrong ? { witness: whole.globalTableWitness?.regionName } : undefined,
    billingMode,
    ...throughputOf(given, billingMode),
    stream: switched(given.streamEnabled, { viewType: given.streamViewType }),
    ttl: switched(given.ttl?.enabled, { attribute: given.ttl?.attributeName }),
    recovery: switched(given.pointInTimeRecovery?.enabled, { days: given.pointInTimeRecovery?.recoveryPeriodInDays }),
    encryption: switched(given.serverSideEncryption?.enabled, { key: given.serverSideEncryption?.kmsKeyArn }),
    tableClass: given.tableClass,
    deletionProtection: given.deletionProtectionEnabled,
    tags: declaredTags(tags, given.tags),
  };
}

function keyReferences({ serverSideEncryption: encryption, replica = [] }: TableParameters): Reference[] {
  const referenceOf = (field: string, key: KeyReference): Reference[] =>
    unservedReference(field, "kms.Key", {
      value: key.kmsKeyArn,
      ref: key.kmsKeyArnRef,
      selector: key.kmsKeyArnSelector,
    });
  return [
    ...(encryption?.enabled ? referenceOf(KEY_PATH, encryption) : []),
    ...replica.flatMap((entry) => referenceOf(`${replicaPath(entry.regionName ?? "")}.kmsKeyArn`, entry)),
  ];
}

function linksOf(spec: TableSpec, initial: TableSpec): Links {
  const { name, replicas } = initial;
  return {
    provides: [
      ...tableLinkKeys(spec, initial),
      ...replicas.flatMap((replica) => [tableKey(replica.region, name), replicaKey(replica.region, name)]),
    ],
    embeds: Object.fromEntries(
      spec.replicas.map((replica) => [replicaPath(replica.region), tableKey(replica.region, name)]),
    ),
  };
}

function translate(declaration: Declaration<TableParameters>, ignore: Ignore): Translation<TableSpec> {
  const { forProvider, merged, mayCreate, report } = declaration;
  const name = declaration.externalName ?? declaration.objectName;
  if (!isValidName(name)) declaration.reportName(`is the table's name, which ${NAME_RULE}`);
  const dataSource = readDataSource(merged, report);
  // A restore takes the keys, indexes and capacity that the manifest leaves out from its source.
  validateTable(merged, mayCreate && !asksForRestore(merged), report, ignore);
  checkConsistency(merged, mayCreate, dataSource !== undefined, report);
  const tags = readTags(merged.tags, report);
  const spec = { ...specOf(name, forProvider, merged, tags), dataSource };
  const initial = merged === forProvider ? spec : { ...specOf(name, merged, merged, tags), dataSource };
  return { spec, initial, unresolved: keyReferences(merged), links: linksOf(spec, initial) };
}

export const translateTable = recordingIgnored(translate);
