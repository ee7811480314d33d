import { boolean, type Infer, integer, list, number, oneOf, struct, text } from "../shape.ts";
import {
  attributeDefinition,
  billingMode,
  importTableRequest,
  indexSchema,
  keyElement,
  streamViewType,
  tableClass,
  tag,
} from "./requests.ts";

// What is stored about a table. It is declared as shapes, so that a snapshot is checked against the same definition.
// Work in progress is a member with an `until`; lifecycle.ts completes it once that instant has passed.

const instant = number;
const units = struct({ read: integer(), write: integer() });
const unitsChange = struct({ until: instant, to: units });

/** Of a table or a global index. */
const capacity = struct(
  { provisioned: units, warm: units, onDemandCaps: struct({}, { read: integer(), write: integer() }) },
  {
    change: unitsChange,
    warmChange: unitsChange,
    /** D30: read capacity, or the cap on reads, was set for this replica alone. */
    readOverridden: boolean,
    capOverridden: boolean,
    lastIncreaseAt: instant,
    decreases: struct({ lastAt: instant, countThatDay: integer() }),
  },
);

const globalIndex = struct(
  { schema: indexSchema, capacity },
  {
    /** Only for an index added to an existing table. */
    build: struct({ backfillFrom: instant, until: instant }),
    addedAt: instant,
    updatingUntil: instant,
    goneAt: instant,
  },
);

const impairment = oneOf("INACCESSIBLE_ENCRYPTION_CREDENTIALS", "ARCHIVING", "ARCHIVED", "REPLICATION_NOT_AUTHORIZED");

/** D31: of a global table, with the region of its witness. */
const strongConsistency = struct({}, { witness: text() });

const table = struct(
  {
    name: text(),
    id: text(),
    arn: text(),
    createdAt: instant,
    visibleAt: instant,
    activeAt: instant,
    keySchema: list(keyElement),
    attributes: list(attributeDefinition),
    localIndexes: list(indexSchema),
    globalIndexes: list(globalIndex),
    billingMode,
    capacity,
    deletionProtection: boolean,
    tags: list(tag),
    /** When the changes that count against each quota were made. */
    spent: struct({ onDemandSwitches: list(instant), tableClass: list(instant), encryption: list(instant) }),
  },
  {
    goneAt: instant,
    /** D27: until then, a replica that is being removed is UPDATING, and its entry is ACTIVE. */
    deletingFrom: instant,
    /** D3: when the tag and backup APIs stop knowing a table that is being deleted. */
    forgottenAt: instant,
    impairment: struct({ status: impairment, since: instant }),
    /** D32: when the loss of its key shows, and when the key's return does. */
    keyOutage: struct({ inaccessibleAt: instant, archivingAt: instant, archivedAt: instant }, { endsAt: instant }),
    billingSwitch: struct({ until: instant, to: billingMode }),
    lastOnDemandAt: instant,
    /** The latest stream, which is off if it has no view type. */
    stream: struct({ createdAt: instant }, { viewType: streamViewType }),
    streamChangingUntil: instant,
    keyArn: text(),
    keyChange: struct({ until: instant }, { to: text() }),
    tableClass: struct({ name: tableClass }, { changedAt: instant }),
    classChange: struct({ until: instant, to: tableClass }),
    classOverridden: boolean,
    /** Membership of a global table. A table keeps it when it is the last member left. */
    replication: struct({ group: text() }, { sourceRegion: text(), leavesAt: instant, strong: strongConsistency }),
    /** D35: what it was restored from, and the time of that data. */
    restore: struct({ sourceArn: text(), at: instant }, { backupArn: text() }),
    /** While a replica is being added or removed through this table, or a member's protection changes. */
    replicatingUntil: instant,
    /** D27, D32: it goes without ever having been ACTIVE or DELETING. */
    vanishesAt: instant,
    /** D27: from then on its peers list it as CREATION_FAILED, and its own region has no such table. */
    creationFailsAt: instant,
    protectionLockedUntil: instant,
    timeToLiveAttribute: text(),
    timeToLiveLockedUntil: instant,
    recovery: struct({ since: instant, days: integer() }),
    /** Until it ends, tags are locked and reads return those from before. */
    tagWrite: struct({ until: instant, before: list(tag) }),
  },
);

const backup = struct(
  { arn: text(), name: text(), type: oneOf("USER", "SYSTEM"), createdAt: instant, table },
  { expiresAt: instant },
);

export const importFailure = oneOf("S3NoSuchBucket", "ItemValidationError", "TableAlreadyExists");
const tableImport = struct(
  { arn: text(), tableArn: text(), tableId: text(), request: importTableRequest, startedAt: instant, endsAt: instant },
  { failure: importFailure },
);

/** The tables of one account in one region. */
export const tableRegionShape = struct(
  {
    account: text(),
    region: text(),
    /** Sorted by name, for binary search and paging. */
    tables: list(table),
    /** D22: the tables with an operation under way, kept apart so that counting them scans nothing else. */
    busy: list(struct({ name: text(), until: instant, indexedCreate: boolean })),
  },
  { backups: list(backup), imports: list(tableImport) },
);

export type Units = Infer<typeof units>;
export type Capacity = Infer<typeof capacity>;
export type GlobalIndex = Infer<typeof globalIndex>;
export type Impairment = Infer<typeof impairment>;
export type StrongConsistency = Infer<typeof strongConsistency>;
export type Table = Infer<typeof table>;
export type Backup = Infer<typeof backup>;
export type Import = Infer<typeof tableImport>;
export type ImportFailure = Infer<typeof importFailure>;
export type TableRegion = Infer<typeof tableRegionShape>;
