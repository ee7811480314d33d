// The DynamoDB table that holds the states, since the sandbox stores no items. It serves the calls that the store makes.
import type { AttributeValue } from "@aws-sdk/client-dynamodb";

export type Item = Record<string, AttributeValue>;

/** A write that has taken effect. */
export interface ItemChange {
  stack: string;
  key: string;
  before: Item | undefined;
  after: Item | undefined;
}

const KEYS = ["stack", "key"];
const DESCRIPTION = {
  TableStatus: "ACTIVE",
  KeySchema: KEYS.map((AttributeName, at) => ({ AttributeName, KeyType: at === 0 ? "HASH" : "RANGE" })),
  AttributeDefinitions: KEYS.map((AttributeName) => ({ AttributeName, AttributeType: "S" })),
};

const plain = (value?: AttributeValue) => (value?.N === undefined ? value?.S : Number(value.N));

/** It reduces the comparisons to true or false, and then the brackets from the inside out. AND binds tighter than OR. */
function holds(
  { ConditionExpression = "true", ExpressionAttributeNames: names, ExpressionAttributeValues: values },
  item?: Item,
) {
  const operand = (name: string) => plain(name.startsWith("#") ? item?.[names[name]] : values[name]);
  const flat = (text: string) => {
    if (!/^(true|false)( (AND|OR) (true|false))*$/.test(text))
      throw new Error(`cannot evaluate ${ConditionExpression}`);
    return text.split(" OR ").some((all) => all.split(" AND ").every((one) => one === "true"));
  };
  let text: string = ConditionExpression.replace(
    /attribute_not_exists\((#\w+)\)/g,
    (_, name) => `${!item?.[names[name]]}`,
  )
    .replace(/(#\w+) IN \((.*?)\)/g, (_, name, list) => `${list.split(", ").map(operand).includes(operand(name))}`)
    .replace(/(#\w+) = (:\w+)/g, (_, left, right) => `${operand(left) === operand(right)}`)
    .replace(/(#\w+) <= (:\w+)/g, (_, left, right) => `${Number(operand(left)) <= Number(operand(right))}`);
  while (text.includes("(")) text = text.replace(/\(([^()]*)\)/, (_, inside) => `${flat(inside)}`);
  return flat(text);
}

function updated(item: Item, { UpdateExpression, ExpressionAttributeNames: names, ExpressionAttributeValues: values }) {
  const [, name, value] = /^SET (#\w+) = (:\w+)$/.exec(UpdateExpression) ?? [];
  if (!name) throw new Error(`cannot evaluate ${UpdateExpression}`);
  return { ...item, [names[name]]: values[value] };
}

/** Bundling may add to the name of an SDK's class. */
export function actionOf(command: object): string {
  const [action] = /DescribeTable|GetItem|PutItem|UpdateItem|DeleteItem|Query/.exec(command.constructor.name) ?? [];
  if (!action) throw new Error(`the state table does not serve ${command.constructor.name}`);
  return action;
}

export class StateTable {
  readonly #items = new Map<string, Item>();

  get(stack: string, key: string): Item | undefined {
    return this.#items.get(`${stack} ${key}`);
  }

  startingWith(stack: string, prefix: string): Item[] {
    const keys = [...this.#items.keys()].filter((key) => key.startsWith(`${stack} ${prefix}`));
    return keys.sort().map((key) => this.#items.get(key) as Item);
  }

  /** It gives the output, or "refused" if the condition fails. */
  serve(action: string, input, onChange: (change: ItemChange) => void): object | "refused" {
    if (action === "DescribeTable") return { Table: DESCRIPTION };
    const values = input.ExpressionAttributeValues;
    if (action === "Query") return { Items: this.startingWith(values[":stack"].S, values[":prefix"].S) };
    const [stack, key] = KEYS.map((name) => (input.Key ?? input.Item)[name].S);
    const before = this.get(stack, key);
    if (action === "GetItem") return { Item: before };
    if (!holds(input, before)) return "refused";
    const after = action === "UpdateItem" ? updated(before ?? input.Key, input) : input.Item;
    if (after) this.#items.set(`${stack} ${key}`, after);
    else this.#items.delete(`${stack} ${key}`);
    onChange({ stack, key, before, after });
    return {};
  }
}
