import { ApplicationAutoScaling } from "@aws-sdk/client-application-auto-scaling";
import { describe, expect, it } from "vitest";
import { HOUR } from "../../src/model/clock.ts";
import {
  autoscaling,
  capacity,
  index,
  ON_DEMAND,
  OWNER,
  policy,
  scaledBy,
  table,
  target,
} from "../support/manifests.ts";
import { illegal, REGION, Rig } from "../support/rig.ts";

const units = (rig: Rig, indexName?: string) => {
  const { description } = rig.table();
  const part = description.GlobalSecondaryIndexes?.find(({ IndexName }) => IndexName === indexName) ?? description;
  return [part.ProvisionedThroughput?.ReadCapacityUnits, part.ProvisionedThroughput?.WriteCapacityUnits];
};

async function elsewhere(rig: Rig, act: (scaling: ApplicationAutoScaling) => Promise<unknown>) {
  await rig.outsider(() => act(new ApplicationAutoScaling(rig.outsiderConfig())));
}

const register = (rig: Rig, key: ReturnType<typeof scaledBy>) =>
  elsewhere(rig, (scaling) => scaling.registerScalableTarget({ ...key, MinCapacity: 1, MaxCapacity: 100 }));

function scale(rig: Rig, { ResourceId, ScalableDimension }: ReturnType<typeof scaledBy>, to: number) {
  expect(rig.sandbox.scale(REGION, ResourceId, ScalableDimension, to)).toBe(true);
  rig.clock.advance(HOUR);
}

const tracking = (PolicyName: string) => ({
  ...scaledBy("Read"),
  PolicyName,
  PolicyType: "TargetTrackingScaling" as const,
  TargetTrackingScalingPolicyConfiguration: {
    TargetValue: 70,
    ScaleInCooldown: 99,
    PredefinedMetricSpecification: { PredefinedMetricType: "DynamoDBReadCapacityUtilization" as const },
  },
});

