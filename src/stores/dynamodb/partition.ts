import {
  type AttributeValue,
  DeleteItemCommand,
  type DynamoDBClient,
  GetItemCommand,
  PutItemCommand,
  QueryCommand,
  UpdateItemCommand,
} from "@aws-sdk/client-dynamodb";
import { nameOf, type SharedLocation } from "../state-url.ts";
import { isNamed } from "./client.ts";

export type Item = Record<string, AttributeValue>;
type Values = Readonly<Record<string, string | number | Uint8Array | undefined>>;

/** `#name` stands for the attribute of that name, and `:name` for that member of `values`. */
export interface Condition {
  readonly expression: string;
  readonly values?: Values;
}

function marshalled(values: Values, prefix = ""): Item {
  const item: Item = {};
  for (const [name, value] of Object.entries(values)) {
    if (value === undefined) continue;
    item[prefix + name] =
      typeof value === "string" ? { S: value } : typeof value === "number" ? { N: `${value}` } : { B: value };
  }
  return item;
}

function placeholders(
  text: string,
  values: Values = {},
): { ExpressionAttributeNames: Record<string, string>; ExpressionAttributeValues: Item | undefined } {
  const given = marshalled(values, ":");
  return {
    ExpressionAttributeNames: Object.fromEntries((text.match(/#\w+/g) ?? []).map((name) => [name, name.slice(1)])),
    ExpressionAttributeValues: Object.keys(given).length > 0 ? given : undefined,
  };
}

function conditional(condition: Condition | undefined): object | undefined {
  return (
    condition && { ConditionExpression: condition.expression, ...placeholders(condition.expression, condition.values) }
  );
}

export function failedCondition(error: unknown): boolean {
  return isNamed(error, "ConditionalCheckFailedException");
}

/** The items of one stack. Every read is strongly consistent. It throws the SDK's own errors. */
export class Partition {
  /** The state, as messages name it. */
  readonly name: string;
  readonly #client: DynamoDBClient;
  readonly #location: SharedLocation;
  readonly #sending: { readonly abortSignal?: AbortSignal };

  constructor(client: DynamoDBClient, location: SharedLocation, abortSignal?: AbortSignal) {
    this.name = nameOf(location);
    this.#client = client;
    this.#location = location;
    this.#sending = { abortSignal };
  }

  /** The same items, for which nothing is sent, or sent again, once the signal has aborted. */
  until(signal: AbortSignal): Partition {
    return new Partition(this.#client, this.#location, signal);
  }

  async get(key: string): Promise<Item | undefined> {
    const command = new GetItemCommand({ ...this.#target(key), ConsistentRead: true });
    return (await this.#client.send(command, this.#sending)).Item;
  }

  /** In the order of their keys. `projection` lists the attributes to fetch, as in `#key, #revision`. */
  async startingWith(prefix: string, projection?: string): Promise<Item[]> {
    const { table, stack } = this.#location;
    const keys = "#stack = :stack AND begins_with(#key, :prefix)";
    const items: Item[] = [];
    let next: Item | undefined;
    do {
      const command = new QueryCommand({
        TableName: table,
        KeyConditionExpression: keys,
        ProjectionExpression: projection,
        ...placeholders(`${keys} ${projection ?? ""}`, { stack, prefix }),
        ConsistentRead: true,
        ExclusiveStartKey: next,
      });
      const page = await this.#client.send(command, this.#sending);
      items.push(...(page.Items ?? []));
      next = page.LastEvaluatedKey;
    } while (next);
    return items;
  }

  async put(key: string, values: Values, condition?: Condition): Promise<void> {
    const { TableName, Key } = this.#target(key);
    const command = new PutItemCommand({
      TableName,
      Item: { ...Key, ...marshalled(values) },
      ...conditional(condition),
    });
    await this.#client.send(command, this.#sending);
  }

  /** The change takes its values from the condition. */
  async update(key: string, change: string, { expression, values }: Condition): Promise<void> {
    const command = new UpdateItemCommand({
      ...this.#target(key),
      UpdateExpression: change,
      ConditionExpression: expression,
      ...placeholders(`${change} ${expression}`, values),
    });
    await this.#client.send(command, this.#sending);
  }

  async delete(key: string, condition?: Condition): Promise<void> {
    await this.#client.send(new DeleteItemCommand({ ...this.#target(key), ...conditional(condition) }), this.#sending);
  }

  close(): void {
    this.#client.destroy();
  }

  #target(key: string): { TableName: string; Key: Item } {
    return { TableName: this.#location.table, Key: marshalled({ stack: this.#location.stack, key }) };
  }
}
