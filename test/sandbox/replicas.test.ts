import { type CreateReplicationGroupMemberAction, type CreateTableInput, DynamoDB } from "@aws-sdk/client-dynamodb";
import { describe, expect, it } from "vitest";
import { DAY, MINUTE, SECOND } from "../../src/model/clock.ts";
import { Sandbox } from "../../src/sandbox/index.ts";
import {
  addIndex,
  clientConfig,
  dropIndex,
  encryptWith,
  expectRefusal,
  Harness,
  IN_USE,
  INVALID,
  NOT_FOUND,
  ON_DEMAND,
  PROVISIONED,
  REGION,
  STREAM_OFF,
  STREAM_ON,
  TableName,
  type Update,
  units,
  withIndexes,
} from "./harness.ts";
import { autoscale, bounds, capacityIn, READS, scalingClient, target, tracking, WRITES } from "./scaling-harness.ts";

const WEST = "us-west-2";
const EUROPE = "eu-west-1";
const BUSY = "The resource which you are attempting to change is in use";
const EXISTED = "one or more replicas already existed as tables";
const SOURCED = "acted as a source region for new replica(s) being added to the table in the last 24 hours";
const KEY_NEEDED = "KMSMasterKeyId must be specified for each replica";

type Settings = Partial<CreateReplicationGroupMemberAction>;
const add = (RegionName: string, settings: Settings = {}) => ({
  ReplicaUpdates: [{ Create: { RegionName, ...settings } }],
});
const override = (RegionName: string, settings: Settings) => ({
  ReplicaUpdates: [{ Update: { RegionName, ...settings } }],
});
const remove = (RegionName: string) => ({ ReplicaUpdates: [{ Delete: { RegionName } }] });
const west = (harness: Harness) => new DynamoDB(clientConfig(harness.sandbox, WEST));
const fromWest = (harness: Harness, update: Update) => west(harness).updateTable({ TableName, ...update });
const inWest = (harness: Harness) => harness.sandbox.table(WEST, TableName)?.description;

async function replicated(input: Partial<CreateTableInput> = {}, settings: Settings = {}): Promise<Harness> {
  const harness = await Harness.withTable(input);
  if (input.ProvisionedThroughput) for (const id of [READS, WRITES]) await autoscale(harness, id);
  await harness.change(add(WEST, settings));
  return harness;
}

