import type { SandboxOptions } from "../../src/sandbox/index.ts";
import { type Extras, manifest } from "./manifests.ts";
import { REGION, Rig } from "./rig.ts";

export const resource = (name: string, typeName: string, desiredState: object | string, extras: Extras = {}) =>
  manifest(
    "cloudcontrol.evenkeel.dev/v1beta1",
    "Resource",
    { region: REGION, typeName, desiredState },
    { name, ...extras },
  );

export const ref = (text: string) => `\${ref:${text}}`;

const string = { type: "string" };
const handlers = Object.fromEntries(["create", "read", "update", "delete", "list"].map((name) => [name, {}]));
const Tags = {
  type: "array",
  insertionOrder: false,
  items: { type: "object", properties: { Key: string, Value: string }, required: ["Key", "Value"] },
};
const pointers = (...names: string[]) => names.map((name) => `/properties/${name}`);

/** Named by the user, with tags and a password. */
export const DATABASE = {
  typeName: "Test::Data::Database",
  additionalProperties: false,
  properties: {
    Name: string,
    Arn: string,
    Engine: string,
    Size: { type: "integer" },
    Storage: string,
    Password: string,
    Tags,
  },
  required: ["Engine"],
  primaryIdentifier: pointers("Name"),
  readOnlyProperties: pointers("Arn"),
  createOnlyProperties: pointers("Name", "Engine"),
  conditionalCreateOnlyProperties: pointers("Storage"),
  writeOnlyProperties: pointers("Password"),
  handlers,
};

/** Named by AWS and without tags, so that nothing but the token keeps it from being made twice. */
export const LINK = {
  typeName: "Test::Data::Link",
  additionalProperties: false,
  properties: { Id: string, Zone: string, Target: string },
  primaryIdentifier: pointers("Id"),
  readOnlyProperties: pointers("Id"),
  createOnlyProperties: pointers("Zone"),
  tagging: { taggable: false },
  handlers,
};

export const database = (state: object = {}, extras?: Extras) =>
  resource("db", DATABASE.typeName, { Name: "shop", Engine: "pg", ...state }, extras);
export const link = (state: object = {}, name = "link") => resource(name, LINK.typeName, { Zone: "a", ...state });

export function rigWithTypes(options: Partial<SandboxOptions> = {}) {
  const rig = new Rig(options);
  for (const schema of [DATABASE, LINK]) rig.sandbox.addSchema(schema);
  return rig;
}

export const propertiesOf = (rig: Rig, { typeName } = DATABASE as { typeName: string }) =>
  rig.sandbox.cloudResources(typeName).map(({ properties }) => properties);

const key = (AttributeName: string) => [{ AttributeName, KeyType: "HASH" }];
export const units = (ReadCapacityUnits: number, WriteCapacityUnits = ReadCapacityUnits) => ({
  ProvisionedThroughput: { ReadCapacityUnits, WriteCapacityUnits },
});
export const cloudIndex = (attribute: string, more: object = {}) => ({
  IndexName: `by-${attribute}`,
  KeySchema: key(attribute),
  Projection: { ProjectionType: "ALL" },
  ...more,
});

export function cloudTable(
  state: { GlobalSecondaryIndexes?: ReturnType<typeof cloudIndex>[] } & Record<string, unknown>,
) {
  const names = ["id", ...(state.GlobalSecondaryIndexes ?? []).map(({ KeySchema }) => KeySchema[0]?.AttributeName)];
  const AttributeDefinitions = [...new Set(names)].map((AttributeName) => ({ AttributeName, AttributeType: "S" }));
  return resource("orders", "AWS::DynamoDB::Table", {
    TableName: "orders",
    KeySchema: key("id"),
    AttributeDefinitions,
    ...state,
  });
}

export const cloudAccount = (name: string, state: object = {}) =>
  resource(name, "AWS::Organizations::Account", { AccountName: name, Email: `aws+${name}@example.com`, ...state });
