import { after, type Context } from "../service.ts";
import { changeUnits, checkFitsMode, mergeCaps, newCapacity, raiseWarm, requestedUnits } from "./capacity.ts";
import { internalFailure, invalidParameter, limitExceeded, notFound } from "./errors.ts";
import { DELAYS, LIMITS } from "./limits.ts";
import type { AttributeDefinition, BillingMode, GlobalIndexRequest, IndexUpdate } from "./requests.ts";
import { checkGlobalIndex, checkKeysDefined, checkProjectedTotal } from "./schema-rules.ts";
import type { GlobalIndex, Table } from "./state.ts";

/** The mode that the table is in, or is on its way to. */
function targetMode(table: Table): BillingMode {
  return table.billingSwitch?.to ?? table.billingMode;
}

function requireIndex(table: Table, name: string, verb: "update" | "delete"): GlobalIndex {
  const index = table.globalIndexes.find(({ schema }) => schema.IndexName === name);
  if (index) return index;
  if (table.localIndexes.some(({ IndexName }) => IndexName === name)) {
    throw invalidParameter(`Cannot ${verb} an index that is not a GlobalSecondaryIndex: ${name}`);
  }
  throw notFound(`Index ${name} for table ${table.name}`);
}

export function newGlobalIndex(request: GlobalIndexRequest, mode: BillingMode, context: Context): GlobalIndex {
  const { IndexName, KeySchema, Projection } = request;
  return { schema: { IndexName, KeySchema, Projection }, capacity: newCapacity(request, mode, context, IndexName) };
}

/** D8, D9, D10. */
export function createIndex(
  table: Table,
  request: GlobalIndexRequest,
  definitions: readonly AttributeDefinition[],
  context: Context,
): void {
  checkKeysDefined(request.KeySchema, definitions);
  checkGlobalIndex(request);
  const existing = [...table.localIndexes, ...table.globalIndexes.map((index) => index.schema)];
  if (existing.some(({ IndexName }) => IndexName === request.IndexName)) {
    throw invalidParameter(`Attempting to create an index which already exists: ${request.IndexName}`);
  }
  if (table.globalIndexes.length >= LIMITS.globalIndexes) {
    throw limitExceeded(`Number of global secondary indexes exceeds per-table limit of ${LIMITS.globalIndexes}`);
  }
  checkProjectedTotal([...existing, request]);
  const backfillFrom = after(context, DELAYS.indexAllocation);
  const build = { backfillFrom, until: backfillFrom + context.scaled(DELAYS.indexBackfill) };
  table.globalIndexes.push({ ...newGlobalIndex(request, targetMode(table), context), build, addedAt: context.now });
  // A definition that is unused, or that retypes a known attribute, is silently ignored.
  for (const definition of definitions) {
    const isNamed = ({ AttributeName }: { AttributeName: string }): boolean =>
      AttributeName === definition.AttributeName;
    if (request.KeySchema.some(isNamed) && !table.attributes.some(isNamed)) table.attributes.push(definition);
  }
}

export function updateIndex(table: Table, request: IndexUpdate, context: Context): void {
  const { IndexName: name, ...settings } = request;
  const isEmpty = (setting: object | undefined): boolean => Object.keys(setting ?? {}).length === 0;
  if (settings.WarmThroughput && isEmpty(settings.WarmThroughput)) {
    throw invalidParameter(
      `WarmThroughput must have at least one of ReadUnitsPerSecond or WriteUnitsPerSecond specified for index: ${name}`,
    );
  }
  if (settings.WarmThroughput && !table.globalIndexes.some(({ schema }) => schema.IndexName === name)) {
    throw internalFailure();
  }
  const index = requireIndex(table, name, "update");
  const asksNothing = Object.values(settings).every(isEmpty);
  if (targetMode(table) === "PAY_PER_REQUEST" && (asksNothing || settings.ProvisionedThroughput)) {
    throw invalidParameter(
      `The only Updates for index: ${name} when TableThroughputMode is PAY_PER_REQUEST can be to OnDemandThroughput, WarmThroughput`,
    );
  }
  if (asksNothing) {
    throw invalidParameter(
      `At least one of ProvisionedThroughput, OnDemandThroughput or WarmThroughput is required for index: ${name}`,
    );
  }
  checkFitsMode(request, targetMode(table), name);
  const units = requestedUnits(request, context);
  if (units && table.billingSwitch) index.capacity.change = { until: table.billingSwitch.until, to: units };
  else if (units) changeUnits(index.capacity, units, context, name);
  mergeCaps(index.capacity, request, context, name);
  raiseWarm(index.capacity, request, context, name);
  if (units || request.OnDemandThroughput) index.updatingUntil = after(context, DELAYS.indexUpdate);
}

export function deleteIndex(table: Table, name: string, context: Context): void {
  const index = requireIndex(table, name, "delete");
  delete index.build;
  index.goneAt = after(context, DELAYS.indexDelete);
}