describe("a scalable target", () => {
  it("in our own files holds its dimension, with no call to ask, and the other is sent beside its live value", async () => {
    const rig = new Rig();
    await rig.settle([table(capacity(1)), ...autoscaling("Read")]);
    scale(rig, scaledBy("Read"), 40);
    const run = await rig.settle([table(capacity(1, 2)), ...autoscaling("Read")]);
    expect([run.writes, units(rig)]).toEqual([["UpdateTable"], [40, 2]]);
    const { calls } = await rig.settle([table(capacity(1, 2)), ...autoscaling("Read")]);
    // The one call is the Target's own.
    expect(calls.filter(({ action }) => action === "DescribeScalableTargets")).toHaveLength(1);
    expect(rig.record()?.status.notes).toEqual(["readCapacity is left alone, for appautoscaling.Target/orders-read"]);
  });

  it("made elsewhere holds one dimension of one index, and no other", async () => {
    const rig = new Rig();
    const declared = (write: number) => [
      table({ ...capacity(1), globalSecondaryIndex: [index("a", capacity(1, write)), index("b", capacity(1))] }),
    ];
    await rig.settle(declared(1));
    await register(rig, scaledBy("Read", "by-a"));
    scale(rig, scaledBy("Read", "by-a"), 30);
    const Update = { IndexName: "by-b", ProvisionedThroughput: { ReadCapacityUnits: 9, WriteCapacityUnits: 1 } };
    await rig.outsider((aws) => aws.updateTable({ TableName: "orders", GlobalSecondaryIndexUpdates: [{ Update }] }));
    expect((await rig.plan(declared(2)))[0]?.notes).toEqual([
      expect.stringContaining("for the scalable target on table/orders/index/by-a"),
    ]);
    await rig.settle(declared(2));
    expect([units(rig, "by-a"), units(rig, "by-b")]).toEqual([
      [30, 2],
      [1, 1],
    ]);
  });

  it("is not asked about while capacity matches", async () => {
    const rig = new Rig();
    await rig.settle([table(capacity(1))]);
    await rig.settle([table({ ...capacity(1), tags: { a: "1" } })]);
    expect(rig.sandbox.calls.filter(({ service }) => service === "application-autoscaling")).toEqual([]);
  });

  it("that cannot be asked about leaves capacity alone, says why, and holds up nothing else", async () => {
    const rig = new Rig();
    await rig.settle([table(capacity(1))]);
    const effect = { error: { code: "AccessDeniedException", message: "no" } };
    rig.sandbox.addFault({ match: { service: "application-autoscaling" }, times: Infinity, effect });
    const run = await rig.apply([table({ ...capacity(5), tags: { a: "1" } })]);
    expect([run.writes, units(rig), rig.condition("Synced")?.status]).toEqual([["TagResource"], [1, 1], "False"]);
    expect(run.problems).toContain("Allow application-autoscaling:DescribeScalableTargets");
  });

  it("gives its dimension back in the apply that prunes it", async () => {
    const rig = new Rig();
    await rig.settle([table(capacity(1)), ...autoscaling("Read")]);
    scale(rig, scaledBy("Read"), 40);
    const run = await rig.settle([table(capacity(1))], { prune: true });
    expect([run.writes, units(rig)]).toEqual([
      ["DeleteScalingPolicy", "DeregisterScalableTarget", "UpdateTable"],
      [1, 1],
    ]);
  });

  it("keeps its dimension if the one that we prune has been replaced by someone else's", async () => {
    const rig = new Rig();
    await rig.settle([table(capacity(1)), target("Read")]);
    const { ServiceNamespace, ResourceId, ScalableDimension } = rig.sandbox.scalableTargets()[0].target;
    await elsewhere(rig, (aws) => aws.deregisterScalableTarget({ ServiceNamespace, ResourceId, ScalableDimension }));
    await register(rig, scaledBy("Read"));
    scale(rig, scaledBy("Read"), 30);
    const { writes } = await rig.apply([table(capacity(1))], { prune: true });
    expect([writes, (await rig.settle([table(capacity(1))])).writes, units(rig)]).toEqual([[], [], [30, 1]]);
  });

  it("that is someone else's is not overwritten, nor is their policy", async () => {
    const rig = new Rig();
    await rig.settle([table(capacity(1))]);
    await register(rig, scaledBy("Read"));
    await elsewhere(rig, (scaling) => scaling.putScalingPolicy(tracking("orders-read-tracking")));
    const manifests = [
      table(capacity(1)),
      target("Read", undefined, { maxCapacity: 9 }),
      policy("Read", undefined, { targetValue: 50 }),
    ];
    expect((await rig.plan(manifests)).map(({ action }) => action)).toEqual(["none", "adopt", "adopt"]);
    expect((await rig.apply(manifests)).calls.filter((call) => call.write)).toEqual([]);

    await rig.settle(manifests, { adopt: "*" });
    expect(rig.sandbox.scalableTargets()).toMatchObject([
      { target: { MaxCapacity: 9 }, tags: { [OWNER]: expect.any(String) } },
    ]);
    expect(rig.sandbox.scalingPolicies()[0]?.policy.TargetTrackingScalingPolicyConfiguration).toMatchObject({
      TargetValue: 50,
      ScaleInCooldown: 99,
    });
  });

  it("needs consent to go when someone else's policy would go with it", async () => {
    const rig = new Rig();
    await rig.settle([table(capacity(1)), target("Read")]);
    await elsewhere(rig, (scaling) => scaling.putScalingPolicy(tracking("theirs")));
    const run = await rig.apply([table(capacity(1))], { prune: true });
    expect([run.writes, run.problems]).toEqual([[], expect.stringContaining("theirs")]);
  });

  it("declared twice is a conflict that names both", async () => {
    const run = await new Rig().apply([
      table(capacity(1)),
      target("Read"),
      target("Read", undefined, { maxCapacity: 9 }, { name: "again" }),
    ]);
    expect([run.writes, run.problems]).toEqual([
      ["CreateTable", "RegisterScalableTarget"],
      expect.stringMatching(/orders-read .* and .*again/),
    ]);
  });

  it("on an on-demand table is refused in the plan, and never sent", async () => {
    const rig = new Rig();
    const manifests = [table(), target("Read")];
    expect((await rig.plan(manifests))[1]?.action).toBe("blocked");
    expect((await rig.apply(manifests)).calls.filter((call) => call.write).map(({ action }) => action)).toEqual([
      "CreateTable",
    ]);
  });

  it("waits for the billing switch and the new index that it needs", async () => {
    const rig = new Rig();
    await rig.settle([table(ON_DEMAND)]);
    const grown = table({ ...capacity(1), globalSecondaryIndex: [index("a", capacity(1))] });
    const run = await rig.settle([...autoscaling("Read"), ...autoscaling("Write", "by-a"), grown]);
    expect([illegal(run.refused), rig.sandbox.scalingPolicies().length]).toEqual([[], 2]);
  });
});

describe("scaling", () => {
  it("is sent again when someone has deleted its table, so that it acts on the new one", async () => {
    const rig = new Rig();
    const manifests = [table(capacity(1)), ...autoscaling("Read")];
    await rig.settle(manifests);
    await rig.outsider((aws) => aws.deleteTable({ TableName: "orders" }));
    const [first, ...rest] = (await rig.settle(manifests)).writes;
    expect([first, ...rest.sort()]).toEqual(["CreateTable", "PutScalingPolicy", "RegisterScalableTarget"]);
    rig.clock.advance(HOUR);
    scale(rig, scaledBy("Read"), 40);
    expect((await rig.settle(manifests)).writes).toEqual([]);
  });

  it("is restored, policy and all, when someone deregisters the target", async () => {
    const rig = new Rig();
    const manifests = [table(capacity(1)), ...autoscaling("Read")];
    await rig.settle(manifests);
    await elsewhere(rig, (scaling) => scaling.deregisterScalableTarget(scaledBy("Read")));
    expect((await rig.settle(manifests)).writes).toEqual(["RegisterScalableTarget", "PutScalingPolicy"]);
  });
});

describe("a Target that scales nothing", () => {
  it("does not hold the dimension while it is paused and unregistered", async () => {
    const rig = new Rig();
    const paused = target("Read", undefined, {}, { annotations: { "crossplane.io/paused": "true" } });
    for (const read of [1, 50]) await rig.settle([table(capacity(read, 1)), paused]);
    expect(units(rig)).toEqual([50, 1]);
  });

  it("is not called synced once its table is on-demand", async () => {
    const rig = new Rig();
    await rig.settle([table(capacity(1)), target("Read")]);
    await rig.apply([table(ON_DEMAND), target("Read")]);
    expect((await rig.apply([table(ON_DEMAND), target("Read")])).problems).toContain("is on-demand");
  });
});
