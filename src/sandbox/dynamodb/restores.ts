import { SECOND } from "../../model/clock.ts";
import { AwsError, validationError } from "../errors.ts";
import { parseArn } from "../names.ts";
import { after, type Context, inRegion } from "../service.ts";
import { parse } from "../shape.ts";
import { requireBackupTable, restorableTimes } from "./backups.ts";
import { newTable } from "./create-table.ts";
import { describe } from "./describe.ts";
import { limitExceeded } from "./errors.ts";
import { usableKeyArn } from "./keys.ts";
import { isRestoring } from "./lifecycle.ts";
import { LIMITS } from "./limits.ts";
import { checkNotBeingRestored, requireBackup } from "./on-demand-backups.ts";
import { type RestoreOverrides, restoreFromBackupRequest, restoreToPointInTimeRequest } from "./requests.ts";
import { invalidRequest, restoredAs } from "./restore-overrides.ts";
import { requestedKeyArn } from "./settings.ts";
import type { Table } from "./state.ts";
import { findRegion, findTable, saveTable } from "./store.ts";

// D35.

type Request = RestoreOverrides & { TargetTableName: string };

function checkVacant(name: string, context: Context): void {
  const occupant = findTable(context.world, context, name, context.now);
  if (occupant && isRestoring(occupant, context.now))
    throw new AwsError("TableInUseException", `Table: ${name} is already being restored`);
  if (occupant) throw new AwsError("TableAlreadyExistsException", `Table already exists: ${name}`);
  const restoring = findRegion(context.world, context)?.tables.filter((table) => isRestoring(table, context.now));
  if ((restoring?.length ?? 0) >= LIMITS.restoresAtOnce)
    throw limitExceeded(`Only ${LIMITS.restoresAtOnce} restore operations can be performed simultaneously`);
}

function keyOf(source: Table, { SSESpecificationOverride: override }: Request, context: Context): string | undefined {
  const sourceRegion = parseArn(source.arn)?.region ?? context.region;
  if (!override && sourceRegion !== context.region)
    throw invalidRequest("sseSpecificationOverride must be provided for cross-region restores");
  // The source's key is needed to read it, whatever key the new table gets.
  const inherited = source.keyArn && usableKeyArn(source.keyArn, inRegion(context, sourceRegion));
  return override ? requestedKeyArn(override, context) : inherited;
}

function restore(source: Table, request: Request, from: { at: number; backupArn?: string }, context: Context): object {
  const name = request.TargetTableName;
  const table: Table = {
    ...newTable(name, restoredAs(name, source, request), context),
    keyArn: keyOf(source, request, context),
    activeAt: after(context, context.quirks.restoreDuration),
    restore: { ...from, sourceArn: source.arn },
  };
  saveTable(context, table);
  context.onSuccess(() => context.world.idsIssued++);
  return { TableDescription: { ...describe(table, context), TableStatus: "CREATING" } };
}

export function restoreTableFromBackup(input: unknown, context: Context): object {
  const request = parse(restoreFromBackupRequest, input);
  const backup = requireBackup(context, request.BackupArn, true);
  checkVacant(request.TargetTableName, context);
  checkNotBeingRestored(context, backup);
  return restore(backup.table, request, { at: backup.createdAt, backupArn: backup.arn }, context);
}

function requireSource(name: string | undefined, text: string | undefined, context: Context): Table {
  if (name !== undefined && text !== undefined)
    throw invalidRequest("Must provide exactly one of: sourceTableArn, sourceTableName");
  if (name !== undefined) return requireBackupTable(context, name);
  if (text === undefined)
    throw validationError("The parameter 'TableName' is required but was not present in the request");
  const arn = parseArn(text);
  if (!arn) throw validationError("sourceTableArn is not a valid ARN");
  if (arn.account !== context.account)
    throw validationError("This action is only supported by accounts that match the resource owner's account");
  return requireBackupTable(inRegion(context, arn.region), text);
}

export function restoreTableToPointInTime(input: unknown, context: Context): object {
  const request = parse(restoreToPointInTimeRequest, input);
  const { RestoreDateTime: seconds, UseLatestRestorableTime: usesLatest } = request;
  if (usesLatest && seconds !== undefined)
    throw invalidRequest("Both RestoreDateTime and UseLatestRestorableTime cannot be set for point-in-time restore");
  if (!usesLatest && seconds === undefined)
    throw invalidRequest("Either one of RestoreDateTime or UseLatestRestorableTime must be specified, but not both");
  const source = requireSource(request.SourceTableName, request.SourceTableArn, context);
  const times = restorableTimes(source, context);
  if (!times) {
    const message = `Point in time recovery is not enabled for table '${source.name}'`;
    throw new AwsError("PointInTimeRecoveryUnavailableException", message);
  }
  const at = seconds === undefined ? times.latest : Math.round(seconds * SECOND);
  if (at < times.earliest || at > times.latest) {
    const [given, earliest, latest] = [at, times.earliest, times.latest].map((time) => new Date(time).toJSON());
    throw new AwsError(
      "InvalidRestoreTimeException",
      `RestoreDateTime '${given}' must be within EarliestRestorableDateTime '${earliest}' and LatestRestorableDateTime '${latest}'`,
    );
  }
  checkVacant(request.TargetTableName, context);
  return restore(source, request, { at }, context);
}
