import { DynamoDB } from "@aws-sdk/client-dynamodb";
import { KMS } from "@aws-sdk/client-kms";
import { STS } from "@aws-sdk/client-sts";
import { describe, expect, it } from "vitest";
import { MINUTE, SECOND } from "../../src/model/clock.ts";
import { Sandbox } from "../../src/sandbox/index.ts";
import {
  addIndex,
  clientConfig,
  encryptWith,
  expectRefusal,
  Harness,
  hash,
  IN_USE,
  NOT_FOUND,
  ON_DEMAND,
  PROVISIONED,
  REGION,
  ResourceArn,
  START,
  STREAM_ON,
  strings,
  TableName,
  THROTTLED,
  units,
} from "./harness.ts";

describe("accounts and regions", () => {
  it.each([
    ["us-east-1", "test", "aws", "123456789012"],
    ["cn-north-1", "111122223333", "aws-cn", "111122223333"],
    ["us-gov-west-1", "1234", "aws-us-gov", "123456789012"],
  ])("in %s, the key %s belongs to %s account %s", async (region, key, partition, account) => {
    const { sandbox } = new Harness();
    const config = clientConfig(sandbox, region, key);
    const identity = await new STS(config).getCallerIdentity({});
    expect(identity).toMatchObject({ Account: account, Arn: `arn:${partition}:iam::${account}:user/sandbox` });
    const table = { TableName, KeySchema: [hash("id")], AttributeDefinitions: strings("id"), ...ON_DEMAND };
    await new DynamoDB(config).createTable(table);
    const { TableArn } = sandbox.table(region, TableName, account)?.description ?? {};
    expect(TableArn).toBe(`arn:${partition}:dynamodb:${region}:${account}:table/orders`);
  });

  it("keeps their tables apart", async () => {
    const { sandbox } = await Harness.withTable();
    for (const config of [clientConfig(sandbox, "eu-west-1"), clientConfig(sandbox, REGION, "111122223333")]) {
      await expectRefusal(new DynamoDB(config).describeTable({ TableName }), NOT_FOUND, "not found");
    }
  });
});

describe("keys", () => {
  it("resolves every spelling to the ARN that DynamoDB reports", async () => {
    const harness = await Harness.withTable(encryptWith("alias/mine"));
    const Arn = (await harness.describe()).SSEDescription?.KMSMasterKeyArn ?? "";
    const kms = new KMS(clientConfig(harness.sandbox));
    for (const KeyId of ["alias/mine", "arn:aws:kms:us-east-1:123456789012:alias/mine", Arn, Arn.split("/")[1]]) {
      expect((await kms.describeKey({ KeyId })).KeyMetadata).toMatchObject({ Arn, KeyManager: "CUSTOMER" });
    }
    await expectRefusal(kms.describeKey({ KeyId: ResourceArn }), "NotFoundException", "Invalid keyId");
  });

  it("uses the AWS-managed key when none is named", async () => {
    const harness = await Harness.withTable({ SSESpecification: { Enabled: true } });
    const Arn = (await harness.describe()).SSEDescription?.KMSMasterKeyArn;
    const kms = new KMS(clientConfig(harness.sandbox));
    for (const KeyId of ["alias/aws/dynamodb", Arn]) {
      expect((await kms.describeKey({ KeyId })).KeyMetadata).toMatchObject({ Arn, KeyManager: "AWS" });
    }
  });
});

describe("the log", () => {
  it("holds every call with its refusal, and no inspection", async () => {
    const harness = new Harness();
    await expectRefusal(harness.describe(), NOT_FOUND, "not found");
    harness.clock.advance(SECOND);
    await harness.create();
    harness.sandbox.tables();
    const caller = { account: "123456789012", region: REGION, service: "dynamodb", accessKeyId: "test" };
    const error = { code: NOT_FOUND, message: "Requested resource not found: Table: orders not found" };
    expect(harness.sandbox.calls).toEqual([
      { ...caller, at: START, action: "DescribeTable", write: false, input: { TableName }, error },
      { ...caller, at: START + SECOND, action: "CreateTable", write: true, input: expect.objectContaining(ON_DEMAND) },
    ]);
  });

  it("holds unknown actions, which each protocol refuses in its own way", async () => {
    const { sandbox, db } = new Harness();
    await expectRefusal(db.scan({ TableName }), "UnknownOperationException", "dynamodb:Scan");
    await expectRefusal(new STS(clientConfig(sandbox)).getSessionToken({}), "InvalidAction", "sts:GetSessionToken");
    expect(sandbox.calls.map((call) => call.error?.code)).toEqual(["UnknownOperationException", "InvalidAction"]);
  });
});