describe("adding a replica", () => {
  it.each([
    [{}, 6],
    [{ replicaEntryDelay: 149 * SECOND }, 149],
  ])("with quirks %j lists it after %d s", async (quirks, seconds) => {
    const harness = await Harness.withTable({}, { quirks });
    expect((await harness.update(add(WEST))).TableStatus).toBe("UPDATING");
    expect((await harness.describeAfter(seconds * SECOND - 1)).Replicas).toBeUndefined();
    await expectRefusal(harness.update(add(EUROPE)), IN_USE, BUSY);
    expect((await harness.describeAfter(1)).Replicas).toMatchObject([{ RegionName: WEST, ReplicaStatus: "CREATING" }]);
    expect(await harness.describeAfter(24 * SECOND)).toMatchObject({
      TableStatus: "ACTIVE",
      Replicas: [{ ReplicaStatus: "ACTIVE" }],
    });
  });

  it("makes a table of its own, without the regional settings", async () => {
    const harness = await replicated({ Tags: [{ Key: "a", Value: "b" }], DeletionProtectionEnabled: true });
    const { Table } = await west(harness).describeTable({ TableName });
    expect(Table).toMatchObject({
      TableArn: expect.stringContaining(WEST),
      DeletionProtectionEnabled: false,
      Replicas: [{ RegionName: REGION }],
    });
    expect(Table?.TableId).not.toBe((await harness.describe()).TableId);
    expect(harness.sandbox.table(WEST, TableName)?.tags).toEqual({});
  });

  it.each([
    [{}, "NEW_AND_OLD_IMAGES"],
    [STREAM_ON, "KEYS_ONLY"],
  ])("to %j leaves a %s stream that must stay on", async (input, StreamViewType) => {
    const harness = await replicated(input);
    for (const table of [await harness.describe(), inWest(harness)])
      expect(table?.StreamSpecification).toMatchObject({ StreamViewType });
    await expectRefusal(
      harness.update(STREAM_OFF),
      INVALID,
      "Disabling Stream is not allowed for a Global Table replica",
    );
  });

  it("needs write scaling on the table and each index, and copies it without tags", async () => {
    const harness = await Harness.withTable({ ...PROVISIONED, ...withIndexes(["a"], units(10)) });
    for (const id of [WRITES, target("Write", "by-a")]) {
      await scalingClient(harness).registerScalableTarget({ ...id, ...bounds(5, 100), Tags: { team: "a" } });
      harness.clock.advance(MINUTE);
      await expectRefusal(
        harness.update(add(WEST)),
        INVALID,
        "write capacity should either be Pay-Per-Request or AutoScaled",
      );
      await autoscale(harness, id);
    }
    await harness.change(add(WEST));
    await harness.change(remove(WEST));
    const copies = harness.sandbox.scalableTargets().filter(({ region }) => region === WEST);
    expect(copies.map(({ tags }) => tags)).toEqual([{}, {}]);
    expect(
      (await scalingClient(harness, WEST).describeScalingPolicies({ ServiceNamespace: "dynamodb" })).ScalingPolicies,
    ).toHaveLength(2);
  });

  it("needs a key in its own region when the table has a customer's", async () => {
    const harness = await Harness.withTable(encryptWith("alias/a"));
    await expectRefusal(harness.update(add(WEST)), INVALID, KEY_NEEDED);
    const KMSMasterKeyId = (await harness.describe()).SSEDescription?.KMSMasterKeyArn;
    await expectRefusal(harness.update(add(WEST, { KMSMasterKeyId })), INVALID, "KMS validation error");
    const { Replicas } = await harness.change(add(WEST, { KMSMasterKeyId: "alias/b" }));
    expect(Replicas?.[0]?.KMSMasterKeyId).toContain(`kms:${WEST}:`);
  });

  it.each([
    [
      "more than one create or delete replica actions not allowed",
      { ReplicaUpdates: [...add(EUROPE).ReplicaUpdates, ...remove(WEST).ReplicaUpdates] },
    ],
    ["Cannot add or delete the local region", add(REGION)],
    ["not part of the global table", remove(EUROPE)],
    ["Region nowhere-1 is not supported", add("nowhere-1")],
    [EXISTED, add(WEST)],
  ])("is refused with %s", async (fragment, update) => {
    await expectRefusal((await replicated()).update(update), INVALID, fragment);
  });

  it("can vanish without reporting failure, once, across a snapshot too", async () => {
    const harness = await Harness.withTable();
    harness.sandbox.loseNextReplica(WEST, TableName);
    await harness.update(add(WEST));
    expect((await harness.describeAfter(10 * SECOND)).Replicas).toMatchObject([{ ReplicaStatus: "CREATING" }]);
    const restored = new Sandbox({ clock: harness.clock, world: harness.sandbox.snapshot() });
    expect((await harness.describeAfter(MINUTE)).Replicas).toBeUndefined();
    expect(restored.tables()).toEqual(harness.sandbox.tables());
    expect((await harness.change(add(WEST))).Replicas).toMatchObject([{ ReplicaStatus: "ACTIVE" }]);
  });
});

describe("removing a replica", () => {
  it("goes on under an ACTIVE table, and its table outlasts its entry", async () => {
    const harness = await replicated();
    await harness.update(remove(WEST));
    expect(await harness.describeAfter(MINUTE)).toMatchObject({
      TableStatus: "ACTIVE",
      Replicas: [{ ReplicaStatus: "DELETING" }],
    });
    await expectRefusal(harness.delete(), IN_USE, BUSY);
    expect((await harness.describeAfter(90 * SECOND)).Replicas).toBeUndefined();
    await expectRefusal(harness.update(add(WEST)), INVALID, EXISTED);
    harness.clock.advance(30 * SECOND);
    await expectRefusal(west(harness).describeTable({ TableName }), NOT_FOUND, "not found");
    expect((await harness.change(add(WEST))).Replicas).toHaveLength(1);
  });

  it("is refused where it is protected", async () => {
    const harness = await replicated();
    await fromWest(harness, { DeletionProtectionEnabled: true });
    expect((await harness.describeAfter(MINUTE)).DeletionProtectionEnabled).toBe(false);
    await expectRefusal(harness.update(remove(WEST)), INVALID, "Disable deletion protection first");
  });

  it("spares a source for a day, or until its copies are gone", async () => {
    const harness = await replicated();
    await fromWest(harness, add(EUROPE));
    expect((await harness.describeAfter(MINUTE)).Replicas).toHaveLength(2);
    await expectRefusal(harness.update(remove(WEST)), INVALID, SOURCED);
    await harness.change(remove(EUROPE));
    await expectRefusal(harness.delete(), INVALID, SOURCED);
    harness.clock.advance(DAY);
    await harness.delete();
    harness.clock.advance(3 * MINUTE);
    expect(harness.sandbox.tables().map(({ region, description }) => [region, description.Replicas])).toEqual([
      [WEST, undefined],
    ]);
  });
});

