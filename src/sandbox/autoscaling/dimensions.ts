import type { Capacity, Table, Units } from "../dynamodb/state.ts";
import { findTable } from "../dynamodb/store.ts";
import { validationError } from "../errors.ts";
import type { RegionView } from "../region-view.ts";
import type { TargetId } from "./requests.ts";

/** One of the numbers in a table that a target can move. */
export interface Dimension {
  tableName: string;
  /** Undefined for the table itself. */
  index: string | undefined;
  unit: keyof Units;
}

/** S2. Undefined for another service, or an id that does not fit the dimension. */
export function dimensionOf({ ResourceId, ScalableDimension }: TargetId): Dimension | undefined {
  const [, tableName, index] = /^table\/([^/]+)(?:\/index\/([^/]+))?$/.exec(ResourceId) ?? [];
  if (!tableName || !ScalableDimension.startsWith(`dynamodb:${index ? "index" : "table"}:`)) return undefined;
  return { tableName, index, unit: ScalableDimension.endsWith("ReadCapacityUnits") ? "read" : "write" };
}

export function targetIdOf({ tableName, index, unit }: Dimension): TargetId {
  return {
    ServiceNamespace: "dynamodb",
    ResourceId: `table/${tableName}${index ? `/index/${index}` : ""}`,
    ScalableDimension: `dynamodb:${index ? "index" : "table"}:${unit === "read" ? "Read" : "Write"}CapacityUnits`,
  };
}

export function dimensionsOf(table: Table): Dimension[] {
  const indexes = [undefined, ...table.globalIndexes.map((index) => index.schema.IndexName)];
  return indexes.flatMap((index) =>
    (["read", "write"] as const).map((unit) => ({ tableName: table.name, index, unit })),
  );
}

export function capacityOf(table: Table, { index }: Dimension): Capacity | undefined {
  if (index === undefined) return table.capacity;
  return table.globalIndexes.find(({ schema, goneAt }) => schema.IndexName === index && goneAt === undefined)?.capacity;
}

/** S2. */
export function requireScalableTable(view: RegionView, dimension: Dimension): Table {
  const table = findTable(view.world, view, dimension.tableName, view.now);
  const { ResourceId } = targetIdOf(dimension);
  if (!table || view.now < table.activeAt || table.goneAt !== undefined) {
    throw validationError(`DynamoDB table does not exist: ${ResourceId}`);
  }
  if (!capacityOf(table, dimension)) throw validationError(`DynamoDB index does not exist: ${ResourceId}`);
  if (table.billingMode === "PAY_PER_REQUEST" || table.billingSwitch) {
    throw validationError("Validation failed for scalable target. Reason: PAY_PER_REQUEST table mode is not scalable.");
  }
  return table;
}
