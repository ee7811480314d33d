import { DAY } from "../../model/clock.ts";
import { AwsError, validationError } from "../errors.ts";
import { type Location, parseArn, uuidFrom } from "../names.ts";
import { after, type Context } from "../service.ts";
import { oneOf, parse, struct } from "../shape.ts";
import { checkBackupsReady, requireBackupTable } from "./backups.ts";
import { epochSeconds } from "./describe.ts";
import { DELAYS, LIMITS } from "./limits.ts";
import { backupArn, nameOrArn, resourceName } from "./requests.ts";
import type { Backup, Table } from "./state.ts";
import { ensureRegion, findRegion, tableNameOf } from "./store.ts";

// D34.

const createBackupRequest = struct({ TableName: nameOrArn, BackupName: resourceName });
const backupRequest = struct({ BackupArn: backupArn });
const listBackupsRequest = struct(
  {},
  { TableName: nameOrArn, BackupType: oneOf("USER", "SYSTEM", "AWS_BACKUP", "ALL") },
);

function backupsIn({ world, now }: Context, location: Location): Backup[] {
  const backups = findRegion(world, location)?.backups ?? [];
  return backups.filter(({ createdAt, expiresAt = Infinity }) => createdAt <= now && now < expiresAt);
}

function addBackup(context: Context, table: Table, details: Omit<Backup, "arn" | "table">): Backup {
  const suffix = details.type === "SYSTEM" ? "00000000" : uuidFrom(`backup/${context.world.idsIssued}`).slice(0, 8);
  const arn = `${table.arn}/backup/${String(details.createdAt).padStart(14, "0")}-${suffix}`;
  const backup = { ...details, arn, table: structuredClone(table) };
  context.onSuccess(() => {
    const region = ensureRegion(context.world, context);
    region.backups = [...(region.backups ?? []), backup];
    if (details.type === "USER") context.world.idsIssued++;
  });
  return backup;
}

/** Deleting a table that has point-in-time recovery leaves a backup of it. */
export function backUpDeletedTable(context: Context, table: Table): void {
  if (!table.recovery) return;
  const createdAt = after(context, DELAYS.systemBackup);
  // Retention is not scaled, so that the backup can be restored at any speed.
  const expiresAt = createdAt + LIMITS.recoveryDays * DAY;
  addBackup(context, table, { name: `${table.name}$DeletedTableBackup`, type: "SYSTEM", createdAt, expiresAt });
}

/** Only a restore looks in the region that the ARN names. The other calls look in their own. */
export function requireBackup(context: Context, text: string, inItsRegion = false): Backup {
  const arn = parseArn(text);
  if (arn?.service !== "dynamodb" || !/^table\/[^/]+\/backup\/[^/]+$/.test(arn.resource))
    throw validationError("Invalid Backup ARN");
  if (arn.account !== context.account) throw new AwsError("AccessDeniedException", `Access is denied to ${text}`);
  const backup = backupsIn(context, inItsRegion ? arn : context).find((candidate) => candidate.arn === text);
  if (!backup) throw new AwsError("BackupNotFoundException", `Backup not found: ${text}`);
  return backup;
}

/** A backup feeds one restore at a time, in whatever region. */
export function checkNotBeingRestored({ world, now }: Context, { arn }: Backup): void {
  const tables = world.dynamodb.flatMap((region) => region.tables);
  if (tables.some(({ restore, activeAt }) => restore?.backupArn === arn && now < activeAt))
    throw new AwsError("BackupInUseException", `Backup is being used to restore a table: ${arn}`);
}

function detailsOf({ arn, name, type, createdAt, expiresAt }: Backup, BackupStatus: string): object {
  return {
    BackupArn: arn,
    BackupName: name,
    BackupSizeBytes: 0,
    BackupStatus,
    BackupType: type,
    BackupCreationDateTime: epochSeconds(createdAt),
    BackupExpiryDateTime: epochSeconds(expiresAt),
  };
}

function featuresOf({ localIndexes, globalIndexes, stream, timeToLiveAttribute, keyArn }: Table): object {
  const globals = globalIndexes.map(({ schema, capacity: { provisioned } }) => ({
    ...schema,
    ProvisionedThroughput: { ReadCapacityUnits: provisioned.read, WriteCapacityUnits: provisioned.write },
  }));
  return {
    LocalSecondaryIndexes: localIndexes.length > 0 ? localIndexes : undefined,
    GlobalSecondaryIndexes: globals.length > 0 ? globals : undefined,
    StreamDescription: stream?.viewType && { StreamEnabled: true, StreamViewType: stream.viewType },
    TimeToLiveDescription: timeToLiveAttribute && { TimeToLiveStatus: "ENABLED", AttributeName: timeToLiveAttribute },
    SSEDescription: keyArn && { Status: "ENABLED", SSEType: "KMS", KMSMasterKeyArn: keyArn },
  };
}

function described(backup: Backup, status: string): object {
  const { table } = backup;
  const { provisioned, onDemandCaps: caps } = table.capacity;
  const SourceTableDetails = {
    TableName: table.name,
    TableId: table.id,
    TableArn: table.arn,
    TableCreationDateTime: epochSeconds(table.createdAt),
    KeySchema: table.keySchema,
    BillingMode: table.billingMode,
    ProvisionedThroughput: { ReadCapacityUnits: provisioned.read, WriteCapacityUnits: provisioned.write },
    OnDemandThroughput: (caps.read ?? caps.write) && {
      MaxReadRequestUnits: caps.read,
      MaxWriteRequestUnits: caps.write,
    },
  };
  const SourceTableFeatureDetails = backup.type === "SYSTEM" ? {} : featuresOf(table);
  return {
    BackupDescription: { BackupDetails: detailsOf(backup, status), SourceTableDetails, SourceTableFeatureDetails },
  };
}

export function createBackup(input: unknown, context: Context): object {
  const { TableName, BackupName: name } = parse(createBackupRequest, input);
  const table = requireBackupTable(context, TableName);
  checkBackupsReady(table, context);
  const backup = addBackup(context, table, { name, type: "USER", createdAt: context.now });
  return { BackupDetails: detailsOf(backup, "CREATING") };
}

export function describeBackup(input: unknown, context: Context): object {
  return described(requireBackup(context, parse(backupRequest, input).BackupArn), "AVAILABLE");
}

export function deleteBackup(input: unknown, context: Context): object {
  const backup = requireBackup(context, parse(backupRequest, input).BackupArn);
  if (backup.type === "SYSTEM") throw validationError("A system backup cannot be deleted. It expires by itself");
  checkNotBeingRestored(context, backup);
  context.onSuccess(() => {
    const region = ensureRegion(context.world, context);
    region.backups = region.backups?.filter((other) => other !== backup);
  });
  return described(backup, "DELETED");
}

export function listBackups(input: unknown, context: Context): object {
  const { TableName, BackupType = "USER" } = parse(listBackupsRequest, input);
  const name = TableName && tableNameOf(context, TableName);
  const BackupSummaries = backupsIn(context, context)
    .filter(({ table, type }) => (!name || table.name === name) && (BackupType === "ALL" || BackupType === type))
    .map((backup) => ({
      TableName: backup.table.name,
      TableId: backup.table.id,
      TableArn: backup.table.arn,
      ...detailsOf(backup, "AVAILABLE"),
    }));
  return { BackupSummaries };
}
