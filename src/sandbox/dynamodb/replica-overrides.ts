import type { Context } from "../service.ts";
import { changeUnits, checkFitsMode, mergeCaps, requestedUnits } from "./capacity.ts";
import { invalidParameter } from "./errors.ts";
import type { OverrideRequest, ReplicaRequest } from "./requests.ts";
import { changeClass } from "./settings.ts";
import { indexNamed } from "./sharing.ts";
import type { Capacity, Table } from "./state.ts";

function overrideCapacity(
  table: Table,
  capacity: Capacity,
  request: OverrideRequest,
  there: Context,
  index?: string,
): void {
  const read = request.ProvisionedThroughputOverride?.ReadCapacityUnits;
  const settings = {
    ProvisionedThroughput:
      read === undefined ? undefined : { ReadCapacityUnits: read, WriteCapacityUnits: capacity.provisioned.write },
    OnDemandThroughput: request.OnDemandThroughputOverride,
  };
  checkFitsMode(settings, table.billingMode, index);
  const units = requestedUnits(settings, there);
  if (units) {
    if (units.read !== capacity.provisioned.read) changeUnits(capacity, units, there, index);
    capacity.readOverridden = true;
  }
  mergeCaps(capacity, settings, there, index);
  if (settings.OnDemandThroughput?.MaxReadRequestUnits !== undefined) {
    capacity.capOverridden = capacity.onDemandCaps.read !== undefined;
  }
}

/** D30. An override that the request leaves out stays as it is. */
export function applyOverrides(table: Table, request: ReplicaRequest, there: Context): void {
  overrideCapacity(table, table.capacity, request, there);
  for (const { IndexName, ...overrides } of request.GlobalSecondaryIndexes ?? []) {
    const index = indexNamed(table, IndexName);
    if (!index) throw invalidParameter(`The table has no global secondary index named ${IndexName}`);
    overrideCapacity(table, index.capacity, overrides, there, IndexName);
    index.updatingUntil = index.capacity.change?.until;
  }
  if (request.TableClassOverride) {
    changeClass(table, request.TableClassOverride, there);
    table.classOverridden = true;
  }
}
