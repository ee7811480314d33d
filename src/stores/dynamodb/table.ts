import {
  CreateTableCommand,
  DescribeTableCommand,
  type DynamoDBClient,
  type TableDescription,
} from "@aws-sdk/client-dynamodb";
import { MINUTE, SECOND, systemClock } from "../../model/clock.ts";
import { exponentialBackoff } from "../../model/exponential-backoff.ts";
import { StoreError } from "../../model/store.ts";
import { isNamed } from "./client.ts";

const KEYS = [
  { AttributeName: "stack", KeyType: "HASH" },
  { AttributeName: "key", KeyType: "RANGE" },
] as const;
const CREATION_LIMIT = 5 * MINUTE;
const POLL_DELAYS = { first: 50, longest: 2 * SECOND };

function hasOurKeys({ KeySchema = [], AttributeDefinitions = [] }: TableDescription): boolean {
  return KEYS.every(
    ({ AttributeName: name, KeyType }) =>
      KeySchema.some((key) => key.AttributeName === name && key.KeyType === KeyType) &&
      AttributeDefinitions.some((attribute) => attribute.AttributeName === name && attribute.AttributeType === "S"),
  );
}

/** Refuses a table that was made for something else. */
export async function tableStatus(client: DynamoDBClient, table: string): Promise<"missing" | "creating" | "ready"> {
  const answer = await client.send(new DescribeTableCommand({ TableName: table })).catch((error: unknown) => {
    if (!isNamed(error, "ResourceNotFoundException")) throw error;
  });
  if (!answer?.Table) return "missing";
  // AWS describes such a table without its keys.
  if (answer.Table.TableStatus === "DELETING") {
    throw new StoreError(
      `The table ${table} is being deleted, with every state in it. Restore it from a backup, or name another table.`,
    );
  }
  if (!hasOurKeys(answer.Table)) {
    throw new StoreError(
      `The table ${table} cannot hold a state: it needs the partition key "stack" and the sort key "key", both ` +
        "strings. Name a table that does not exist yet, and evenkeel makes it.",
    );
  }
  return answer.Table.TableStatus === "CREATING" ? "creating" : "ready";
}

export async function createTable(client: DynamoDBClient, table: string): Promise<void> {
  const command = new CreateTableCommand({
    TableName: table,
    KeySchema: [...KEYS],
    AttributeDefinitions: KEYS.map(({ AttributeName }) => ({ AttributeName, AttributeType: "S" })),
    BillingMode: "PAY_PER_REQUEST",
    DeletionProtectionEnabled: true,
  });
  await client.send(command).catch((error: unknown) => {
    // Another process got there first.
    if (!isNamed(error, "ResourceInUseException")) throw error;
  });
}

export async function untilReady(client: DynamoDBClient, table: string): Promise<void> {
  const deadline = systemClock.now() + CREATION_LIMIT;
  for (let polls = 0; (await tableStatus(client, table)) !== "ready"; polls++) {
    if (systemClock.now() > deadline)
      throw new StoreError(`The table ${table} is still being made. Run the command again when it is active.`);
    await systemClock.sleep(exponentialBackoff(POLL_DELAYS, polls));
  }
}
