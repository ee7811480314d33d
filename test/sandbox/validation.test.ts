import type { CreateTableInput, KeySchemaElement, Projection } from "@aws-sdk/client-dynamodb";
import { describe, expect, it } from "vitest";
import {
  expectRefusal,
  Harness,
  hash,
  INVALID,
  index,
  LIMIT,
  PROVISIONED,
  ResourceArn,
  range,
  strings,
  units,
  withIndexes,
} from "./harness.ts";

type Input = Partial<CreateTableInput>;

const definitionsOf = (keys: KeySchemaElement[]) =>
  strings(...new Set(["id", ...keys.map((key) => key.AttributeName ?? "")]));
const keyed = (...KeySchema: KeySchemaElement[]): Input => ({
  KeySchema,
  AttributeDefinitions: definitionsOf(KeySchema),
});
const indexKeyed = (...KeySchema: KeySchemaElement[]): Input => ({
  AttributeDefinitions: definitionsOf(KeySchema),
  GlobalSecondaryIndexes: [index("a", { KeySchema })],
});
const locallyKeyed = (count: number, ...KeySchema: KeySchemaElement[]): Input => ({
  KeySchema: [hash("id"), range("at")],
  AttributeDefinitions: definitionsOf([range("at"), ...KeySchema]),
  LocalSecondaryIndexes: Array.from({ length: count }, (_, n) => index(`${n}`, { KeySchema })),
});
const projecting = (Projection: Projection, keys = ["a"]): Input => withIndexes(keys, { Projection });
const twentyNames = Array.from({ length: 20 }, (_, n) => `field${n}`);

describe("CreateTable's input", () => {
  it.each<[string, Input]>([
    // D9
    ["Number of attributes in KeySchema does not exactly match", { AttributeDefinitions: strings("id", "spare") }],
    [
      "Some AttributeDefinitions are not used",
      { ...withIndexes(["a"]), AttributeDefinitions: strings("id", "a", "b") },
    ],
    ["not defined in AttributeDefinitions", { GlobalSecondaryIndexes: [index("a")] }],
    ["Attribute Name is duplicated", { AttributeDefinitions: strings("id", "id") }],
    ["List of GlobalSecondaryIndexes is empty", { GlobalSecondaryIndexes: [] }],
    ["List of LocalSecondaryIndexes is empty", { LocalSecondaryIndexes: [] }],
    // Names and keys
    [
      "'tableName' failed to satisfy constraint: Member must have length greater than or equal to 3",
      { TableName: "ab" },
    ],
    ["Member must satisfy regular expression pattern: [a-zA-Z0-9_.-]+", { TableName: "my table" }],
    ["Value null at 'keySchema' failed to satisfy constraint: Member must not be null", { KeySchema: undefined }],
    ["The first KeySchemaElement is not a HASH key type", keyed(range("at"), hash("id"))],
    ["The second KeySchemaElement is not a RANGE key type", keyed(hash("id"), hash("at"))],
    ["have the same name", keyed(hash("id"), range("id"))],
    ["Member must have length less than or equal to 2", keyed(hash("id"), range("a"), range("b"))],
    // Indexes
    ["HASH key attributes must precede", indexKeyed(hash("a"), range("b"), hash("c"))],
    ["at most 4 HASH and 4 RANGE", indexKeyed(...[..."abcde"].map(hash))],
    ["per-table limit of 20", withIndexes([..."abcdefghijklmnopqrstu"])],
    ["per-table limit of 5", locallyKeyed(6, hash("id"), range("a"))],
    ["same leading hash key", locallyKeyed(1, hash("a"), range("at"))],
    ["Index KeySchema does not have a range key", locallyKeyed(1, hash("id"))],
    [
      "Table KeySchema does not have a range key",
      { ...locallyKeyed(1, hash("id"), range("at")), KeySchema: [hash("id")] },
    ],
    ["Duplicate index name", withIndexes(["a", "b"], { IndexName: "same" })],
    ["Unknown ProjectionType", projecting({})],
    ["NonKeyAttributes is not specified", projecting({ ProjectionType: "INCLUDE" })],
    ["NonKeyAttributes is specified", projecting({ ProjectionType: "ALL", NonKeyAttributes: ["x"] })],
    ["exceeds limit of 100", projecting({ ProjectionType: "INCLUDE", NonKeyAttributes: twentyNames }, [..."abcdef"])],
    // Capacity
    ["must both be specified when BillingMode is PROVISIONED", { BillingMode: undefined }],
    ["2 validation errors detected", { ...PROVISIONED, ...units(0) }],
    ["Neither ReadCapacityUnits nor WriteCapacityUnits can be specified", units(1)],
    ["ProvisionedThroughput must be specified for index: by-a", { ...PROVISIONED, ...withIndexes(["a"]) }],
    ["lower than current WarmThroughput", { WarmThroughput: { ReadUnitsPerSecond: 100 } }],
    // Settings
    ["UpdateViewType is required", { StreamSpecification: { StreamEnabled: true } }],
    ["SSEType KMS is required", { SSESpecification: { Enabled: true, KMSMasterKeyId: "alias/a" } }],
    ["AES256 is not supported", { SSESpecification: { Enabled: true, SSEType: "AES256" } }],
    ["if Enabled is false", { SSESpecification: { Enabled: false, SSEType: "KMS" } }],
    ["Member must satisfy enum value set", { TableClass: "COLD" as "STANDARD" }],
    ["cannot be prefixed with aws:", { Tags: [{ Key: "aws:owner", Value: "me" }] }],
  ])("is refused with '%s'", async (fragment, input) => {
    const harness = new Harness();
    await expectRefusal(harness.create(input), INVALID, fragment);
    expect(harness.sandbox.tables()).toEqual([]);
  });

  it("is refused above the capacity quota", async () => {
    await expectRefusal(new Harness().create({ ...PROVISIONED, ...units(40_001) }), LIMIT, "per table maximum");
  });
});

describe("a table's ARN in place of its name", () => {
  it("works within the caller's account and region only", async () => {
    const { db } = await Harness.withTable();
    const describeBy = (TableName: string) => db.describeTable({ TableName });
    expect((await describeBy(ResourceArn)).Table?.TableName).toBe("orders");
    await expectRefusal(describeBy(ResourceArn.replace("us-east-1", "eu-west-1")), INVALID, "Invalid TableArn");
    await expectRefusal(describeBy(ResourceArn.replace("1234", "9999")), "AccessDeniedException", "denied");
  });
});
