import { AwsError, validationError } from "../errors.ts";
import type { RegionView } from "../region-view.ts";
import { type Concern, concernsOf, indexActionsOf } from "./combinations.ts";
import { inUse, oneIndexAtATime } from "./errors.ts";
import { checkWithoutDetail, type Member, peersOf } from "./group.ts";
import { capacitiesOf, indexStatus, isAllocating } from "./lifecycle.ts";
import type { UpdateTableRequest } from "./requests.ts";
import type { Table } from "./state.ts";

// Which writes a busy table takes. AWS decides this change by change, not by TableStatus.

const ADMITTED_WHILE_UPDATING: readonly Concern[] = ["DeletionProtectionEnabled", "SSESpecification", "WarmThroughput"];
const ADMITTED_WHILE_IMPAIRED: readonly Concern[] = ["DeletionProtectionEnabled", "StreamSpecification"];

/** D1. */
export function checkEstablished(table: Table, now: number): void {
  if (table.goneAt !== undefined) throw inUse(`Table is being deleted: ${table.name}`);
  if (now < table.activeAt) throw inUse(`Table is being created: ${table.name}`);
}

export function checkUnimpaired({ impairment, name }: Table): void {
  // D32: the loss of its key stops only the changes that need the key.
  if (!impairment || impairment.status === "INACCESSIBLE_ENCRYPTION_CREDENTIALS") return;
  throw validationError(`Table ${name} cannot be changed while it is in ${impairment.status} state`);
}

function checkNotUpdating(table: Table): void {
  if (table.billingSwitch || table.capacity.change) {
    throw inUse(`Table IOPS are currently being updated. Table: ${table.name}`);
  }
  if (table.streamChangingUntil !== undefined || table.classChange || table.replicatingUntil !== undefined) {
    throw inUse(`Table: ${table.name} is in the process of being updated.`);
  }
}

function checkNotEncrypting(table: Table): void {
  if (table.keyChange) throw inUse(`Server-Side Encryption is still being updated. Table: ${table.name}`);
}

/** D8. An index that is backfilling may be deleted, which cancels it. */
function checkIndexWork(table: Table, request: UpdateTableRequest, now: number): void {
  const changing = table.globalIndexes.find((index) => index.build || index.goneAt !== undefined);
  if (!changing) return;
  const { creates, deletes } = indexActionsOf(request);
  const { IndexName } = changing.schema;
  const where = `Table: ${table.name} Index: ${IndexName}`;
  if (creates.length > 0 || deletes.some((action) => action.IndexName !== IndexName)) throw oneIndexAtATime();
  if (changing.goneAt !== undefined) throw inUse(`Index is being deleted. ${where}`);
  if (!isAllocating(changing, now)) return;
  throw inUse(
    deletes.length > 0
      ? "Index creation is in resource allocation phase. Retry deletion during backfilling phase or when the index " +
          `is active. ${where}`
      : `Index is being created. ${where}`,
  );
}

function checkIndexesNotUpdating(table: Table, request: UpdateTableRequest, switchesBilling: boolean): void {
  const { updates, deletes } = indexActionsOf(request);
  const touched = [...updates, ...deletes].map((action) => action.IndexName);
  const updating = table.globalIndexes.find(
    (index) => index.updatingUntil !== undefined && (switchesBilling || touched.includes(index.schema.IndexName)),
  );
  if (updating) throw inUse(`Index is being updated. Table: ${table.name} Index: ${updating.schema.IndexName}`);
}

function checkUpdatable(table: Table, request: UpdateTableRequest, switchesBilling: boolean, now: number): void {
  const concerns = concernsOf(request);
  if (concerns.some((concern) => !ADMITTED_WHILE_IMPAIRED.includes(concern))) checkUnimpaired(table);
  if (request.SSESpecification) checkNotEncrypting(table);
  if (request.WarmThroughput && table.globalIndexes.some((index) => isAllocating(index, now)))
    throw new AwsError("InternalServerError", "Table is under system maintenance, please try again later", 500);
  if (concerns.every((concern) => ADMITTED_WHILE_UPDATING.includes(concern))) return;
  checkNotUpdating(table);
  checkIndexWork(table, request, now);
  checkIndexesNotUpdating(table, request, switchesBilling);
}

/** D2, D26: every member must be able to take a change, even one to protection, which is regional. */
export function checkGroupUpdatable(
  view: RegionView,
  table: Table,
  request: UpdateTableRequest,
  switchesBilling: boolean,
): void {
  const peers = peersOf(view, table);
  checkWithoutDetail(peers, () => {
    for (const member of [table, ...peers.map((peer) => peer.table)]) {
      checkEstablished(member, view.now);
      if (member.replicatingUntil !== undefined) checkNotUpdating(member);
      checkUpdatable(member, request, switchesBilling, view.now);
    }
  });
}

/** D26: replicas change only while no member is busy. An impaired member can be removed, but not copied. */
export function checkGroupIdle(table: Table, peers: readonly Member[], now: number, copiesTable: boolean): void {
  if (copiesTable) checkUnimpaired(table);
  checkWithoutDetail(peers, () => {
    for (const member of [table, ...peers.map((peer) => peer.table)]) {
      checkEstablished(member, now);
      checkIdle(member, now, `Table: ${member.name} has indexes that are being created, updated, or deleted.`);
    }
  });
}

function checkIdle(table: Table, now: number, indexRefusal: string): void {
  checkNotUpdating(table);
  if (table.globalIndexes.some((index) => indexStatus(table, index, now) !== "ACTIVE")) {
    throw inUse(indexRefusal);
  }
  checkNotEncrypting(table);
}

/** D2, D8, D21: any work at all holds off a delete, even under an ACTIVE table. */
export function checkDeletable(table: Table, now: number): void {
  checkIdle(table, now, "Cannot delete table while indexes are being created, updated, or deleted.");
  if (capacitiesOf(table).some((capacity) => capacity.warmChange) || table.impairment?.status === "ARCHIVING") {
    throw inUse(`Table: ${table.name} is in the process of being updated.`);
  }
  if (table.tagWrite) throw inUse(`Table tags are being updated: ${table.name}`);
}
