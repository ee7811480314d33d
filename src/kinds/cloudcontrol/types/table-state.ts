// Translates an `AWS::DynamoDB::Table`'s state, which may not have been validated yet, into the table planner's model.
import type { Json, JsonObject } from "../../../model/json.ts";
import {
  type BillingMode,
  DEFAULT_RECOVERY_DAYS,
  type Index,
  type Keys,
  type Projection,
  type StreamViewType,
  type TableClass,
  type TableSpec,
  type Throughput,
} from "../../dynamodb/table/spec.ts";
import { isList, isMap, valueAt } from "../schema/values.ts";
import { INDEXES, PROTECTION, RECOVERY, STREAM, THROUGHPUT_PROPERTIES, TTL } from "./table-paths.ts";

export const mapsIn = (list: Json | undefined): JsonObject[] => (isList(list) ? list.filter(isMap) : []);

/** Cloud Control takes `"true"` for true, and `"5"` for 5. */
const isTrue = (value: Json | undefined): boolean => String(value) === "true";

/** Reads may give 0 for capacity that is not set (D15), and -1 stands for no cap (D23). */
const positive = (value: Json | undefined): number | undefined => (Number(value) > 0 ? Number(value) : undefined);

const text = (value: Json | undefined): string | undefined => (typeof value === "string" ? value : undefined);

function keysIn(holder: JsonObject): Keys {
  const ofType = (type: string): string[] =>
    mapsIn(holder.KeySchema).flatMap(({ KeyType, AttributeName }) => (KeyType === type ? String(AttributeName) : []));
  return { hash: ofType("HASH"), range: ofType("RANGE") };
}

function indexIn(index: JsonObject): Index {
  const type = (valueAt(index, ["Projection", "ProjectionType"]) ?? "ALL") as Projection["type"];
  const projected = valueAt(index, ["Projection", "NonKeyAttributes"]);
  const attributes = isList(projected) ? projected.map(String).sort() : [];
  return { name: String(index.IndexName), keys: keysIn(index), projection: { type, attributes } };
}

/** Of a table or of one index. */
export function throughputIn(holder: JsonObject): Throughput {
  return Object.fromEntries(
    Object.entries(THROUGHPUT_PROPERTIES).map(([member, names]) => [member, positive(valueAt(holder, names))]),
  );
}

/** A whole state: a setting that it lacks has its default. Tags and encryption are left out, as the planner delegates them. */
export function tableIn(name: string, region: string, state: JsonObject): TableSpec & { billingMode: BillingMode } {
  const viewType = text(valueAt(state, [STREAM, "StreamViewType"])) as StreamViewType | undefined;
  const expires = isTrue(valueAt(state, [TTL, "Enabled"]));
  const recovers = isTrue(valueAt(state, [RECOVERY, "PointInTimeRecoveryEnabled"]));
  const days = positive(valueAt(state, [RECOVERY, "RecoveryPeriodInDays"])) ?? DEFAULT_RECOVERY_DAYS;
  return {
    name,
    region,
    attributes: Object.fromEntries(
      mapsIn(state.AttributeDefinitions).map(({ AttributeName, AttributeType }) => [AttributeName, AttributeType]),
    ),
    keys: keysIn(state),
    localIndexes: mapsIn(state.LocalSecondaryIndexes).map(indexIn),
    globalIndexes: mapsIn(state[INDEXES]).map((index) => ({ ...indexIn(index), ...throughputIn(index) })),
    replicas: [],
    billingMode: state.BillingMode === "PAY_PER_REQUEST" ? "PAY_PER_REQUEST" : "PROVISIONED",
    ...throughputIn(state),
    stream: { enabled: viewType !== undefined, viewType },
    ttl: { enabled: expires, attribute: expires ? text(valueAt(state, [TTL, "AttributeName"])) : undefined },
    recovery: { enabled: recovers, days: recovers ? days : undefined },
    tableClass: (text(state.TableClass) ?? "STANDARD") as TableClass,
    deletionProtection: isTrue(state[PROTECTION]),
  };
}