describe("faults", () => {
  const failure = (code: string, status?: number) => ({ error: { code, message: "scripted <&>", status } });

  it("fires the first that matches, as often as told", async () => {
    const harness = new Harness();
    const { sandbox } = harness;
    sandbox.addFault({ match: { region: "eu-west-1" }, effect: "drop" });
    sandbox.addFault({ match: { when: (call) => call.input.TableName === "other" }, effect: "drop" });
    sandbox.addFault({ match: { action: "CreateTable" }, times: 2, effect: failure("InternalServerError", 500) });
    sandbox.addFault({ match: { service: "dynamodb" }, effect: failure("AccessDeniedException") });
    for (let n = 0; n < 2; n++) await expectRefusal(harness.create(), "InternalServerError", "scripted", 500);
    await expectRefusal(harness.create(), "AccessDeniedException", "scripted");
    expect(sandbox.tables()).toEqual([]);
    await harness.create();
    expect(sandbox.tables()).toHaveLength(1);
  });

  it("lasts until removed", async () => {
    const { sandbox } = new Harness();
    const sts = new STS(clientConfig(sandbox));
    const remove = sandbox.addFault({ match: {}, times: Infinity, effect: failure("ExpiredToken", 403) });
    for (let n = 0; n < 3; n++) await expectRefusal(sts.getCallerIdentity({}), "ExpiredToken", "scripted <&>", 403);
    remove();
    expect((await sts.getCallerIdentity({})).Account).toBe("123456789012");
  });

  it.each([
    ["lose-reply", 1, undefined],
    ["drop", 0, "ECONNRESET"],
  ] as const)("%s resets the connection and leaves %d tables", async (effect, count, logged) => {
    const harness = new Harness();
    harness.sandbox.addFault({ match: {}, effect });
    await expect(harness.create()).rejects.toMatchObject({ code: "ECONNRESET" });
    expect(harness.sandbox.tables()).toHaveLength(count);
    expect(harness.sandbox.calls.map((call) => call.error?.code)).toEqual([logged]);
  });

  it("ignore answers every kind of write with success and changes nothing", async () => {
    const harness = await Harness.withTable(PROVISIONED);
    const before = harness.sandbox.snapshot();
    harness.sandbox.addFault({ match: {}, times: Infinity, effect: "ignore" });
    await harness.create({ TableName: "other" });
    await harness.update(units(5));
    await harness.db.tagResource({ ResourceArn, Tags: [{ Key: "a", Value: "b" }] });
    await harness.db.updateTimeToLive({ TableName, TimeToLiveSpecification: { Enabled: true, AttributeName: "a" } });
    const PointInTimeRecoverySpecification = { PointInTimeRecoveryEnabled: true };
    await harness.db.updateContinuousBackups({ TableName, PointInTimeRecoverySpecification });
    await harness.delete();
    expect(harness.sandbox.snapshot()).toEqual(before);
  });
});

describe("speed", () => {
  it("divides delays and multiplies rates", async () => {
    const harness = new Harness({ speed: 10, rateLimits: true });
    for (let n = 0; n < 6; n++) await harness.create({ TableName: `burst-${n}` });
    await expectRefusal(harness.create(), THROTTLED, "too high");
    harness.clock.advance(100);
    await harness.create();
    expect((await harness.describeAfter(499)).TableStatus).toBe("CREATING");
    expect((await harness.describeAfter(1)).TableStatus).toBe("ACTIVE");
  });

  it("has no delays or rates at Infinity", async () => {
    const harness = new Harness({ speed: Infinity, rateLimits: true });
    await harness.create();
    for (const key of "abcdefgh") await harness.update(addIndex(key));
    const indexes = (await harness.describe()).GlobalSecondaryIndexes ?? [];
    expect(indexes.filter((index) => index.IndexStatus === "ACTIVE")).toHaveLength(8);
  });

  it.each([0, -1, Number.NaN])("refuses %d", (speed) => {
    expect(() => new Harness({ speed })).toThrow("speed must be greater than 0");
  });
});

describe("snapshots", () => {
  async function busyHarness(): Promise<Harness> {
    const harness = await Harness.withTable({ ...STREAM_ON, Tags: [{ Key: "__proto__", Value: "kept" }] });
    await harness.update({ ...PROVISIONED, ...addIndex("a", units(2)) });
    await harness.update(encryptWith("alias/a"));
    await harness.update({ DeletionProtectionEnabled: true });
    return harness;
  }

  it("carry work in progress through JSON", async () => {
    const { sandbox, clock } = await busyHarness();
    const restored = new Sandbox({ clock, world: JSON.parse(JSON.stringify(sandbox.snapshot())) });
    expect(restored.snapshot()).toEqual(sandbox.snapshot());
    expect(restored.calls).toEqual([]);
    const db = new DynamoDB(clientConfig(restored));
    await expectRefusal(db.updateTable({ TableName, ...units(20) }), IN_USE, "being updated");
    clock.advance(10 * MINUTE);
    expect(restored.tables()).toEqual(sandbox.tables());
    expect(Object.entries(restored.table(REGION, TableName)?.tags ?? {})).toEqual([["__proto__", "kept"]]);
  });

  it("are the same after the same calls", async () => {
    expect((await busyHarness()).sandbox.snapshot()).toEqual((await busyHarness()).sandbox.snapshot());
  });

  it.each([
    [{ version: 2 }, "format 2, which is newer"],
    [null, "malformed"],
    [{}, "malformed"],
    [{ version: 1, idsIssued: 0, dynamodb: [{ account: "1", region: "r", busy: [], tables: [7] }] }, "tables.1"],
  ])("refuses %j", (world, fragment) => {
    expect(() => new Harness({ world })).toThrow(fragment);
  });
});
