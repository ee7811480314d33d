import { scaleAfterUpdate } from "../autoscaling/table-hooks.ts";
import { after, type Context } from "../service.ts";
import { parse } from "../shape.ts";
import { checkGroupUpdatable } from "./admission.ts";
import { changeUnits, checkFitsMode, mergeCaps, raiseWarm, requestedUnits } from "./capacity.ts";
import { checkCombination, concernsOf, indexActionsOf, withoutEmptyMembers } from "./combinations.ts";
import { describe } from "./describe.ts";
import { invalidParameter, refuseUnmodelled } from "./errors.ts";
import { peersOf } from "./group.ts";
import { createIndex, deleteIndex, updateIndex } from "./indexes.ts";
import { DELAYS } from "./limits.ts";
import { spendOnDemandSwitch } from "./quotas.ts";
import { updateReplicas } from "./replicas.ts";
import { type UpdateTableRequest, updateTableRequest } from "./requests.ts";
import { changeClass, changeEncryption, changeProtection, changeStream } from "./settings.ts";
import { shareSettings } from "./sharing.ts";
import type { Table, Units } from "./state.ts";
import { requireRestoredTable, startOperation } from "./store.ts";

const UNMODELLED = ["GlobalTableSettingsReplicationMode", "DisassociationProtectionEnabled", "VectorIndexUpdates"];

/** D11. */
function switchToProvisioned(table: Table, units: Units, request: UpdateTableRequest, context: Context): void {
  const { updates } = indexActionsOf(request);
  const missing = table.globalIndexes
    .map((index) => index.schema.IndexName)
    .filter((name) => !updates.some((update) => update.IndexName === name && update.ProvisionedThroughput));
  if (missing.length > 0) {
    throw invalidParameter(`ProvisionedThroughput must be specified for index: ${missing.join(",")}`);
  }
  const until = after(context, DELAYS.switchToProvisioned);
  table.billingSwitch = { until, to: "PROVISIONED" };
  table.capacity.change = { until, to: units };
}

function changeCapacity(table: Table, request: UpdateTableRequest, context: Context): void {
  const mode = request.BillingMode ?? table.billingMode;
  checkFitsMode(request, mode);
  const units = requestedUnits(request, context);
  if (request.BillingMode === "PROVISIONED" && !units) {
    throw invalidParameter("ProvisionedThroughput must be specified when BillingMode is PROVISIONED");
  }
  if (mode === table.billingMode) {
    if (units) changeUnits(table.capacity, units, context);
  } else if (units) {
    switchToProvisioned(table, units, request, context);
  } else {
    spendOnDemandSwitch(table, context);
    table.billingSwitch = { until: after(context, DELAYS.switchToOnDemand), to: "PAY_PER_REQUEST" };
  }
  mergeCaps(table.capacity, request, context);
  raiseWarm(table.capacity, request, context);
}

function applyChanges(table: Table, request: UpdateTableRequest, context: Context): void {
  const { StreamSpecification, SSESpecification, TableClass, DeletionProtectionEnabled } = request;
  const { creates, updates, deletes } = indexActionsOf(request);
  changeCapacity(table, request, context);
  for (const update of updates) updateIndex(table, update, context);
  for (const create of creates) createIndex(table, create, request.AttributeDefinitions ?? [], context);
  for (const { IndexName } of deletes) deleteIndex(table, IndexName, context);
  if (StreamSpecification) changeStream(table, StreamSpecification, context);
  if (SSESpecification) changeEncryption(table, SSESpecification, context);
  if (TableClass) changeClass(table, TableClass, context);
  if (DeletionProtectionEnabled !== undefined) changeProtection(table, DeletionProtectionEnabled, context);
}

/** D11: AWS still sees an on-demand table, so it takes the call for a no-op and lets the switch finish. */
function reversesSwitch(table: Table, request: UpdateTableRequest): boolean {
  return (
    table.billingSwitch?.to === "PROVISIONED" &&
    request.BillingMode === "PAY_PER_REQUEST" &&
    concernsOf(request).length === 1
  );
}

/** D7: work that has only begun shows its old values, and some no-ops claim to be under way. */
function staleReply(table: Table, request: UpdateTableRequest, context: Context): object {
  const claimsUpdating = request.BillingMode ?? request.TableClass;
  return { TableDescription: { ...describe(table, context), ...(claimsUpdating && { TableStatus: "UPDATING" }) } };
}

function updateSettings(
  before: Table,
  table: Table,
  request: UpdateTableRequest,
  switchesBilling: boolean,
  context: Context,
): void {
  if (request.StreamSpecification?.StreamEnabled === false && peersOf(context, before).length > 0) {
    throw invalidParameter("Disabling Stream is not allowed for a Global Table replica.");
  }
  checkGroupUpdatable(context, before, request, switchesBilling);
  applyChanges(table, request, context);
  shareSettings(context, before, table);
  scaleAfterUpdate(context, before, table);
}

export function updateTable(input: Record<string, unknown>, context: Context): object {
  const parsed = parse(updateTableRequest, input);
  refuseUnmodelled(input, UNMODELLED);
  const request = withoutEmptyMembers(parsed);
  const before = requireRestoredTable(context, request.TableName);
  const table = structuredClone(before);
  const switchesBilling = (request.BillingMode ?? table.billingMode) !== table.billingMode;
  checkCombination(request, switchesBilling);
  if (reversesSwitch(table, request)) return staleReply(table, request, context);
  if (request.ReplicaUpdates) updateReplicas(table, request, context);
  else updateSettings(before, table, request, switchesBilling, context);
  startOperation(context, table);
  return staleReply(table, request, context);
}
