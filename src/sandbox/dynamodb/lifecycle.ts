import type { IndexStatus, TableStatus } from "@aws-sdk/client-dynamodb";
import { ON_DEMAND_WARM_THROUGHPUT } from "./limits.ts";
import { keyAttributeNames } from "./schema-rules.ts";
import type { Capacity, GlobalIndex, Table, Units } from "./state.ts";

function highest(a: Units, b: Units): Units {
  return { read: Math.max(a.read, b.read), write: Math.max(a.write, b.write) };
}

export function capacitiesOf(table: Table): Capacity[] {
  return [table.capacity, ...table.globalIndexes.map((index) => index.capacity)];
}

function isDue(instant: number | undefined, now: number): boolean {
  return instant !== undefined && instant <= now;
}

export function isGone(resource: Table | GlobalIndex, now: number): boolean {
  return isDue(resource.goneAt, now) || ("vanishesAt" in resource && isDue(resource.vanishesAt, now));
}

export function hasFailedCreation(table: Table, now: number): boolean {
  return isDue(table.creationFailsAt, now);
}

export function isRestoring({ restore, activeAt }: Table, now: number): boolean {
  return restore !== undefined && now < activeAt;
}

export function isArchived({ impairment }: Table): boolean {
  return impairment?.status === "ARCHIVING" || impairment?.status === "ARCHIVED";
}

/** D3, D32: not until it has been created, once it is archived, or for most of its deletion. */
export function isKnownToTagsAndBackups(table: Table, now: number): boolean {
  return table.activeAt <= now && !isArchived(table) && !isDue(table.forgottenAt, now);
}

function settleKeyOutage(table: Table, now: number): void {
  if (!table.keyOutage) return;
  const { inaccessibleAt, archivingAt, archivedAt, endsAt } = table.keyOutage;
  if (isDue(endsAt, now)) {
    delete table.keyOutage;
    delete table.impairment;
  } else if (endsAt === undefined && archivingAt <= now) {
    table.impairment = { status: archivedAt <= now ? "ARCHIVED" : "ARCHIVING", since: archivingAt };
  } else if (inaccessibleAt <= now) {
    table.impairment = { status: "INACCESSIBLE_ENCRYPTION_CREDENTIALS", since: inaccessibleAt };
  }
}

function settleCapacity(capacity: Capacity, now: number): void {
  if (capacity.change && capacity.change.until <= now) {
    capacity.provisioned = capacity.change.to;
    capacity.warm = highest(capacity.warm, capacity.provisioned);
    delete capacity.change;
  }
  if (capacity.warmChange && capacity.warmChange.until <= now) {
    capacity.warm = highest(capacity.warm, capacity.warmChange.to);
    delete capacity.warmChange;
  }
}

function settleBilling(table: Table, now: number): void {
  if (!table.billingSwitch || table.billingSwitch.until > now) return;
  table.billingMode = table.billingSwitch.to;
  if (table.billingMode === "PAY_PER_REQUEST") table.lastOnDemandAt = table.billingSwitch.until;
  delete table.billingSwitch;
  for (const capacity of capacitiesOf(table)) {
    if (table.billingMode === "PROVISIONED") {
      capacity.onDemandCaps = {};
      delete capacity.capOverridden;
    } else {
      capacity.provisioned = { read: 0, write: 0 };
      delete capacity.readOverridden;
      capacity.warm = highest(capacity.warm, ON_DEMAND_WARM_THROUGHPUT);
    }
  }
}

function settleIndexes(table: Table, now: number): void {
  for (const index of table.globalIndexes) {
    if (isDue(index.build?.until, now)) delete index.build;
    if (isDue(index.updatingUntil, now)) delete index.updatingUntil;
  }
  if (!table.globalIndexes.some((index) => isGone(index, now))) return;
  table.globalIndexes = table.globalIndexes.filter((index) => !isGone(index, now));
  // D9: definitions that no key uses any more go with the index.
  const used = keyAttributeNames(table.keySchema, [...table.localIndexes, ...table.globalIndexes.map((i) => i.schema)]);
  table.attributes = table.attributes.filter(({ AttributeName }) => used.has(AttributeName));
}

/** Completes all work that is due. Afterwards, any work still recorded on the table is in progress. */
export function settle(table: Table, now: number): void {
  for (const capacity of capacitiesOf(table)) settleCapacity(capacity, now);
  settleBilling(table, now);
  settleIndexes(table, now);
  settleKeyOutage(table, now);
  if (table.keyChange && table.keyChange.until <= now) {
    table.keyArn = table.keyChange.to;
    delete table.keyChange;
  }
  if (table.classChange && table.classChange.until <= now) {
    table.tableClass = { name: table.classChange.to, changedAt: table.classChange.until };
    delete table.classChange;
  }
  if (isDue(table.streamChangingUntil, now)) delete table.streamChangingUntil;
  if (isDue(table.replicatingUntil, now)) delete table.replicatingUntil;
  if (isDue(table.tagWrite?.until, now)) delete table.tagWrite;
}

export function isAllocating(index: GlobalIndex, now: number): boolean {
  return index.build !== undefined && now < index.build.backfillFrom;
}

/** When the table will next be ACTIVE or gone. D2: backfill, encryption and warm throughput do not count. */
export function busyUntil(table: Table): number {
  const ends = [
    table.goneAt,
    table.billingSwitch?.until,
    table.capacity.change?.until,
    table.streamChangingUntil,
    table.replicatingUntil,
    table.classChange?.until,
    ...table.globalIndexes.flatMap((index) => [index.build?.backfillFrom, index.goneAt]),
  ];
  return Math.max(table.activeAt, ...ends.filter((end) => end !== undefined));
}

export function tableStatus(table: Table, now: number): TableStatus {
  if (table.goneAt !== undefined) return now < (table.deletingFrom ?? now) ? "UPDATING" : "DELETING";
  if (now < table.activeAt) return "CREATING";
  return now < busyUntil(table) && !isArchived(table) ? "UPDATING" : (table.impairment?.status ?? "ACTIVE");
}

export function indexStatus(table: Table, index: GlobalIndex, now: number): IndexStatus {
  if (table.goneAt !== undefined || index.goneAt !== undefined) return "DELETING";
  if (now < table.activeAt || index.build) return "CREATING";
  return index.updatingUntil !== undefined || table.billingSwitch ? "UPDATING" : "ACTIVE";
}
