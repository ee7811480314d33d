// Each is beside a native Table, which must stay quiet too.

import { object } from "../../support/rig.ts";
import { policyOf } from "../../support/samples.ts";
import { ACCOUNT, jsonApi, named, valueAt } from "../reads.ts";
import type { Context, Sample } from "../samples.ts";

const dynamodb = jsonApi("dynamodb", "DynamoDB_20120810");
const arnOf = ({ region, name }: Context) => `arn:aws:dynamodb:${region}:${ACCOUNT}:table/${name}`;
const table = ({ name, region }: Context) => [
  object("dynamodb.Table", name, {
    region,
    billingMode: "PAY_PER_REQUEST",
    hashKey: "id",
    attribute: [{ name: "id", type: "S" }],
    tags: { team: "a" },
  }),
];
const item = (text: string) => ({ id: { S: "one" }, text: { S: text } });
const allowing = (c: Context, Action: string) =>
  policyOf({ Action, Resource: arnOf(c), Principal: { AWS: `arn:aws:iam::${ACCOUNT}:root` } });

export const samples: Sample[] = [
  {
    kind: "dynamodb.TableItem",
    needs: table,
    fields: ({ region, name }) => ({
      region,
      tableNameRef: { name },
      hashKey: "id",
      item: JSON.stringify(item("ours")),
    }),
    read: async (c) => (await dynamodb(c, "Scan", { TableName: c.name })).Items,
    change: () => ({ item: JSON.stringify(item("theirs")) }),
    tamper: (c) => dynamodb(c, "PutItem", { TableName: c.name, Item: item("theirs") }),
    kills: true,
    quick: true,
  },
  {
    kind: "dynamodb.Tag",
    needs: table,
    fields: (c) => ({ region: c.region, resourceArn: arnOf(c), key: "cost", value: "ours" }),
    read: async (c) =>
      named((await dynamodb(c, "ListTagsOfResource", { ResourceArn: arnOf(c) })).Tags, "Key", "cost", "Value"),
    // moto adds a second tag with the same key, instead of changing the first.
    tamper: (c) => dynamodb(c, "UntagResource", { ResourceArn: arnOf(c), TagKeys: ["cost"] }),
  },
  {
    kind: "dynamodb.ResourcePolicy",
    needs: table,
    fields: (c) => ({ region: c.region, resourceArnRef: { name: c.name }, policy: allowing(c, "dynamodb:GetItem") }),
    read: (c) => valueAt(dynamodb(c, "GetResourcePolicy", { ResourceArn: arnOf(c) }), "Policy"),
    change: (c) => ({ policy: allowing(c, "dynamodb:*") }),
  },
];
