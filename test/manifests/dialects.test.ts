import { describe, expect, it } from "vitest";
import { load } from "./load.ts";

const region = "eu-west-1";
const KEY = "alias/orders";

const modern = {
  region,
  attribute: [
    { name: "id", type: "S" },
    { name: "at", type: "N" },
    { name: "customer", type: "B" },
  ],
  hashKey: "id",
  rangeKey: "at",
  readCapacity: 5,
  writeCapacity: 6,
  globalSecondaryIndex: [
    {
      name: "global",
      hashKey: "customer",
      projectionType: "INCLUDE",
      nonKeyAttributes: ["b", "a"],
      readCapacity: 2,
      writeCapacity: 3,
    },
  ],
  localSecondaryIndex: [{ name: "local", rangeKey: "customer", projectionType: "KEYS_ONLY" }],
  streamEnabled: true,
  streamViewType: "NEW_IMAGE",
  serverSideEncryption: { enabled: true, kmsKeyArn: KEY },
  tags: { team: "shop" },
};

const keys = (...names: string[]) =>
  names.map((attributeName, at) => ({ attributeName, keyType: at === 0 ? "HASH" : "RANGE" }));

const legacy = (projected: string) => ({
  region,
  attributeDefinitions: modern.attribute.map(({ name, type }) => ({ attributeName: name, attributeType: type })),
  keySchema: keys("id", "at"),
  provisionedThroughput: { readCapacityUnits: 5, writeCapacityUnits: 6 },
  globalSecondaryIndexes: [
    {
      indexName: "global",
      keySchema: keys("customer"),
      projection: { projectionType: "INCLUDE", [projected]: ["a", "b"] },
      provisionedThroughput: { readCapacityUnits: 2, writeCapacityUnits: 3 },
    },
  ],
  localSecondaryIndexes: [
    { indexName: "local", keySchema: keys("id", "customer"), projection: { projectionType: "KEYS_ONLY" } },
  ],
});

const contrib = {
  ...legacy("nonKeyAttributes"),
  streamSpecification: { streamEnabled: true, streamViewType: "NEW_IMAGE" },
  sseSpecification: { enabled: true, sseType: "KMS", kmsMasterKeyID: KEY },
  tags: [{ key: "team", value: "shop" }],
};

const early = {
  ...legacy("keyType"),
  streamSpecification: { streamEnabled: true, StreamViewType: "NEW_IMAGE" },
  sseSpecification: { enabled: true, SSEType: "KMS", kmsMasterKeyId: KEY },
  tag: [{ tag: "team", value: "shop" }],
};

const loadAs = (apiVersion: string, kind: string, forProvider: object) =>
  load({ apiVersion, kind, metadata: { name: "orders" }, spec: { forProvider } });

describe("the same table", () => {
  it.each([
    ["dynamodb.evenkeel.dev/v1beta1", "Table", modern],
    ["dynamodb.aws.upbound.io/v1beta1", "Table", { ...modern, serverSideEncryption: [modern.serverSideEncryption] }],
    ["dynamodb.aws.upbound.io/v1beta2", "Table", modern],
    ["dynamodb.aws.m.upbound.io/v1beta1", "Table", modern],
    ["dynamodb.aws.crossplane.io/v1alpha1", "Table", contrib],
    ["database.aws.crossplane.io/v1alpha1", "DynamoTable", early],
  ])("has the same address and spec in %s", (apiVersion, kind, forProvider) => {
    const { messages, resources, specs } = loadAs(apiVersion, kind, forProvider);
    expect(messages).toEqual([]);
    expect(resources[0]?.address).toBe("dynamodb.Table/orders");
    expect(specs).toEqual([
      {
        name: "orders",
        replicas: [],
        region,
        attributes: { id: "S", at: "N", customer: "B" },
        keys: { hash: ["id"], range: ["at"] },
        billingMode: "PROVISIONED",
        readCapacity: 5,
        writeCapacity: 6,
        globalIndexes: [
          {
            name: "global",
            keys: { hash: ["customer"], range: [] },
            projection: { type: "INCLUDE", attributes: ["a", "b"] },
            readCapacity: 2,
            writeCapacity: 3,
          },
        ],
        localIndexes: [
          {
            name: "local",
            keys: { hash: ["id"], range: ["customer"] },
            projection: { type: "KEYS_ONLY", attributes: [] },
          },
        ],
        stream: { enabled: true, viewType: "NEW_IMAGE" },
        encryption: { enabled: true, key: KEY },
        tags: { team: "shop" },
      },
    ]);
  });
});

describe("DynamoTable", () => {
  const loadWith = (fields: object) =>
    loadAs("database.aws.crossplane.io/v1alpha1", "DynamoTable", { ...early, ...fields });

  it("takes both tag and tags", () => {
    const { messages, specs } = loadWith({ tags: [{ key: "stage", value: "dev" }] });
    expect([messages, specs]).toMatchObject([[], [{ tags: { team: "shop", stage: "dev" } }]]);
  });

  it("refuses a key that is in both", () => {
    const { diagnostics } = loadWith({ tags: [{ key: "team", value: "other" }] });
    expect(diagnostics).toMatchObject([{ severity: "error", field: "spec.forProvider.tags[0]" }]);
  });

  it("gets errors in its own field names", () => {
    const { diagnostics } = loadWith({ streamSpecification: { streamEnabled: true } });
    expect(diagnostics).toMatchObject([
      { severity: "error", field: "spec.forProvider.streamSpecification.StreamViewType" },
    ]);
  });
});
