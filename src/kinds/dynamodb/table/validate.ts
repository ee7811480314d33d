import type { FieldPath } from "../../../manifests/diagnostic.ts";
import type { Report } from "../../../manifests/dialect.ts";
import { closestTo } from "../../../model/suggest.ts";
import type { Ignore } from "../../shared/ignored-fields.ts";
import type { IndexParameters, KeyParameters, TableParameters, ThroughputParameters } from "./parameters.ts";

// The rules between fields, which a schema cannot state. They are checked with `initProvider` merged in.

const NAME = /^[\w.-]{3,255}$/;
export const NAME_RULE = "must be 3 to 255 letters, digits, dots, hyphens or underscores";

export function isValidName(name: string): boolean {
  return NAME.test(name);
}

interface Check {
  readonly table: TableParameters;
  /** Whether the declaration must be enough to create the table. */
  readonly complete: boolean;
  readonly report: Report;
  readonly defined: readonly string[];
  readonly used: Set<string>;
}

function checkKeys(check: Check, path: FieldPath, keys: KeyParameters, limit: number): void {
  const { complete, report, defined, used } = check;
  const { hashKey, rangeKey, keySchema = [] } = keys;
  const names: [FieldPath, string | undefined][] =
    keySchema.length > 0
      ? keySchema.map((key, at) => [[...path, "keySchema", at, "attributeName"], key.attributeName])
      : [
          [[...path, "hashKey"], hashKey],
          [[...path, "rangeKey"], rangeKey],
        ];
  const seen = new Set<string>();
  for (const [at, name] of names) {
    if (name === undefined) continue;
    if (seen.has(name)) report.error(at, `"${name}" cannot be two parts of one key`);
    seen.add(name);
    used.add(name);
    if (defined.includes(name) || (!complete && defined.length === 0)) continue;
    const meant = closestTo(name, defined);
    report.error(
      at,
      `"${name}" is not among the attributes. ${meant ? `Did you mean "${meant}"?` : "Add it there, with its type."}`,
    );
  }
  if (keySchema.length === 0) return;

  const ofType = (type: string): (string | undefined)[] =>
    keySchema.filter((k) => k.keyType === type).map((k) => k.attributeName);
  const [hash, range] = [ofType("HASH"), ofType("RANGE")];
  if (keySchema.some((key) => !key.attributeName || !key.keyType)) {
    report.error([...path, "keySchema"], "every entry needs attributeName and keyType");
  } else if (hash.length === 0 || hash.length > limit || range.length > limit) {
    report.error([...path, "keySchema"], `needs a HASH key, and at most ${limit} each of HASH and RANGE`);
  } else if ((hashKey && hashKey !== hash[0]) || (rangeKey && rangeKey !== range[0])) {
    report.error([...path, "keySchema"], "disagrees with hashKey and rangeKey. Give the keys in one way.");
  }
}

function checkThroughput({ table, complete, report }: Check, path: FieldPath, part: ThroughputParameters): void {
  const capacities = ["readCapacity", "writeCapacity"] as const;
  if (table.billingMode === "PAY_PER_REQUEST") {
    const given = capacities.find((field) => part[field] !== undefined);
    if (given) report.warn([...path, given], "has no effect while billingMode is PAY_PER_REQUEST");
    return;
  }
  if (!complete && table.billingMode === undefined) return;
  const missing = capacities.find((field) => part[field] === undefined);
  // Not an error: leaving capacity out is how the owner of an existing table stops managing it.
  if (complete && missing) {
    report.warn([...path, missing], "is not set, and is needed in order to create this with provisioned billing");
  }
  if (Object.values(part.onDemandThroughput ?? {}).some((cap) => cap !== undefined && cap > 0)) {
    report.warn([...path, "onDemandThroughput"], "has no effect unless billingMode is PAY_PER_REQUEST");
  }
}

function checkIndex({ complete, report }: Check, path: FieldPath, index: IndexParameters, names: Set<string>): void {
  const { name, projectionType, nonKeyAttributes = [] } = index;
  if (name === undefined) report.error([...path, "name"], "is required");
  else if (!isValidName(name)) report.error([...path, "name"], NAME_RULE);
  else if (names.has(name)) report.error([...path, "name"], `another index is named "${name}". Rename one of them.`);
  else names.add(name);

  if (projectionType === undefined && (complete || nonKeyAttributes.length > 0)) {
    report.error([...path, "projectionType"], "is required: one of ALL, KEYS_ONLY, INCLUDE");
  } else if (projectionType === "INCLUDE" && nonKeyAttributes.length === 0) {
    report.error([...path, "nonKeyAttributes"], "is required when projectionType is INCLUDE");
  } else if (projectionType !== "INCLUDE" && nonKeyAttributes.length > 0) {
    report.error([...path, "nonKeyAttributes"], "needs projectionType INCLUDE. Change that, or remove this.");
  }
}

