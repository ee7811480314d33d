import { ApplicationAutoScaling } from "@aws-sdk/client-application-auto-scaling";
import { describe, expect, it } from "vitest";
import { DAY, SECOND } from "../../src/model/clock.ts";
import { cloudAccount, cloudIndex, cloudTable, units } from "../support/cloud-control.ts";
import { autoscaling, example, ON_DEMAND, replica, table } from "../support/manifests.ts";
import { account, treeOf } from "../support/organizations.ts";
import { REGION, Rig } from "../support/rig.ts";

const SCENARIO = example("unreadable-policy.yaml");
const PER_REQUEST = { BillingMode: "PAY_PER_REQUEST" };
const targetValues = (rig: Rig) =>
  rig.sandbox.scalingPolicies().map(({ policy }) => policy.TargetTrackingScalingPolicyConfiguration?.TargetValue);
const failedRequests = (rig: Rig) =>
  rig.sandbox
    .cloudRequests()
    .filter(({ status }) => status === "FAILED")
    .map(({ message }) => message);
const indexesOf = (rig: Rig) =>
  (rig.table().description.GlobalSecondaryIndexes ?? []).map(({ IndexName }) => IndexName).sort();

describe("a scaling policy that Cloud Control cannot read", () => {
  it("is changed, and pruned alone, through Auto Scaling", async () => {
    const rig = new Rig();
    await rig.settle(SCENARIO);
    const changed = SCENARIO.replace('"TargetValue": 85', '"TargetValue": 60');
    expect([(await rig.settle(changed)).writes, targetValues(rig).sort()]).toEqual([["PutScalingPolicy"], [60, 85]]);
    expect((await rig.settle(changed)).writes).toEqual([]);
    const pruned = await rig.settle(changed.slice(0, changed.lastIndexOf("---")), { prune: true, allowDestroy: "*" });
    expect([pruned.writes, targetValues(rig), rig.sandbox.scalableTargets().length]).toEqual([
      ["DeleteScalingPolicy"],
      [60],
      2,
    ]);
  });

  it("takes a changed write-only value in one write", async () => {
    const rig = new Rig();
    const labelled = (label: string) =>
      SCENARIO.replace('"PredefinedMetricType"', `"ResourceLabel": "${label}", "PredefinedMetricType"`);
    await rig.settle(labelled("first"));
    expect((await rig.settle(labelled("second"))).writes).toEqual(["PutScalingPolicy"]);
  });

  it("that another tool orphaned is recovered by --adopt", async () => {
    const rig = new Rig();
    await rig.settle(SCENARIO);
    const orphan = "cloudcontrol.Resource/leases-read-policy";
    await rig.forget(orphan);
    const refused = await rig.apply(SCENARIO);
    expect([refused.writes, refused.problems]).toEqual([[], expect.stringContaining(`--adopt ${orphan}`)]);
    expect((await rig.settle(SCENARIO, { adopt: orphan })).writes).toEqual([]);
    expect((await rig.destroy({ only: orphan })).writes).toEqual(["DeleteScalingPolicy"]);
  });

  it("is made again when someone deletes it", async () => {
    const rig = new Rig();
    await rig.settle(SCENARIO);
    await new ApplicationAutoScaling(rig.outsiderConfig("us-east-1")).deleteScalingPolicy(
      rig.sandbox.scalingPolicies()[0]?.policy as never,
    );
    rig.clock.advance(DAY);
    expect([(await rig.settle(SCENARIO)).writes, targetValues(rig)]).toEqual([["CreateResource"], [85, 85]]);
  });
});

