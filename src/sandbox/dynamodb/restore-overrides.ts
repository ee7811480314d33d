import { isDeepStrictEqual } from "node:util";
import { type AwsError, validationError } from "../errors.ts";
import type { BillingMode, CapacityRequest, CreateTableRequest, IndexSchema, RestoreOverrides } from "./requests.ts";
import { keyAttributeNames } from "./schema-rules.ts";
import type { Capacity, Table } from "./state.ts";

// D36: what a restored table takes from its source, and what the request may change.

export function invalidRequest(detail: string): AwsError {
  return validationError(`Invalid Request: ${detail}`);
}

function inheritedCapacity({ provisioned, onDemandCaps: caps }: Capacity, mode: BillingMode): CapacityRequest {
  if (mode === "PAY_PER_REQUEST")
    return { OnDemandThroughput: { MaxReadRequestUnits: caps.read, MaxWriteRequestUnits: caps.write } };
  return { ProvisionedThroughput: { ReadCapacityUnits: provisioned.read, WriteCapacityUnits: provisioned.write } };
}

function checkThroughput(given: CapacityRequest, mode: BillingMode, overrides: RestoreOverrides, where = ""): void {
  if (mode === "PAY_PER_REQUEST" && given.ProvisionedThroughput) {
    throw invalidRequest(
      overrides.BillingModeOverride
        ? `Cannot override ProvisionedThroughput if BillingMode is overridden to PAY_PER_REQUEST${where}`
        : `Cannot override ProvisionedThroughput unless BillingMode is PROVISIONED${where}`,
    );
  }
  const [cap] = Object.keys(given.OnDemandThroughput ?? {});
  if (mode === "PROVISIONED" && cap)
    throw invalidRequest(
      `Cannot override ${cap} for OnDemandThroughput unless BillingModeOverride is PAY_PER_REQUEST${where}`,
    );
}

/** An index may be renamed or left out, and none can be added. */
function checkInSource(given: readonly IndexSchema[], sources: readonly IndexSchema[]): void {
  const shapeOf = ({ KeySchema, Projection }: IndexSchema): unknown => [
    KeySchema,
    Projection.ProjectionType,
    Projection.NonKeyAttributes?.toSorted(),
  ];
  const added = given.find((index) => !sources.some((source) => isDeepStrictEqual(shapeOf(source), shapeOf(index))));
  if (!added) return;
  throw invalidRequest(
    `Index ${added.IndexName} does not match a secondary index that existed in the source table and cannot be ` +
      "created during the restore operation",
  );
}

function globalIndexesOf(
  source: Table,
  mode: BillingMode,
  overrides: RestoreOverrides,
): NonNullable<CreateTableRequest["GlobalSecondaryIndexes"]> {
  const given = overrides.GlobalSecondaryIndexOverride;
  const indexes = source.globalIndexes.filter(({ goneAt }) => goneAt === undefined);
  checkInSource(
    given ?? [],
    indexes.map(({ schema }) => schema),
  );
  const restored =
    given ?? indexes.map(({ schema, capacity }) => ({ ...schema, ...inheritedCapacity(capacity, mode) }));
  for (const index of restored) {
    checkThroughput(index, mode, overrides, ` for index ${index.IndexName}`);
    if (mode === "PROVISIONED" && !index.ProvisionedThroughput?.ReadCapacityUnits)
      throw invalidRequest(`Must specify provisioned throughput for index ${index.IndexName}`);
  }
  return restored;
}

/** The CreateTable request that would make the same table, apart from its key. */
export function restoredAs(name: string, source: Table, overrides: RestoreOverrides): CreateTableRequest {
  const { BillingModeOverride: mode = source.billingMode, LocalSecondaryIndexOverride: localOverride } = overrides;
  const { ProvisionedThroughputOverride: units, OnDemandThroughputOverride: caps } = overrides;
  checkThroughput({ ProvisionedThroughput: units, OnDemandThroughput: caps }, mode, overrides);
  if (overrides.BillingModeOverride === "PROVISIONED" && !units)
    throw invalidRequest("Must override ProvisionedThroughput if BillingMode is overridden to PROVISIONED");
  checkInSource(localOverride ?? [], source.localIndexes);
  const [locals, globals] = [localOverride ?? source.localIndexes, globalIndexesOf(source, mode, overrides)];
  const used = keyAttributeNames(source.keySchema, [...locals, ...globals]);
  return structuredClone({
    TableName: name,
    KeySchema: source.keySchema,
    AttributeDefinitions: source.attributes.filter(({ AttributeName }) => used.has(AttributeName)),
    LocalSecondaryIndexes: locals,
    GlobalSecondaryIndexes: globals,
    BillingMode: mode,
    ...inheritedCapacity(source.capacity, mode),
    ...(units && { ProvisionedThroughput: units }),
    ...(caps && { OnDemandThroughput: caps }),
  });
}