function checkStructure(check: Check): void {
  const { table, complete, report } = check;
  const requireHash = (path: FieldPath, keys: KeyParameters): void => {
    const missing = keys.hashKey === undefined && !keys.keySchema?.length;
    if (missing && (complete || keys.rangeKey !== undefined)) report.error([...path, "hashKey"], "is required");
  };
  requireHash([], table);
  checkKeys(check, [], table, 1);
  checkThroughput(check, [], table);

  const names = new Set<string>();
  for (const [at, index] of (table.globalSecondaryIndex ?? []).entries()) {
    const path = ["globalSecondaryIndex", at];
    checkIndex(check, path, index, names);
    requireHash(path, index);
    checkKeys(check, path, index, 4);
    checkThroughput(check, path, index);
  }
  const keyOf = (keys: KeyParameters, type: "HASH" | "RANGE"): string | undefined =>
    keys.keySchema?.find((key) => key.keyType === type)?.attributeName ??
    (type === "HASH" ? keys.hashKey : keys.rangeKey);
  for (const [at, index] of (table.localSecondaryIndex ?? []).entries()) {
    const path = ["localSecondaryIndex", at];
    checkIndex(check, path, index, names);
    checkKeys(check, path, index, 1);
    const [hash, range] = [keyOf(index, "HASH") ?? keyOf(table, "HASH"), keyOf(index, "RANGE")];
    if (complete && range === undefined) report.error([...path, "rangeKey"], "a local index needs a range key");
    if (complete && keyOf(table, "RANGE") === undefined)
      report.error(path, "a local index needs a table that has a range key");
    if (hash !== keyOf(table, "HASH"))
      report.error([...path, "keySchema"], "a local index must have the table's hash key");
    if (range !== undefined && range === hash) report.error([...path, "rangeKey"], "cannot be the table's hash key");
  }
}

function checkSettings({ table, report }: Check): void {
  const { streamEnabled, streamViewType, ttl, pointInTimeRecovery: recovery, serverSideEncryption: encryption } = table;
  if (streamEnabled && !streamViewType) report.error(["streamViewType"], "is required when the stream is enabled");
  if (ttl?.enabled && !ttl.attributeName) report.error(["ttl", "attributeName"], "is required when TTL is enabled");

  const warnOfNoEffect = (path: FieldPath): void =>
    report.warn(path, "has no effect, since nothing beside it enables the feature");
  if (streamEnabled === undefined && streamViewType) warnOfNoEffect(["streamViewType"]);
  if (ttl?.enabled === undefined && ttl?.attributeName) warnOfNoEffect(["ttl", "attributeName"]);
  if (recovery?.enabled === undefined && recovery?.recoveryPeriodInDays)
    warnOfNoEffect(["pointInTimeRecovery", "recoveryPeriodInDays"]);
  const key = (["kmsKeyArn", "kmsKeyArnRef", "kmsKeyArnSelector"] as const).find((field) => encryption?.[field]);
  if (key && encryption?.enabled === false) warnOfNoEffect(["serverSideEncryption", key]);
  if (key && encryption?.enabled === undefined) {
    report.error(["serverSideEncryption", "enabled"], "must be true for the key to be used");
  }
}

/** Manifests often keep these so that the feature is easy to switch on again, so they get no warning. */
function noteDetailsOfDisabled(table: TableParameters, ignore: Ignore): void {
  const { streamEnabled, streamViewType, ttl, pointInTimeRecovery: recovery, serverSideEncryption: encryption } = table;
  const reason = "has no effect while the feature is disabled";
  if (streamEnabled === false && streamViewType) ignore(["streamViewType"], reason);
  if (ttl?.enabled === false && ttl.attributeName) ignore(["ttl", "attributeName"], reason);
  if (recovery?.enabled === false && recovery.recoveryPeriodInDays)
    ignore(["pointInTimeRecovery", "recoveryPeriodInDays"], reason);
  if (!encryption?.enabled && encryption?.sseType)
    ignore(["sseSpecification", "sseType"], "has no effect unless enabled is true");
}

function checkReplicas({ table: { region, replica = [] }, report }: Check): void {
  for (const [at, entry] of replica.entries()) {
    const [path, { regionName }] = [["replica", at, "regionName"], entry];
    // An empty entry is Crossplane's way to say "leave replicas alone", which evenkeel does anyway.
    if (regionName === undefined && Object.keys(entry).length > 0) report.error(path, "is required");
    if (regionName === region) report.error(path, "is the table's own region. A replica needs another.");
    if (regionName !== undefined && replica.findIndex((other) => other.regionName === regionName) < at)
      report.error(path, "is listed twice");
  }
}

/** AWS would refuse these only after an old index or table had been deleted to make way. */
function checkProjections({ table, report }: Check): void {
  let total = 0;
  for (const field of ["globalSecondaryIndex", "localSecondaryIndex"] as const) {
    for (const [at, { nonKeyAttributes = [] }] of (table[field] ?? []).entries()) {
      const { size } = new Set(nonKeyAttributes);
      total += size;
      if (size > 20 || (size > 0 && total > 100)) {
        report.error(
          [field, at, "nonKeyAttributes"],
          "is too long: AWS allows 20 for an index, and 100 for a table. Use projectionType ALL.",
        );
      }
    }
  }
}

export function validateTable(table: TableParameters, complete: boolean, report: Report, ignore: Ignore): void {
  const attributes = table.attribute ?? [];
  const defined = attributes.flatMap(({ name }) => name ?? []);
  const check: Check = { table, complete, report, defined, used: new Set() };
  checkStructure(check);
  checkSettings(check);
  noteDetailsOfDisabled(table, ignore);
  checkProjections(check);
  checkReplicas(check);
  for (const [at, { name, type }] of attributes.entries()) {
    const path = ["attribute", at];
    if (name === undefined || type === undefined) report.error(path, "needs both a name and a type");
    else if (attributes.findIndex((other) => other.name === name) < at)
      report.error(path, `"${name}" is defined twice`);
    else if (!check.used.has(name))
      (complete ? report.warn : ignore)(path, `has no effect: "${name}" is in no key, and only keys have a type`);
  }
}
