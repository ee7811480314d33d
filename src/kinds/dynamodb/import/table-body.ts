import type { JsonObject } from "../../../model/json.ts";
import { type Body, unlessEmpty } from "../../shared/import/manifests.ts";
import { warmBaseline } from "../planner/limits.ts";
import type { LiveTable } from "../table/live.ts";
import { DEFAULT_RECOVERY_DAYS, type Index, type Keys, type Throughput } from "../table/spec.ts";

/** Whether a scalable target holds that capacity of the table, or of one index. */
export type IsScaled = (unit: "Read" | "Write", index?: string) => boolean;

function keysOf({ hash, range }: Keys = { hash: [], range: [] }): JsonObject {
  if (hash.length <= 1 && range.length <= 1) return { hashKey: hash[0], rangeKey: range[0] };
  const elements = (names: readonly string[], keyType: string): JsonObject[] =>
    names.map((attributeName) => ({ attributeName, keyType }));
  return { keySchema: [...elements(hash, "HASH"), ...elements(range, "RANGE")] };
}

function projectionOf({ projection }: Index): JsonObject {
  return { projectionType: projection?.type, nonKeyAttributes: unlessEmpty(projection?.attributes ?? []) };
}

/** AWS reports warm throughput for every table, so only what exceeds a new table's is worth declaring. */
export function warmAboveBaseline(part: Throughput): { readonly read?: number; readonly write?: number } {
  const baseline = warmBaseline(part, "PAY_PER_REQUEST");
  const above = (warm: number | undefined, ...floors: (number | undefined)[]): number | undefined =>
    floors.every((floor = 0) => (warm ?? 0) > floor) ? warm : undefined;
  return {
    read: above(part.warmRead, baseline.read, part.readCapacity),
    write: above(part.warmWrite, baseline.write, part.writeCapacity),
  };
}

function limitsOf(part: Throughput): JsonObject {
  const warm = warmAboveBaseline(part);
  return {
    onDemandThroughput: unlessEmpty({
      maxReadRequestUnits: part.maxRead ?? undefined,
      maxWriteRequestUnits: part.maxWrite ?? undefined,
    }),
    warmThroughput: unlessEmpty({ readUnitsPerSecond: warm.read, writeUnitsPerSecond: warm.write }),
  };
}

function settingsOf({ stream, ttl, recovery, encryption, tableClass, deletionProtection }: LiveTable): JsonObject {
  const recoveryPeriodInDays = recovery?.days === DEFAULT_RECOVERY_DAYS ? undefined : recovery?.days;
  return {
    streamEnabled: stream?.enabled || undefined,
    streamViewType: stream?.viewType,
    ttl: ttl?.enabled ? { enabled: true, attributeName: ttl.attribute } : undefined,
    pointInTimeRecovery: recovery?.enabled ? { enabled: true, recoveryPeriodInDays } : undefined,
    serverSideEncryption: encryption?.enabled ? { enabled: true, kmsKeyArn: encryption.key } : undefined,
    tableClass: tableClass === "STANDARD" ? undefined : tableClass,
    deletionProtectionEnabled: deletionProtection || undefined,
  };
}

export function tableBodyOf(table: LiveTable, isScaled: IsScaled, members: JsonObject): Body {
  const capacityOf = (part: Throughput, scaled: boolean, index?: string): JsonObject => ({
    readCapacity: isScaled("Read", index) === scaled ? part.readCapacity : undefined,
    writeCapacity: isScaled("Write", index) === scaled ? part.writeCapacity : undefined,
  });
  const { globalIndexes, localIndexes } = table;
  const capacity = unlessEmpty(capacityOf(table, false));
  const hasScaledIndex = globalIndexes.some(({ name }) => isScaled("Read", name) || isScaled("Write", name));
  return {
    externalName: table.name,
    forProvider: {
      region: table.region,
      attribute: Object.keys(table.attributes)
        .sort()
        .map((name) => ({ name, type: table.attributes[name] })),
      ...keysOf(table.keys),
      // Declared capacity already means provisioned billing.
      ...(capacity ?? { billingMode: table.billingMode }),
      ...limitsOf(table),
      globalSecondaryIndex: unlessEmpty(
        globalIndexes.map((index) => ({
          name: index.name,
          ...keysOf(index.keys),
          ...projectionOf(index),
          ...capacityOf(index, false, index.name),
          ...limitsOf(index),
        })),
      ),
      localSecondaryIndex: unlessEmpty(
        localIndexes.map((index) => ({ name: index.name, rangeKey: index.keys?.range[0], ...projectionOf(index) })),
      ),
      ...settingsOf(table),
      ...members,
      tags: table.tags,
    },
    initProvider: unlessEmpty({
      ...capacityOf(table, true),
      // Crossplane pairs the two lists by position, so every index has an entry.
      globalSecondaryIndex: hasScaledIndex
        ? globalIndexes.map((index) => ({ name: index.name, ...capacityOf(index, true, index.name) }))
        : undefined,
    }),
  };
}
