import { ApplicationAutoScaling } from "@aws-sdk/client-application-auto-scaling";
import { describe, expect, it } from "vitest";
import { DAY, MINUTE } from "../../src/model/clock.ts";
import type { SandboxOptions } from "../../src/sandbox/index.ts";
import { CloudHarness, failed, SUCCESS, set } from "./cloud-harness.ts";
import {
  clientConfig,
  expectRefusal,
  hash,
  index,
  NOT_FOUND,
  ON_DEMAND,
  PROVISIONED,
  ResourceArn,
  START,
  strings,
  TableName,
  units,
  withIndexes,
} from "./harness.ts";

const TABLE = "AWS::DynamoDB::Table";
const KEYED = { TableName, KeySchema: [hash("id")], AttributeDefinitions: strings("id") };
const remove = (path: string) => ({ op: "remove", path });
const setAll = (model: object) => Object.entries(model).map(([name, value]) => set(`/${name}`, value));

async function withTable(model: object = ON_DEMAND, options: Partial<SandboxOptions> = {}) {
  const harness = new CloudHarness(options);
  const tables = harness.type(TABLE);
  await tables.created({ ...KEYED, ...model });
  return { harness, tables };
}

describe("a table through Cloud Control", () => {
  it("is DynamoDB's own table, and only the client's calls are logged", async () => {
    const { harness, tables } = await withTable();
    expect(new Set(harness.sandbox.calls.map(({ service }) => service))).toEqual(new Set(["cloudcontrolapi"]));
    expect((await harness.describe()).TableStatus).toBe("ACTIVE");
    expect(await tables.list()).toEqual([TableName]);
    expect(await tables.delete(TableName)).toMatchObject(SUCCESS);
    expect(harness.sandbox.tables()).toEqual([]);
    expect(await tables.delete(TableName)).toMatchObject(failed("NotFound"));
  });

  it("reads a native table with its disabled blocks and empty lists, and does not create it again", async () => {
    const harness = new CloudHarness();
    await harness.create(withIndexes(["a"]));
    harness.clock.advance(MINUTE);
    const added = {
      WarmThroughput: { ReadUnitsPerSecond: 12_000, WriteUnitsPerSecond: 4000 },
      ContributorInsightsSpecification: { Enabled: false },
    };
    expect(await harness.type(TABLE).read(TableName)).toEqual({
      ...KEYED,
      ...ON_DEMAND,
      ...added,
      Arn: ResourceArn,
      AttributeDefinitions: strings("a", "id"),
      GlobalSecondaryIndexes: [
        { ...index("a"), ...added, Projection: { ProjectionType: "ALL", NonKeyAttributes: [] } },
      ],
      SSESpecification: { SSEEnabled: false },
      TimeToLiveSpecification: { Enabled: false },
      PointInTimeRecoverySpecification: { PointInTimeRecoveryEnabled: false },
      DeletionProtectionEnabled: false,
      Tags: [],
    });
    expect(await harness.type(TABLE).create({ ...KEYED, ...ON_DEMAND })).toMatchObject({
      ...failed("AlreadyExists"),
      Identifier: TableName,
    });
  });

  const SETTINGS = {
    StreamSpecification: { StreamViewType: "KEYS_ONLY" },
    SSESpecification: { SSEEnabled: true },
    TimeToLiveSpecification: { Enabled: true, AttributeName: "expires" },
    PointInTimeRecoverySpecification: { PointInTimeRecoveryEnabled: true, RecoveryPeriodInDays: 7 },
    TableClass: "STANDARD_INFREQUENT_ACCESS",
    OnDemandThroughput: { MaxReadRequestUnits: 50 },
    DeletionProtectionEnabled: true,
    Tags: [{ Key: "team", Value: "a" }],
  };

  it.for([1, Number.POSITIVE_INFINITY])(
    "takes every setting at creation, and loses those removed, at speed %d",
    async (speed) => {
      const { harness, tables } = await withTable({ ...ON_DEMAND, ...SETTINGS }, { speed });
      expect(await tables.read(TableName)).toMatchObject(SETTINGS);
      expect(await tables.delete(TableName)).toMatchObject(
        failed("InvalidRequest", "Disable deletion protection first"),
      );
      harness.clock.advance(DAY);
      expect(await tables.update(TableName, ...Object.keys(SETTINGS).map((name) => remove(`/${name}`)))).toMatchObject(
        SUCCESS,
      );
      const plain = await withTable();
      expect({ ...(await tables.read(TableName)), TableClass: undefined }).toEqual(await plain.tables.read(TableName));
      expect((await harness.describe()).TableClassSummary?.TableClass ?? "STANDARD").toBe("STANDARD");
    },
  );

  it("takes in one update what DynamoDB takes only in turn", async () => {
    const { tables } = await withTable(
      { ...ON_DEMAND, StreamSpecification: { StreamViewType: "NEW_IMAGE" } },
      { rateLimits: true },
    );
    const wanted = { ...SETTINGS, WarmThroughput: { ReadUnitsPerSecond: 20_000 } };
    expect(await tables.update(TableName, ...setAll(wanted))).toMatchObject(SUCCESS);
    expect(await tables.read(TableName)).toMatchObject(wanted);
  });

  it("switches billing with its indexes, both ways", async () => {
    const { tables } = await withTable({ ...ON_DEMAND, ...withIndexes(["a"]) });
    const provisioned = { ...PROVISIONED, GlobalSecondaryIndexes: [index("a", units(3))] };
    expect(await tables.update(TableName, ...setAll(provisioned))).toMatchObject(SUCCESS);
    expect(await tables.read(TableName)).toMatchObject(provisioned);
    expect(await tables.update(TableName, ...setAll(ON_DEMAND))).toMatchObject(
      failed("InvalidRequest", "Neither ReadCapacityUnits"),
    );
    const onDemand = setAll({ ...ON_DEMAND, GlobalSecondaryIndexes: [index("a")] });
    expect(await tables.update(TableName, ...onDemand, remove("/ProvisionedThroughput"))).toMatchObject(SUCCESS);
    expect(await tables.read(TableName)).not.toHaveProperty("ProvisionedThroughput");
  });

  it("changes one index per update, and waits for its backfill", async () => {
    const { harness, tables } = await withTable();
    expect(await tables.update(TableName, ...setAll(withIndexes(["a", "b"])))).toMatchObject(
      failed("InvalidRequest", "more than one GSI creation or deletion"),
    );
    const event = await tables.update(TableName, ...setAll(withIndexes(["a"])));
    expect(event).toMatchObject(SUCCESS);
    expect(Number(event.EventTime) - START).toBeGreaterThan(8 * MINUTE);
    expect(
      await tables.update(TableName, set("/GlobalSecondaryIndexes/0/Projection/ProjectionType", "KEYS_ONLY")),
    ).toMatchObject(failed("InvalidRequest", "Projection"));
    expect(await tables.update(TableName, remove("/GlobalSecondaryIndexes"))).toMatchObject(SUCCESS);
    expect((await harness.describe()).GlobalSecondaryIndexes).toBeUndefined();
  });

  it("leaves a new key to the handler, which refuses it", async () => {
    const { tables } = await withTable();
    expect(await tables.update(TableName, set("/KeySchema", [hash("other")]))).toMatchObject(failed("NotUpdatable"));
  });

  it("conflicts with native work, and refuses what is not modelled", async () => {
    const { harness, tables } = await withTable(PROVISIONED);
    await harness.update(ON_DEMAND);
    expect(await tables.delete(TableName)).toMatchObject(failed("ResourceConflict"));
    expect(await tables.update(TableName, set("/ResourcePolicy", {}))).toMatchObject(
      failed("InvalidRequest", "does not model ResourcePolicy"),
    );
  });

  it("meets DynamoDB's throttling inside the progress event", async () => {
    const harness = new CloudHarness({ rateLimits: true });
    for (let count = 0; count < 7; count++)
      await harness.type(TABLE).start({ ...KEYED, ...ON_DEMAND, TableName: undefined });
    harness.clock.advance(MINUTE);
    expect(harness.sandbox.tables()).toHaveLength(6);
    expect(harness.sandbox.cloudRequests().at(-1)).toMatchObject({ status: "FAILED", errorCode: "Throttling" });
  });
});