describe("shared settings", () => {
  it("reach every member from any member", async () => {
    const harness = await replicated();
    await fromWest(harness, addIndex("a"));
    await expectRefusal(harness.update({ TableClass: "STANDARD" }), IN_USE, BUSY);
    expect((await harness.describeAfter(10 * MINUTE)).GlobalSecondaryIndexes).toMatchObject([
      { IndexStatus: "ACTIVE" },
    ]);
    await west(harness).updateTimeToLive({ TableName, TimeToLiveSpecification: { Enabled: true, AttributeName: "t" } });
    expect(harness.sandbox.table(REGION, TableName)?.timeToLive.AttributeName).toBe("t");
    const warm = { WarmThroughput: { ReadUnitsPerSecond: 20_000 } };
    for (const update of [dropIndex("a"), warm, { SSESpecification: { Enabled: true } }, PROVISIONED])
      await harness.change(update);
    expect(inWest(harness)).toMatchObject({
      ...warm,
      ...units(10),
      SSEDescription: { KMSMasterKeyArn: expect.stringContaining(WEST) },
    });
    expect(inWest(harness)?.GlobalSecondaryIndexes).toBeUndefined();
    await harness.change(ON_DEMAND);
    expect(inWest(harness)?.BillingModeSummary).toMatchObject(ON_DEMAND);
  });

  it("move to customers' keys only for all members at once", async () => {
    const harness = await replicated();
    const rekey = (region: string) => override(region, { KMSMasterKeyId: "alias/a" }).ReplicaUpdates;
    await expectRefusal(harness.update(encryptWith("alias/a")), INVALID, KEY_NEEDED);
    await expectRefusal(harness.update({ ReplicaUpdates: rekey(WEST) }), INVALID, KEY_NEEDED);
    const { SSEDescription } = await harness.change({ ReplicaUpdates: [REGION, WEST].flatMap(rekey) });
    expect(SSEDescription?.KMSMasterKeyArn).toContain(REGION);
    expect(inWest(harness)?.SSEDescription?.KMSMasterKeyArn).toContain(WEST);
  });

  it("overwrite an override of read capacity when the base changes", async () => {
    const reads = { ProvisionedThroughputOverride: { ReadCapacityUnits: 7 } };
    const harness = await replicated(PROVISIONED, reads);
    for (const id of [READS, WRITES]) await scalingClient(harness).deregisterScalableTarget(id);
    expect((await harness.change(units(10, 20))).Replicas).toMatchObject([reads]);
    expect(capacityIn(harness, WEST)).toEqual([7, 20]);
    expect((await harness.change(units(30, 20))).Replicas?.[0]?.ProvisionedThroughputOverride).toBeUndefined();
    expect(capacityIn(harness, WEST)).toEqual([30, 20]);
  });

  it("overwrite overrides of the cap and the class likewise", async () => {
    const harness = await replicated();
    const cap = { OnDemandThroughputOverride: { MaxReadRequestUnits: 5 } };
    const { Replicas } = await harness.change(override(WEST, { ...cap, TableClassOverride: "STANDARD" }));
    expect(Replicas).toMatchObject([{ ...cap, ReplicaTableClassSummary: { TableClass: "STANDARD" } }]);
    await harness.change({ OnDemandThroughput: { MaxReadRequestUnits: 9 } });
    const changed = await harness.change({ TableClass: "STANDARD_INFREQUENT_ACCESS" });
    expect(Object.keys(changed.Replicas?.[0] ?? {}).sort()).toEqual(["RegionName", "ReplicaStatus"]);
    expect(inWest(harness)).toMatchObject({
      OnDemandThroughput: { MaxReadRequestUnits: 9 },
      TableClassSummary: { TableClass: "STANDARD_INFREQUENT_ACCESS" },
    });
  });

  it("include write scaling, while reads scale region by region", async () => {
    const harness = await replicated(PROVISIONED);
    for (const id of [READS, WRITES]) {
      await scalingClient(harness, WEST).registerScalableTarget({ ...id, MinCapacity: 40 });
      await scalingClient(harness, WEST).putScalingPolicy(tracking(id, 50));
    }
    harness.clock.advance(MINUTE);
    expect([capacityIn(harness), capacityIn(harness, WEST)]).toEqual([
      [10, 40],
      [40, 40],
    ]);
    const { ScalingPolicies } = await scalingClient(harness).describeScalingPolicies({ ServiceNamespace: "dynamodb" });
    expect(ScalingPolicies).toMatchObject([tracking(READS, 70), tracking(WRITES, 50)]);
  });
});