describe("a table through Cloud Control", () => {
  it.each([true, false])("leaves scaled capacity alone, with the target in its files: %s", async (declared) => {
    const rig = new Rig();
    const scaling = autoscaling("Read");
    await rig.settle([cloudTable(units(1)), ...(declared ? scaling : [])]);
    if (!declared) await rig.settle(scaling, { store: rig.store.emptied() });
    rig.clock.advance(DAY);
    rig.sandbox.scale(REGION, "table/orders", "dynamodb:table:ReadCapacityUnits", 7);
    rig.clock.advance(DAY);
    await rig.settle([cloudTable(units(1, 3)), ...(declared ? scaling : [])]);
    expect(rig.table().description.ProvisionedThroughput).toMatchObject(units(7, 3).ProvisionedThroughput);
    expect(rig.record()?.status.notes?.join()).toContain("ReadCapacityUnits is left alone");
  });

  it("takes its capacity back in the run that prunes its target, and only once that has gone", async () => {
    const rig = new Rig();
    await rig.settle([cloudTable(units(1)), ...autoscaling("Read")]);
    rig.sandbox.scale(REGION, "table/orders", "dynamodb:table:ReadCapacityUnits", 7);
    rig.clock.advance(DAY);
    const { writes } = await rig.settle([cloudTable(units(1))], { prune: true });
    expect(writes).toEqual(["DeleteScalingPolicy", "DeregisterScalableTarget", "UpdateResource"]);
    expect(rig.table().description.ProvisionedThroughput).toMatchObject(units(1).ProvisionedThroughput);
  });

  it("takes several index changes one at a time, with consent for those that lose data", async () => {
    const rig = new Rig();
    const indexed = (...GlobalSecondaryIndexes: ReturnType<typeof cloudIndex>[]) => [
      cloudTable({ ...PER_REQUEST, GlobalSecondaryIndexes }),
    ];
    await rig.settle(indexed(cloudIndex("a"), cloudIndex("b"), cloudIndex("c")));
    const next = indexed(
      cloudIndex("c", { Projection: { ProjectionType: "KEYS_ONLY" } }),
      cloudIndex("d"),
      cloudIndex("e"),
    );
    expect((await rig.plan(next))[0]?.calls).toHaveLength(6);
    expect((await rig.apply(next)).problems).toContain("consent is needed");
    expect(indexesOf(rig)).toEqual(["by-a", "by-b", "by-c", "by-d", "by-e"]);
    await rig.settle(next, { allowDestroy: "*" });
    expect([indexesOf(rig), failedRequests(rig), (await rig.settle(next)).writes]).toEqual([
      ["by-c", "by-d", "by-e"],
      [],
      [],
    ]);
    await rig.settle([cloudTable(PER_REQUEST)], { allowDestroy: "*" });
    expect([indexesOf(rig), failedRequests(rig)]).toEqual([[], []]);
  });

  it("keeps an index that someone else added when it goes on-demand", async () => {
    const rig = new Rig();
    await rig.settle([cloudTable(units(1))]);
    const AttributeDefinitions = [{ AttributeName: "theirs", AttributeType: "S" as const }];
    await rig.outsider((client) =>
      client.updateTable({
        TableName: "orders",
        AttributeDefinitions,
        GlobalSecondaryIndexUpdates: [{ Create: cloudIndex("theirs", units(1)) as never }],
      }),
    );
    await rig.settle([cloudTable({ ...PER_REQUEST, GlobalSecondaryIndexes: [cloudIndex("ours")] })]);
    expect([indexesOf(rig), rig.table().description.BillingModeSummary?.BillingMode, failedRequests(rig)]).toEqual([
      ["by-ours", "by-theirs"],
      "PAY_PER_REQUEST",
      [],
    ]);
  });

  it.each([
    { TimeToLiveSpecification: { Enabled: true, AttributeName: "expires" } },
    { PointInTimeRecoverySpecification: { PointInTimeRecoveryEnabled: false } },
    { StreamSpecification: { StreamViewType: "NEW_IMAGE" } },
    { StreamSpecification: undefined },
    {
      KeySchema: [{ AttributeName: "other", KeyType: "HASH" }],
      AttributeDefinitions: [{ AttributeName: "other", AttributeType: "S" }],
    },
  ])("needs the same consent as a native one: %j", async (change) => {
    const rig = new Rig();
    const base = {
      ...PER_REQUEST,
      PointInTimeRecoverySpecification: { PointInTimeRecoveryEnabled: true },
      StreamSpecification: { StreamViewType: "KEYS_ONLY" },
    };
    await rig.settle([cloudTable(base)]);
    const manifests = [cloudTable({ ...base, ...change })];
    const run = await rig.apply(manifests);
    expect([run.writes, run.problems]).toEqual([[], expect.stringContaining("consent is needed")]);
    await rig.settle(manifests, { allowDestroy: "*" });
    expect([failedRequests(rig), (await rig.settle(manifests)).writes]).toEqual([[], []]);
  });

  it("is one resource with a native Table of that name, and is not deleted by a move between the two", async () => {
    const rig = new Rig();
    expect((await rig.apply([table(ON_DEMAND), cloudTable(PER_REQUEST)])).problems).toContain(
      "both declare table orders",
    );
    const { TableId } = rig.table().description;
    await rig.settle([cloudTable(PER_REQUEST)], { prune: true, allowDestroy: "*", adopt: "resource/orders" });
    expect([rig.table().description.TableId, rig.store.records().length]).toEqual([TableId, 1]);
  });

  it("is replaced while protected only if its manifest switches the protection off", async () => {
    const rig = new Rig();
    const keyed = (AttributeType: string, DeletionProtectionEnabled?: boolean) => [
      cloudTable({
        ...PER_REQUEST,
        AttributeDefinitions: [{ AttributeName: "id", AttributeType }],
        DeletionProtectionEnabled,
      }),
    ];
    await rig.settle(keyed("S", true));
    const refused = await rig.apply(keyed("N"), { allowDestroy: "*" });
    expect([refused.writes, refused.problems]).toEqual([[], expect.stringContaining("deletion protection")]);
    expect((await rig.apply(keyed("N", false))).writes).toEqual([]);
    const { writes } = await rig.settle(keyed("N", false), { allowDestroy: "*" });
    expect(writes).toEqual(["UpdateResource", "DeleteResource", "CreateResource"]);
  });

  it("keeps a stream that its manifest has dropped while someone else's replica needs it", async () => {
    const rig = new Rig();
    await rig.settle([cloudTable({ ...PER_REQUEST, StreamSpecification: { StreamViewType: "NEW_AND_OLD_IMAGES" } })]);
    await rig.outsider((aws) =>
      aws.updateTable({ TableName: "orders", ReplicaUpdates: [{ Create: { RegionName: "us-east-1" } }] }),
    );
    expect((await rig.settle([cloudTable(PER_REQUEST)], { allowDestroy: "*" })).writes).toEqual([]);
  });

  it("makes its other changes, and says why its stream's view type cannot change, while it has a replica", async () => {
    const rig = new Rig();
    const streaming = (StreamViewType: string, more = {}) => [
      cloudTable({ ...PER_REQUEST, StreamSpecification: { StreamViewType }, ...more }),
    ];
    await rig.settle(streaming("KEYS_ONLY"));
    await rig.outsider((aws) =>
      aws.updateTable({ TableName: "orders", ReplicaUpdates: [{ Create: { RegionName: "us-east-1" } }] }),
    );
    const run = await rig.apply(streaming("NEW_IMAGE", { DeletionProtectionEnabled: true }), { allowDestroy: "*" });
    expect([run.writes, run.problems, rig.table().description.DeletionProtectionEnabled]).toEqual([
      ["UpdateResource"],
      expect.stringContaining("Set it to KEYS_ONLY"),
      true,
    ]);
  });

  it("is not deleted while someone else's replica remains", async () => {
    const rig = new Rig();
    await rig.settle([cloudTable(PER_REQUEST)]);
    const theirs = replica("us-east-1", {
      globalTableArnRef: undefined,
      globalTableArn: rig.table().description.TableArn,
    });
    await rig.settle([theirs], { store: rig.store.emptied() });
    const run = await rig.destroy();
    expect([run.writes, run.problems]).toEqual([[], expect.stringContaining("replica in us-east-1")]);
  });

  it("shares DynamoDB's rate limiter, which learns from throttling inside progress events", async () => {
    const rig = new Rig();
    const tables = Array.from({ length: 60 }, (_, at) => ({
      ...cloudTable({ ...PER_REQUEST, TableName: `table-${at}` }),
      metadata: { name: `t-${at}` },
    }));
    const run = await rig.settle(tables);
    expect([rig.sandbox.tables().length, failedRequests(rig).length > 0, run.writes.length < 140]).toEqual([
      60,
      true,
      true,
    ]);
  });
});