describe("scaling through Cloud Control", () => {
  const KEY = {
    ServiceNamespace: "dynamodb",
    ResourceId: `table/${TableName}`,
    ScalableDimension: "dynamodb:table:ReadCapacityUnits",
  } as const;
  const TARGET = { ...KEY, MinCapacity: 20, MaxCapacity: 50 };
  const TARGET_ID = `table/${TableName}|dynamodb:table:ReadCapacityUnits|dynamodb`;
  const tracking = (PolicyName: string) => ({
    PolicyName,
    PolicyType: "TargetTrackingScaling",
    TargetTrackingScalingPolicyConfiguration: {
      TargetValue: 70,
      PredefinedMetricSpecification: { PredefinedMetricType: "DynamoDBReadCapacityUtilization" },
    },
  });
  const RETUNE = set("/TargetTrackingScalingPolicyConfiguration/TargetValue", 50);

  async function withTarget() {
    const { harness } = await withTable(PROVISIONED);
    const targets = harness.type("AWS::ApplicationAutoScaling::ScalableTarget");
    expect(await targets.created({ ...TARGET, RoleARN: "role" })).toBe(TARGET_ID);
    return { harness, targets, policies: harness.type("AWS::ApplicationAutoScaling::ScalingPolicy") };
  }

  it("registers a target, which pulls the table into range", async () => {
    const { harness, targets } = await withTarget();
    expect((await harness.describe()).ProvisionedThroughput?.ReadCapacityUnits).toBe(20);
    expect(await targets.create(TARGET)).toMatchObject(failed("AlreadyExists"));
    expect(await targets.update(TARGET_ID, set("/MaxCapacity", 5))).toMatchObject(
      failed("InvalidRequest", "Maximum capacity"),
    );
    await targets.update(TARGET_ID, set("/MaxCapacity", 60));
    const read = await targets.read(TARGET_ID);
    expect(read).toMatchObject({ ...TARGET, MaxCapacity: 60, Id: TARGET_ID });
    expect(read).not.toHaveProperty("RoleARN");
    expect(await targets.list()).toEqual([TARGET_ID]);
  });

  it("manages a policy with a plain name", async () => {
    const { harness, policies } = await withTarget();
    const id = await policies.created({ ...tracking("reads"), ScalingTargetId: TARGET_ID });
    expect(await policies.read(id)).toEqual({ ...tracking("reads"), ...KEY, Arn: id.split("|")[0] });
    expect(await policies.update(id, RETUNE)).toMatchObject(SUCCESS);
    expect((await policies.read(id)).TargetTrackingScalingPolicyConfiguration.TargetValue).toBe(50);
    await expectRefusal(policies.list(), "InvalidRequestException", "ServiceNamespace");
    expect(await policies.list({ ServiceNamespace: "dynamodb" })).toEqual([id]);
    expect(await policies.delete(id)).toMatchObject(SUCCESS);
    expect(harness.sandbox.scalingPolicies()).toEqual([]);
  });

  it.for(["reads:orders", "table/orders"])("creates a policy named %s, and never finds it again", async (name) => {
    const { harness, targets, policies } = await withTarget();
    const id = await policies.created({ ...tracking(name), ...KEY });
    harness.clock.advance(DAY);
    await expectRefusal(policies.read(id), NOT_FOUND, "Handler returned status FAILED: null");
    await expectRefusal(policies.update(id, RETUNE), NOT_FOUND, "HandlerErrorCode: NotFound");
    expect(await policies.delete(id)).toMatchObject(failed("NotFound"));
    expect(await policies.create({ ...tracking(name), ...KEY })).toMatchObject({
      ...failed("AlreadyExists", "Scaling Policy Already Exists"),
      Identifier: id,
    });
    const native = await new ApplicationAutoScaling(clientConfig(harness.sandbox)).describeScalingPolicies(KEY);
    expect(native.ScalingPolicies).toMatchObject([tracking(name)]);
    expect(await targets.delete(TARGET_ID)).toMatchObject(SUCCESS);
    expect(harness.sandbox.scalingPolicies()).toEqual([]);
  });
});
