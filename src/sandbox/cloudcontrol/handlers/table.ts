import { DELAYS } from "../../dynamodb/limits.ts";
import { formatArn } from "../../names.ts";
import type { Context } from "../../service.ts";
import { generatedName, type Handler, pause, type Step, tolerating, type Work } from "./handler.ts";
import { callDynamoDb } from "./native.ts";
import { tableChanges } from "./table-changes.ts";
import {
  describeTable,
  nativeEncryption,
  nativeIndex,
  readTable,
  refuseUnmodelled,
  type TableModel,
  unlessEmpty,
} from "./table-model.ts";
import { tagChanges } from "./tags.ts";

function calling(work: Work, action: string, input: object): Step {
  return { run: () => callDynamoDb(work, action, { TableName: work.identifier, ...input }) };
}

/** D2: ACTIVE alone does not mean idle. */
function isIdle(work: Work): boolean {
  const table = describeTable(work, work.identifier);
  const indexes = table.GlobalSecondaryIndexes ?? [];
  return (
    table.TableStatus === "ACTIVE" &&
    table.SSEDescription?.Status !== "UPDATING" &&
    indexes.every(({ IndexStatus }) => IndexStatus === "ACTIVE") &&
    [table, ...indexes].every(({ WarmThroughput }) => WarmThroughput?.Status === "ACTIVE")
  );
}

/** D18: a new attribute takes two calls, and the second meets the cooldown. */
function timeToLiveSteps(
  work: Work,
  { TimeToLiveSpecification: before }: TableModel,
  { TimeToLiveSpecification: wanted }: TableModel,
): Step[] {
  if (before?.Enabled && wanted?.Enabled && before.AttributeName === wanted.AttributeName) return [];
  return [...(before?.Enabled ? [{ ...before, Enabled: false }] : []), ...(wanted?.Enabled ? [wanted] : [])].map(
    (TimeToLiveSpecification) => calling(work, "UpdateTimeToLive", { TimeToLiveSpecification }),
  );
}

/** D19. */
function recoverySteps(
  work: Work,
  { PointInTimeRecoverySpecification: before }: TableModel,
  { PointInTimeRecoverySpecification: wanted }: TableModel,
): Step[] {
  const enabled = wanted?.PointInTimeRecoveryEnabled ?? false;
  const samePeriod = before?.RecoveryPeriodInDays === wanted?.RecoveryPeriodInDays;
  if (enabled === (before?.PointInTimeRecoveryEnabled ?? false) && (!enabled || samePeriod)) return [];
  const PointInTimeRecoverySpecification = enabled ? wanted : { PointInTimeRecoveryEnabled: false };
  return [
    pause(work, DELAYS.backupsAfterActive),
    calling(work, "UpdateContinuousBackups", { PointInTimeRecoverySpecification }),
  ];
}

function sideSettingSteps(work: Work): Step[] {
  return [...timeToLiveSteps(work, work.previous, work.desired), ...recoverySteps(work, work.previous, work.desired)];
}

function createTable(work: Work, model: TableModel): void {
  const TableName = work.identifier || generatedName(work.seed);
  callDynamoDb(work, "CreateTable", {
    ...model,
    TableName,
    GlobalSecondaryIndexes: unlessEmpty(model.GlobalSecondaryIndexes?.map(nativeIndex)),
    LocalSecondaryIndexes: unlessEmpty(model.LocalSecondaryIndexes?.map(nativeIndex)),
    StreamSpecification: model.StreamSpecification && { StreamEnabled: true, ...model.StreamSpecification },
    SSESpecification: nativeEncryption(model),
  });
  work.identify(TableName);
}

function create(work: Work): Step[] {
  refuseUnmodelled(work.desired);
  return [
    { run: () => createTable(work, work.desired) },
    // D3: a new table may be denied for a while.
    { until: () => tolerating("NotFound", () => isIdle(work)) ?? false },
    ...sideSettingSteps(work),
  ];
}

function update(work: Work): Step[] {
  const { previous, desired } = work;
  refuseUnmodelled(desired);
  const ResourceArn = formatArn("dynamodb", work, `table/${work.identifier}`);
  return [
    ...tableChanges(previous, desired).flatMap((change) => [
      calling(work, "UpdateTable", change),
      { until: () => isIdle(work) },
    ]),
    ...sideSettingSteps(work),
    ...tagChanges(previous, desired).flatMap(([action, input]) => [
      calling(work, action, { ...input, ResourceArn }),
      pause(work, DELAYS.tagWrite),
    ]),
  ];
}

function listTables(context: Context, ExclusiveStartTableName?: string): string[] {
  const { TableNames, LastEvaluatedTableName: last } = callDynamoDb<{
    TableNames: string[];
    LastEvaluatedTableName?: string;
  }>(context, "ListTables", { ExclusiveStartTableName });
  return last === undefined ? TableNames : [...TableNames, ...listTables(context, last)];
}

/** C19. Nothing is rolled back: a request that fails midway leaves its earlier changes. */
export const table: Handler = {
  create,
  update,
  delete: (work) => [
    calling(work, "DeleteTable", {}),
    { until: () => tolerating("NotFound", () => describeTable(work, work.identifier))?.TableStatus !== "DELETING" },
  ],
  read: readTable,
  list: (context) => listTables(context),
};