describe("accounts through Cloud Control", () => {
  const names = Array.from({ length: 10 }, (_, at) => `team-${at}`);

  it("ten settle in one apply, and queue with native ones", async () => {
    const rig = new Rig();
    const run = await rig.settle([
      ...names.map((name) => cloudAccount(name)),
      account("native-a"),
      account("native-b"),
    ]);
    expect([treeOf(rig.sandbox).length, failedRequests(rig), run.refused]).toEqual([12, [], []]);
    expect(run.elapsed).toBeLessThan(240 * SECOND);
  });

  it("are found when the handler gives up before they arrive", async () => {
    const rig = new Rig({ quirks: { accountCreationNotStabilized: true } });
    expect([(await rig.settle([cloudAccount("shop")])).writes, treeOf(rig.sandbox)]).toEqual([
      ["CreateResource"],
      ["account /shop"],
    ]);
  });

  it("are closed by deletion, and the plan says so", async () => {
    const rig = new Rig();
    await rig.settle([cloudAccount("shop")]);
    const [planned] = await rig.plan([], { prune: true });
    expect(planned?.steps).toEqual([
      expect.objectContaining({ summary: expect.stringMatching(/^close the account/), loses: expect.any(String) }),
    ]);
    expect((await rig.apply([cloudAccount("shop", { AccountName: "store" })])).writes).toEqual([]);
  });
});
