import type { Declaration, Translation } from "../../../manifests/dialect.ts";
import type { Reference } from "../../../model/resource.ts";
import { readTags, type Tags } from "../../shared/tags.ts";
import { KEY_PATH } from "./fields.ts";
import type { IndexParameters, KeyParameters, TableParameters, ThroughputParameters } from "./parameters.ts";
import {
  type BillingMode,
  byName,
  type GlobalIndex,
  type Index,
  type Keys,
  type TableSpec,
  type Throughput,
} from "./spec.ts";
import { isValidName, NAME_RULE, validateTable } from "./validate.ts";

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
    billingMode,
    ...throughputOf(given, billingMode),
    stream: switched(given.streamEnabled, { viewType: whole.streamViewType }),
    ttl: switched(given.ttl?.enabled, { attribute: whole.ttl?.attributeName }),
    recovery: switched(given.pointInTimeRecovery?.enabled, { days: given.pointInTimeRecovery?.recoveryPeriodInDays }),
    encryption: switched(given.serverSideEncryption?.enabled, { key: given.serverSideEncryption?.kmsKeyArn }),
    tableClass: given.tableClass,
    deletionProtection: given.deletionProtectionEnabled,
    tags: Object.fromEntries(Object.entries(tags).filter(([key]) => Object.hasOwn(given.tags ?? {}, key))),
  };
}

function keyReferences({ serverSideEncryption: encryption }: TableParameters): Reference[] {
  const { enabled, kmsKeyArn, kmsKeyArnRef: ref, kmsKeyArnSelector: selector } = encryption ?? {};
  if (!enabled || kmsKeyArn !== undefined || (!ref && !selector)) return [];
  return [{ field: KEY_PATH, target: ref ? `kms.Key/${ref.name}` : "a kms.Key chosen by labels" }];
}

export function translateTable(declaration: Declaration<TableParameters>): Translation<TableSpec> {
  const { forProvider, merged, mayCreate, report } = declaration;
  const name = declaration.externalName ?? declaration.objectName;
  if (!isValidName(name)) declaration.reportName(`is the table's name, which ${NAME_RULE}`);
  validateTable(merged, mayCreate, report);
  const tags = readTags(merged.tags, report);
  const spec = specOf(name, forProvider, merged, tags);
  return {
    spec,
    initial: merged === forProvider ? spec : specOf(name, merged, merged, tags),
    references: keyReferences(merged),
  };
}
