import { DAY, HOUR, MINUTE, SECOND } from "../../model/clock.ts";

/** How long things take at speed 1. docs/reference/sandbox-rules.md lists them by rule. */
export const DELAYS = {
  create: 5 * SECOND,
  createWithIndexes: 16 * SECOND,
  delete: 5 * SECOND,
  throughput: 2 * SECOND,
  switchToProvisioned: 90 * SECOND,
  switchToOnDemand: 3 * MINUTE,
  warmThroughput: 6 * MINUTE,
  stream: 5 * SECOND,
  tableClass: 5 * SECOND,
  encryption: 22 * SECOND,
  indexAllocation: 40 * SECOND,
  indexBackfill: 8 * MINUTE,
  indexUpdate: 3 * SECOND,
  indexDelete: 5 * SECOND,
  backupsAfterActive: 3 * SECOND,
  systemBackup: 8 * SECOND,
  importVisible: 30 * SECOND,
  /** How long an import goes on after its table has turned ACTIVE. */
  importEnd: 6 * SECOND,
  protectionCooldown: 15 * SECOND,
  tagWrite: 2 * SECOND,
  /** Counted from when the entry appears. */
  replicaCreate: 24 * SECOND,
  replicaDelete: 150 * SECOND,
  /** How long a deleted replica's table outlasts its entry. */
  replicaLinger: 30 * SECOND,
  replicaSourceLock: DAY,
} as const;

export const LIMITS = {
  globalIndexes: 20,
  localIndexes: 5,
  indexKeysPerType: 4,
  projectedAttributes: 100,
  capacityUnits: 40_000,
  tags: 50,
  tagsPerPage: 10,
  tablesPerPage: 100,
  recoveryDays: 35,
  importsPerPage: 25,
  restoresAtOnce: 50,
  operationsAtOnce: 500,
  indexedCreatesAtOnce: 250,
} as const;

export const QUOTAS = {
  decreases: { free: 4, window: DAY, thenEvery: HOUR },
  encryption: { free: 4, window: DAY, thenEvery: 6 * HOUR },
  tableClass: { free: 2, window: 30 * DAY },
  onDemandSwitches: { window: DAY },
} as const;

export const ON_DEMAND_WARM_THROUGHPUT = { read: 12_000, write: 4_000 } as const;
