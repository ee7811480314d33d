import { DescribeBackupCommand } from "@aws-sdk/client-dynamodb";
import { type Aws, unlessMissing } from "../../../aws/aws.ts";
import type { Caller } from "../../../model/api.ts";
import { formatTime } from "../../../model/duration.ts";
import type { Plan, Problem } from "../../../model/step.ts";
import { DYNAMODB, describeTable } from "../service.ts";
import { isArchived, readinessOf } from "../table/activity.ts";
import { type LiveTable, liveTableFrom } from "../table/live.ts";
import { describeRecovery } from "../table/read.ts";
import type { Restore } from "./spec.ts";

/** What a restore would copy, read beforehand because a wrong restore takes hours and cannot be cancelled. */
export interface SourceReading extends Pick<Plan, "waitingFor"> {
  readonly table?: LiveTable;
  /** A backup that DynamoDB took by itself does not show them (D34). */
  readonly hidesIndexes?: boolean;
  readonly problem?: Problem;
  /** Whether a Table of this stack could still solve that problem, by being created or by switching recovery on. */
  readonly isUnready?: boolean;
}

const LIST_BACKUPS = "aws dynamodb list-backups --backup-type ALL";

async function readBackup(aws: Aws, region: string, BackupArn: string, caller: Caller): Promise<SourceReading> {
  const command = new DescribeBackupCommand({ BackupArn });
  const reading = aws.channel(DYNAMODB, region).read("DescribeBackup", caller, (client) => client.send(command));
  const backup = (await unlessMissing(reading, "BackupNotFoundException"))?.BackupDescription;
  if (!backup || backup.BackupDetails?.BackupStatus === "DELETED") {
    const remedy = `Correct restoreBackupArn. "${LIST_BACKUPS}" shows those that exist.`;
    return { problem: { cause: `the backup ${BackupArn} does not exist`, remedy } };
  }
  const { BackupDetails: details, SourceTableDetails: table, SourceTableFeatureDetails: features } = backup;
  const BillingModeSummary = { BillingMode: table?.BillingMode };
  return {
    table: liveTableFrom({ ...table, ...features, BillingModeSummary }, region),
    hidesIndexes: details?.BackupType === "SYSTEM",
    waitingFor: details?.BackupStatus === "CREATING" ? "the backup to be finished" : undefined,
  };
}

export async function readSource(aws: Aws, source: Restore, caller: Caller): Promise<SourceReading> {
  const { region, table: name } = source;
  if (source.type === "backup") return readBackup(aws, region, source.arn, caller);
  const description = await describeTable(aws, region, name, caller);
  const table = description && liveTableFrom(description, region);
  if (!table || readinessOf(table) === "Deleting" || isArchived(table)) {
    const cause = `table ${name} in ${region}, which is to be restored, ${table ? `is ${table.status}` : "does not exist"}`;
    const remedy = `Correct the name, or set restoreBackupArn instead. "${LIST_BACKUPS}" also shows the last backup of a deleted table.`;
    return { problem: { cause, remedy }, isUnready: true };
  }
  if (source.arn !== undefined && source.arn !== table.arn) {
    const cause = `restoreSourceTableArn is ${source.arn}, but these credentials lead to ${table.arn}`;
    return { problem: { cause, remedy: "AWS restores a table only within its own account." } };
  }
  if (readinessOf(table) === "Creating") return { table, waitingFor: `table ${name} to be created` };

  const recovery = await describeRecovery(aws.channel(DYNAMODB, region), name, caller);
  const { EarliestRestorableDateTime: earliest, LatestRestorableDateTime: latest } = recovery ?? {};
  if (!earliest || !latest) {
    const cause = `table ${name} has point-in-time recovery off, so it has no point to restore`;
    return { table, problem: { cause, remedy: "Set restoreBackupArn instead, if it has a backup." }, isUnready: true };
  }
  const time = source.time === undefined ? latest.getTime() : Date.parse(source.time);
  if (time < earliest.getTime() || time > Math.max(latest.getTime(), aws.clock.now())) {
    const [from, to] = [earliest, latest].map((date) => formatTime(date.getTime()));
    const remedy = `Choose a time from ${from} to ${to}.`;
    return { table, problem: { cause: `table ${name} cannot be restored to restoreDateTime ${source.time}`, remedy } };
  }
  // The last five minutes or so cannot be restored yet (D35).
  return { table, waitingFor: time > latest.getTime() ? `${source.time} to become restorable` : undefined };
}
