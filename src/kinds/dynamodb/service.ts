import {
  CreateTableCommand,
  type CreateTableInput,
  DeleteTableCommand,
  type DeleteTableInput,
  DescribeTableCommand,
  DynamoDBClient,
  type TableDescription,
  TagResourceCommand,
  type TagResourceInput,
  UntagResourceCommand,
  type UntagResourceInput,
  UpdateContinuousBackupsCommand,
  type UpdateContinuousBackupsInput,
  UpdateTableCommand,
  type UpdateTableInput,
  UpdateTimeToLiveCommand,
  type UpdateTimeToLiveInput,
} from "@aws-sdk/client-dynamodb";
import { type Aws, apiOf, type Channel, type Service, unlessMissing } from "../../aws/aws.ts";
import type { AwsError, Verdict } from "../../aws/errors.ts";
import type { Api, Caller } from "../../model/api.ts";
import { DAY, HOUR } from "../../model/clock.ts";
import { AUTO_SCALING, type ScalingWrite, sendScalingWrite } from "../appautoscaling/service.ts";

export type DynamoDb = Channel<DynamoDBClient>;

type DynamoDbWrite =
  | { readonly action: "CreateTable"; readonly input: CreateTableInput }
  | { readonly action: "UpdateTable"; readonly input: UpdateTableInput }
  | { readonly action: "DeleteTable"; readonly input: DeleteTableInput }
  | { readonly action: "UpdateTimeToLive"; readonly input: UpdateTimeToLiveInput }
  | { readonly action: "UpdateContinuousBackups"; readonly input: UpdateContinuousBackupsInput }
  | { readonly action: "TagResource"; readonly input: TagResourceInput }
  | { readonly action: "UntagResource"; readonly input: UntagResourceInput };

/** A write goes to the resource's own region unless it names another. */
export type Write = (DynamoDbWrite | Extract<ScalingWrite, { action: "DeregisterScalableTarget" }>) & {
  readonly region?: string;
};

/** Each of these means that the table is not as we last read it (D1, D3, D6, D8, D19, D21). */
const STALE_CODES = /^(ResourceInUse|ResourceNotFound|TableNotFound|ContinuousBackupsUnavailable)Exception$/;
const STALE_MESSAGES = new RegExp(
  [
    "will not change",
    "already has an enabled stream",
    "has no stream to disable",
    "is already encrypted",
    "TimeToLive is already",
    "Cannot describe time to live while",
    "Only 1 online index",
    "tags are being updated",
    "modified within the previous",
    "replicas already existed as tables",
    "not part of the global table: ",
  ].join("|"),
);

/** Where the error names no time, the wait is the longest that the quota can need, or a day (D12 to D14, D18). */
const QUOTAS: readonly { readonly message: RegExp; readonly wait: number; readonly rule: string }[] = [
  { message: /Time to live has been modified/, wait: HOUR, rule: "one change of TTL an hour" },
  { message: /decreases are limited/, wait: HOUR, rule: "four decreases a day, then one an hour" },
  {
    message: /Encryption mode changes/,
    wait: 6 * HOUR,
    rule: "four changes of encryption a day, then one in six hours",
  },
  { message: /TableClass are limited/, wait: DAY, rule: "two changes of class in 30 days" },
  {
    message: /acted as a source region/,
    wait: DAY,
    rule: "the source of a replica to go only after that replica, or a day",
  },
  // The present wording of this one is unknown.
  {
    message: /(Pay.?Per.?Request|on.?demand|billing).*limited/i,
    wait: 6 * HOUR,
    rule: "four switches to on-demand a day",
  },
];

/** The time at which a message says to try again. AWS writes it in three ways, always in UTC. */
function nextTimeIn(message: string, now: number): number | undefined {
  const text = /(?:can be made at|try again after) (.+?)\.?$/.exec(message)?.[1] ?? "";
  const time = Date.parse(/^\d{4}-\d\d-\d\dT[\d:.]+$/.test(text) ? `${text}Z` : text.replace(" at ", " "));
  return time > now ? time : undefined;
}

function classify({ code, message }: AwsError, now: number): Verdict | undefined {
  if (STALE_CODES.test(code) || STALE_MESSAGES.test(message))
    return { class: "busy", retryAt: nextTimeIn(message, now) };
  const quota = QUOTAS.find((candidate) => candidate.message.test(message));
  if (quota) {
    return {
      class: "quota",
      retryAt: nextTimeIn(message, now) ?? now + quota.wait,
      remedy: `AWS allows ${quota.rule}.`,
    };
  }
  // Scaling that has just been set up may not show to DynamoDB yet (D25).
  if (/Pay-Per-Request or AutoScaled/.test(message)) return { class: "passing" };
  if (code === "LimitExceededException" && /simultaneously/.test(message)) return { class: "throttled" };
  return undefined;
}

/** The SDK works the endpoint out afresh for each table, in case it is another account's. Ours never is. */
function withOneEndpoint(client: DynamoDBClient): DynamoDBClient {
  const { endpointProvider } = client.config;
  client.config.endpointProvider = (parameters, context) =>
    endpointProvider({ ...parameters, ResourceArn: undefined }, context);
  return client;
}

export const DYNAMODB: Service<DynamoDBClient> = {
  name: "dynamodb",
  createClient: (config) => withOneEndpoint(new DynamoDBClient(config)),
  classify,
  // Changes to tables share one rate in each account and region (D22).
  limitsOf: (action) => (/^(Create|Update|Delete)/.test(action) ? { rate: { name: "table changes" } } : {}),
};

export function apiOfWrite({ action, region }: Write, home: string): Api {
  return apiOf(action === "DeregisterScalableTarget" ? AUTO_SCALING : DYNAMODB, region ?? home, action);
}

export async function describeTable(
  aws: Aws,
  region: string,
  TableName: string,
  caller: Caller,
): Promise<TableDescription | undefined> {
  const command = new DescribeTableCommand({ TableName });
  const describing = aws.channel(DYNAMODB, region).read("DescribeTable", caller, (client) => client.send(command));
  return (await unlessMissing(describing, "ResourceNotFoundException"))?.Table;
}

/** Returns the new table for a create. No other reply is worth reading: they show stale values (D7). */
export async function sendWrite(aws: Aws, home: string, write: Write): Promise<TableDescription | undefined> {
  const { region = home } = write;
  const dynamodb = aws.channel(DYNAMODB, region);
  if (write.action === "CreateTable") {
    return (await dynamodb.write(write.action, (client) => client.send(new CreateTableCommand(write.input))))
      .TableDescription;
  }
  if (write.action === "DeregisterScalableTarget") await sendScalingWrite(aws.channel(AUTO_SCALING, region), write);
  else await dynamodb.write(write.action, (client) => sendChange(client, write));
  return undefined;
}

function sendChange(
  client: DynamoDBClient,
  write: Exclude<DynamoDbWrite, { action: "CreateTable" }>,
): Promise<unknown> {
  switch (write.action) {
    case "UpdateTable":
      return client.send(new UpdateTableCommand(write.input));
    case "DeleteTable":
      return client.send(new DeleteTableCommand(write.input));
    case "UpdateTimeToLive":
      return client.send(new UpdateTimeToLiveCommand(write.input));
    case "UpdateContinuousBackups":
      return client.send(new UpdateContinuousBackupsCommand(write.input));
    case "TagResource":
      return client.send(new TagResourceCommand(write.input));
    case "UntagResource":
      return client.send(new UntagResourceCommand(write.input));
  }
}
