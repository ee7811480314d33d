import type { PointInTimeRecoveryStatus } from "@aws-sdk/client-dynamodb";
import { DAY, MINUTE } from "../../model/clock.ts";
import { AwsError, validationError } from "../errors.ts";
import type { Context } from "../service.ts";
import { parse } from "../shape.ts";
import { epochSeconds } from "./describe.ts";
import { isKnownToTagsAndBackups } from "./lifecycle.ts";
import { DELAYS, LIMITS } from "./limits.ts";
import { tableRequest, updateContinuousBackupsRequest } from "./requests.ts";
import type { Table } from "./state.ts";
import { findRegionalTable, saveTable, tableNameOf } from "./store.ts";

const RESTORE_LAG = 5 * MINUTE;

export interface Recovery {
  PointInTimeRecoveryStatus: PointInTimeRecoveryStatus;
  RecoveryPeriodInDays?: number;
}

export function recoveryOf({ recovery }: Table): Recovery {
  if (!recovery) return { PointInTimeRecoveryStatus: "DISABLED" };
  return { PointInTimeRecoveryStatus: "ENABLED", RecoveryPeriodInDays: recovery.days };
}

/** D3: backups have a not-found code of their own. */
export function requireBackupTable(context: Context, nameOrArn: string): Table {
  const name = tableNameOf(context, nameOrArn);
  const table = findRegionalTable(context.world, context, name, context.now);
  if (!table || !isKnownToTagsAndBackups(table, context.now))
    throw new AwsError("TableNotFoundException", `Table not found: ${name}`);
  return table;
}

function backupsAreReady(table: Table, context: Context): boolean {
  return context.now >= table.activeAt + context.scaled(DELAYS.backupsAfterActive);
}

export function checkBackupsReady(table: Table, context: Context): void {
  if (backupsAreReady(table, context)) return;
  throw new AwsError(
    "ContinuousBackupsUnavailableException",
    `Backups are being enabled for the table: ${table.name}. Please retry later`,
  );
}

/** Undefined while recovery is off. */
export function restorableTimes(
  { recovery }: Table,
  context: Context,
): { earliest: number; latest: number } | undefined {
  if (!recovery) return undefined;
  const ago = (duration: number): number => Math.max(recovery.since, context.now - context.scaled(duration));
  return { earliest: ago(recovery.days * DAY), latest: ago(RESTORE_LAG) };
}

/** D19: ContinuousBackupsStatus is ENABLED whether or not recovery is on. */
function describeBackups(table: Table, context: Context): object {
  const times = restorableTimes(table, context);
  const restorable = times && {
    EarliestRestorableDateTime: epochSeconds(times.earliest),
    LatestRestorableDateTime: epochSeconds(times.latest),
  };
  return {
    ContinuousBackupsDescription: {
      ContinuousBackupsStatus: backupsAreReady(table, context) ? "ENABLED" : "DISABLED",
      PointInTimeRecoveryDescription: { ...recoveryOf(table), ...restorable },
    },
  };
}

export function describeContinuousBackups(input: unknown, context: Context): object {
  return describeBackups(requireBackupTable(context, parse(tableRequest, input).TableName), context);
}

/** D19. */
export function updateContinuousBackups(input: unknown, context: Context): object {
  const { TableName, PointInTimeRecoverySpecification } = parse(updateContinuousBackupsRequest, input);
  const { PointInTimeRecoveryEnabled: enabled, RecoveryPeriodInDays: days } = PointInTimeRecoverySpecification;
  if (!enabled && days !== undefined) {
    throw validationError(
      "Invalid Request: Cannot specify RecoveryPeriodInDays when disabling point-in-time recovery.",
    );
  }
  const table = requireBackupTable(context, TableName);
  checkBackupsReady(table, context);
  const since = table.recovery?.since ?? context.now;
  const updated = { ...table, recovery: enabled ? { since, days: days ?? LIMITS.recoveryDays } : undefined };
  saveTable(context, updated);
  return describeBackups(updated, context);
}
