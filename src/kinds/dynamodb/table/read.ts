import {
  DescribeContinuousBackupsCommand,
  DescribeTimeToLiveCommand,
  ListTagsOfResourceCommand,
  type PointInTimeRecoveryDescription,
} from "@aws-sdk/client-dynamodb";
import { type Asked, type Aws, askIfAllowed } from "../../../aws/aws.ts";
import { isKeyAlias, resolveAlias } from "../../../aws/kms.ts";
import { allPages } from "../../../aws/paging.ts";
import type { Caller } from "../../../model/api.ts";
import { MINUTE } from "../../../model/clock.ts";
import { Failure } from "../../../model/failure.ts";
import type { ObserveRequest } from "../../../model/kind.ts";
import type { Problem } from "../../../model/step.ts";
import { managesTags, type Tags } from "../../shared/tags.ts";
import { DYNAMODB, type DynamoDb, describeTable } from "../service.ts";
import { activityOf, isArchived, readinessOf } from "./activity.ts";
import { type LiveTable, liveTableFrom, type Settings } from "./live.ts";
import { DEFAULT_RECOVERY_DAYS, type TableSpec } from "./spec.ts";

type Request = ObserveRequest<TableSpec, LiveTable>;

/** How long a read of the settings is reused, unless we have written to them. */
const SETTINGS_MAX_AGE = MINUTE;

const FIELDS = { tags: "tags", ttl: "ttl", recovery: "pointInTimeRecovery", alias: "kmsKeyArn" };

export async function readTags(dynamodb: DynamoDb, ResourceArn: string, caller: Caller): Promise<Tags> {
  const tags = await allPages(
    (NextToken) =>
      dynamodb.read("ListTagsOfResource", caller, (client) =>
        client.send(new ListTagsOfResourceCommand({ ResourceArn, NextToken })),
      ),
    (page) => page.Tags,
  );
  return Object.fromEntries(tags.map(({ Key = "", Value = "" }) => [Key, Value]));
}

export async function readTtl(dynamodb: DynamoDb, TableName: string, caller: Caller): Promise<TableSpec["ttl"]> {
  const command = new DescribeTimeToLiveCommand({ TableName });
  const { TimeToLiveDescription: ttl } = await dynamodb.read("DescribeTimeToLive", caller, (c) => c.send(command));
  const enabled = ttl?.TimeToLiveStatus?.startsWith("ENABL") ?? false;
  return { enabled, attribute: enabled ? ttl?.AttributeName : undefined };
}

export async function describeRecovery(
  dynamodb: DynamoDb,
  TableName: string,
  caller: Caller,
): Promise<PointInTimeRecoveryDescription | undefined> {
  const command = new DescribeContinuousBackupsCommand({ TableName });
  const reply = await dynamodb.read("DescribeContinuousBackups", caller, (client) => client.send(command));
  return reply.ContinuousBackupsDescription?.PointInTimeRecoveryDescription;
}

export async function readRecovery(
  dynamodb: DynamoDb,
  TableName: string,
  caller: Caller,
): Promise<TableSpec["recovery"]> {
  // ContinuousBackupsStatus is ENABLED on every table (D19). Recovery also has an undocumented status, ENABLING.
  const recovery = await describeRecovery(dynamodb, TableName, caller);
  const enabled = recovery?.PointInTimeRecoveryStatus?.startsWith("ENABL") === true;
  return { enabled, days: enabled ? (recovery?.RecoveryPeriodInDays ?? DEFAULT_RECOVERY_DAYS) : undefined };
}

/** Returns a denial instead of throwing it. On an unavailable table it does so with any failure, which would hide that status. */
export async function readOptional<T>(table: LiveTable, read: Promise<T>): Promise<Asked<T>> {
  try {
    return await askIfAllowed(read);
  } catch (error) {
    if (!(error instanceof Failure) || readinessOf(table) !== "Unavailable") throw error;
    return { refusal: { cause: error.message, remedy: error.details.remedy } };
  }
}

/** Reads only the settings that the manifest or the ownership record makes relevant. */
async function readSettings(aws: Aws, table: LiveTable, request: Request): Promise<Settings> {
  const { spec, owned, earlier, caller } = request;
  const readiness = readinessOf(table);
  // None of these can be read until the table is ACTIVE (D3), or once it is archived (D32).
  if (readiness === "Creating" || readiness === "Deleting" || isArchived(table)) return {};

  const dynamodb = aws.channel(DYNAMODB, table.region);
  const now = aws.clock.now();
  // Nothing is sent to a busy table, so its settings can wait until it is idle.
  const busy = activityOf(table, spec) !== undefined;
  const recent = busy || now - (earlier?.live.settingsReadAt ?? 0) < SETTINGS_MAX_AGE;
  const known: Settings = earlier && recent ? earlier.live : {};
  const unread: Problem[] = [];
  // On a table that is known to be ours, a read that is refused blocks only its own setting.
  const optional = request.externalName !== undefined && request.intent === undefined && !request.removing;
  const obtain = async <Part extends keyof typeof FIELDS>(
    part: Part,
    read: () => Promise<Settings[Part]>,
  ): Promise<Settings[Part] | undefined> => {
    if (known[part] !== undefined && !earlier?.touched.includes(part)) return known[part];
    const asked = optional ? await readOptional(table, read()) : { answer: await read() };
    if ("refusal" in asked)
      unread.push({
        ...asked.refusal,
        cause: `${FIELDS[part]} cannot be read in ${table.region}: ${asked.refusal.cause}`,
      });
    return "answer" in asked ? asked.answer : undefined;
  };

  const inUse = !request.removing && readiness === "Available";
  const tags = request.needsOwnerTag || (inUse && (Object.keys(spec.tags ?? {}).length > 0 || managesTags(request)));
  const ttl = inUse && (spec.ttl !== undefined || owned.includes("ttl.enabled"));
  const recovery = inUse && spec.recovery !== undefined;
  const key = inUse && table.encryption?.enabled ? spec.encryption?.key : undefined;
  const alias = key !== undefined && isKeyAlias(key) && key !== table.encryption?.key;
  return {
    settingsReadAt: known.settingsReadAt ?? now,
    tags: tags ? await obtain("tags", () => readTags(dynamodb, table.arn, caller)) : undefined,
    ttl: ttl ? await obtain("ttl", () => readTtl(dynamodb, table.name, caller)) : undefined,
    recovery: recovery ? await obtain("recovery", () => readRecovery(dynamodb, table.name, caller)) : undefined,
    alias: alias ? await obtain("alias", () => resolveAlias(aws, table.region, key, caller)) : undefined,
    unread,
  };
}

/** One table in one region, with its settings. */
export async function readTable(aws: Aws, request: Request): Promise<LiveTable | undefined> {
  const { spec, caller } = request;
  const description = await describeTable(aws, spec.region, spec.name, caller);
  const table = description && liveTableFrom(description, spec.region);
  return table && { ...table, ...(await readSettings(aws, table, request)) };
}
