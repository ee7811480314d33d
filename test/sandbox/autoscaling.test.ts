import {
  paginateDescribeScalableTargets,
  paginateDescribeScalingPolicies,
} from "@aws-sdk/client-application-auto-scaling";
import { describe, expect, it } from "vitest";
import { MINUTE, SECOND } from "../../src/model/clock.ts";
import { Sandbox } from "../../src/sandbox/index.ts";
import {
  expectRefusal,
  Harness,
  INVALID,
  NOT_FOUND,
  ON_DEMAND,
  PROVISIONED,
  REGION,
  units,
  withIndexes,
} from "./harness.ts";
import {
  autoscale,
  bounds,
  capacityIn,
  LAG,
  READS,
  scalingClient,
  target,
  tracking,
  WRITES,
} from "./scaling-harness.ts";

const ABSENT = "ObjectNotFoundException";
const DYNAMODB = { ServiceNamespace: "dynamodb" } as const;
const service = (name: string) =>
  ({
    ServiceNamespace: "ecs",
    ResourceId: `service/main/${name}`,
    ScalableDimension: "ecs:service:DesiredCount",
  }) as const;
const STEP = {
  PolicyType: "StepScaling" as const,
  StepScalingPolicyConfiguration: { StepAdjustments: [{ MetricIntervalLowerBound: 0, ScalingAdjustment: 1 }] },
};

async function setUp() {
  const harness = await Harness.withTable({ ...PROVISIONED, ...withIndexes(["a"], units(10)) });
  const scale = (to: number, id = READS) => harness.sandbox.scale(REGION, id.ResourceId, id.ScalableDimension, to);
  return { harness, scale, client: scalingClient(harness), sandbox: harness.sandbox, clock: harness.clock };
}

describe("targets", () => {
  it("upserts, keeping what is omitted, and takes tags only at creation", async () => {
    const { client, sandbox } = await setUp();
    await expectRefusal(client.registerScalableTarget({ ...READS, MinCapacity: 1 }), INVALID, "must both be specified");
    const { ScalableTargetARN } = await client.registerScalableTarget({ ...READS, ...bounds(1, 20), Tags: { a: "1" } });
    const tagged = client.registerScalableTarget({ ...READS, MaxCapacity: 40, Tags: { b: "2" } });
    await expectRefusal(tagged, INVALID, "The scalable target that you tried to tag already exists");
    await client.registerScalableTarget({ ...READS, MaxCapacity: 30 });
    const added = {
      RoleARN: expect.stringContaining("_DynamoDBTable"),
      SuspendedState: { ScheduledScalingSuspended: false },
    };
    expect(sandbox.scalableTargets()).toMatchObject([
      { region: REGION, target: { ...bounds(1, 30), ScalableTargetARN, ...added } },
    ]);
    expect(sandbox.scalableTargets()[0]?.tags).toEqual({ a: "1" });
  });

  it.each([
    ["DynamoDB table does not exist", { ResourceId: "table/other" }],
    ["DynamoDB index does not exist", target("Read", "missing")],
    ["Unsupported service namespace", { ResourceId: "table/orders/index/by-a" }],
    ["Maximum capacity cannot be less than minimum capacity", bounds(9, 8)],
    ["Minimum capacity cannot be less than 1", bounds(0, 8)],
  ])("refuses with %s", async (fragment, change) => {
    const { client } = await setUp();
    await expectRefusal(client.registerScalableTarget({ ...READS, ...bounds(1, 20), ...change }), INVALID, fragment);
  });

  it("refuses an on-demand table", async () => {
    await expectRefusal(
      autoscale(await Harness.withTable(), READS),
      INVALID,
      "PAY_PER_REQUEST table mode is not scalable",
    );
  });

  it("shows writes late, to policies too", async () => {
    const { client, clock } = await setUp();
    const seen = async () => (await client.describeScalableTargets(DYNAMODB)).ScalableTargets?.length;
    await client.registerScalableTarget({ ...READS, ...bounds(1, 20) });
    expect(await seen()).toBe(0);
    await expectRefusal(
      client.putScalingPolicy(tracking(READS)),
      ABSENT,
      "No scalable target registered for service namespace",
    );
    clock.advance(LAG);
    await client.deregisterScalableTarget(READS);
    expect(await seen()).toBe(1);
    clock.advance(LAG);
    expect(await seen()).toBe(0);
  });

  it("takes its policies with it", async () => {
    const { harness, client, sandbox } = await setUp();
    await autoscale(harness, READS);
    await client.deregisterScalableTarget(READS);
    expect(sandbox.scalingPolicies()).toEqual([]);
    await expectRefusal(client.deregisterScalableTarget(READS), ABSENT, "No scalable target");
    await expectRefusal(client.deleteScalingPolicy({ ...READS, PolicyName: "track" }), ABSENT, "No scaling policy");
  });

  it("takes up to 50 tags through its ARN", async () => {
    const { client, clock } = await setUp();
    const { ScalableTargetARN: ResourceARN } = await client.registerScalableTarget({
      ...READS,
      ...bounds(1, 20),
      Tags: { a: "1" },
    });
    await expectRefusal(client.listTagsForResource({ ResourceARN }), NOT_FOUND, "No scalable target");
    clock.advance(LAG);
    const Tags = Object.fromEntries(Array.from({ length: 50 }, (_, n) => [`k${n}`, "v"]));
    await expectRefusal(client.tagResource({ ResourceARN, Tags }), "TooManyTagsException", "50");
    await client.untagResource({ ResourceARN, TagKeys: ["a"] });
    await client.tagResource({ ResourceARN, Tags });
    expect((await client.listTagsForResource({ ResourceARN })).Tags).toEqual({ a: "1" });
    clock.advance(LAG);
    expect((await client.listTagsForResource({ ResourceARN })).Tags).toEqual(Tags);
  });
});

describe("policies", () => {
  it("upserts by name, one to a metric", async () => {
    const { harness, client, sandbox } = await setUp();
    await autoscale(harness, READS);
    const PolicyARN = sandbox.scalingPolicies()[0]?.policy.PolicyARN;
    expect(PolicyARN).toMatch(/:resource\/dynamodb\/table\/orders:policyName\/track$/);
    expect(await client.putScalingPolicy(tracking(READS, 50))).toMatchObject({ PolicyARN, Alarms: [{}, {}, {}, {}] });
    await expectRefusal(
      client.putScalingPolicy(tracking(READS, 50, "other")),
      INVALID,
      "Only one TargetTrackingScaling policy",
    );
    await client.deleteScalingPolicy({ ...READS, PolicyName: "track" });
    await client.putScalingPolicy(tracking(READS, 50, "other"));
    expect(sandbox.scalingPolicies()).toMatchObject([{ policy: tracking(READS, 50, "other") }]);
  });

  it.each([
    ["between '10.0' and '90.0'", tracking(READS, 9)],
    ["between '10.0' and '90.0'", tracking(READS, 91)],
    ["predefined metric type", { ...tracking(WRITES), ...READS }],
    ["Only TargetTrackingScaling", { ...READS, PolicyName: "step", ...STEP }],
  ])("on a table are refused with %s", async (fragment, policy) => {
    const { harness, client } = await setUp();
    await autoscale(harness, READS);
    await expectRefusal(client.putScalingPolicy(policy), INVALID, fragment);
  });

  it("come in all three types for other services", async () => {
    const { client, clock } = await setUp();
    const id = service("web");
    await client.registerScalableTarget({ ...id, ...bounds(0, 4) });
    clock.advance(LAG);
    const policies = [
      { ...id, PolicyName: "a", ...STEP },
      {
        ...id,
        PolicyName: "b",
        PolicyType: "PredictiveScaling" as const,
        PredictiveScalingPolicyConfiguration: { MetricSpecifications: [{ TargetValue: 40 }] },
      },
      {
        ...id,
        PolicyName: "c",
        PolicyType: "TargetTrackingScaling" as const,
        TargetTrackingScalingPolicyConfiguration: {
          TargetValue: 5,
          CustomizedMetricSpecification: { MetricName: "depth" },
        },
      },
    ];
    for (const policy of policies) await client.putScalingPolicy(policy);
    clock.advance(LAG);
    expect((await client.describeScalingPolicies(id)).ScalingPolicies).toMatchObject(policies);
    expect((await client.describeScalingPolicies({ ...id, PolicyNames: ["b"] })).ScalingPolicies).toHaveLength(1);
  });
});

describe("listing", () => {
  it("pages 50 targets or 10 policies, and filters by whole ids", async () => {
    const { client, clock } = await setUp();
    const ecs = { ServiceNamespace: "ecs" } as const;
    for (let n = 0; n < 51; n++) await client.registerScalableTarget({ ...service(`s${n}`), ...bounds(0, 4) });
    clock.advance(LAG);
    for (let n = 0; n < 11; n++) await client.putScalingPolicy({ ...service("s1"), PolicyName: `p${n}`, ...STEP });
    clock.advance(LAG);
    const sizes = [];
    for await (const page of paginateDescribeScalableTargets({ client }, { ...ecs }))
      sizes.push(page.ScalableTargets?.length);
    for await (const page of paginateDescribeScalingPolicies({ client }, { ...ecs }))
      sizes.push(page.ScalingPolicies?.length);
    expect(sizes).toEqual([50, 1, 10, 1]);
    expect(
      (await client.describeScalableTargets({ ...ecs, ResourceIds: ["service/main/s1"] })).ScalableTargets,
    ).toHaveLength(1);
    await expectRefusal(
      client.describeScalableTargets(READS),
      INVALID,
      "Scalable dimension cannot be provided without a resource ID",
    );
    await expectRefusal(
      client.describeScalableTargets({ ...ecs, NextToken: "x" }),
      "InvalidNextTokenException",
      "NextToken",
    );
  });
});

describe("the autoscaler", () => {
  it("pulls every registered dimension into range, unlogged", async () => {
    const { harness, client, sandbox } = await setUp();
    await client.registerScalableTarget({ ...READS, ...bounds(20, 30) });
    await client.registerScalableTarget({ ...WRITES, ...bounds(1, 4) });
    await client.registerScalableTarget({ ...target("Read", "by-a"), ...bounds(15, 30) });
    expect((await harness.describeAfter(SECOND)).TableStatus).toBe("UPDATING");
    const { GlobalSecondaryIndexes } = await harness.describeAfter(MINUTE);
    expect(capacityIn(harness)).toEqual([20, 4]);
    expect(GlobalSecondaryIndexes).toMatchObject([units(15, 10)]);
    expect(sandbox.calls.map((call) => call.action)).not.toContain("UpdateTable");
  });

  it("undoes manual changes where there is a policy", async () => {
    const { harness, clock } = await setUp();
    await autoscale(harness, READS);
    await harness.update(units(30));
    clock.advance(10 * SECOND);
    await harness.update(units(40));
    clock.advance(79 * SECOND);
    expect(capacityIn(harness)).toEqual([40, 40]);
    expect((await harness.describeAfter(MINUTE)).ProvisionedThroughput?.NumberOfDecreasesToday).toBe(1);
    expect(capacityIn(harness)).toEqual([10, 40]);
  });

  it("scales within the range, when the table is free and has decreases left", async () => {
    const { harness, scale, clock } = await setUp();
    expect(scale(50)).toBe(false);
    await autoscale(harness, READS);
    expect([scale(500), scale(50)]).toEqual([true, false]);
    clock.advance(MINUTE);
    expect(capacityIn(harness)).toEqual([100, 10]);
    const moved = [90, 80, 70, 60, 50].map((to) => {
      clock.advance(MINUTE);
      return scale(to);
    });
    expect(moved).toEqual([true, true, true, true, false]);
  });

  it("leaves targets behind a switch and a delete, and is disarmed until they are put again", async () => {
    const { harness, client, scale, sandbox, clock } = await setUp();
    await autoscale(harness, READS);
    await harness.change(ON_DEMAND);
    expect(scale(50)).toBe(false);
    await harness.delete();
    clock.advance(MINUTE);
    await harness.create(PROVISIONED);
    clock.advance(MINUTE);
    expect([sandbox.scalableTargets().length, sandbox.scalingPolicies().length, scale(50)]).toEqual([1, 1, false]);
    await client.putScalingPolicy(tracking(READS));
    expect(scale(50)).toBe(true);
  });

  it("carries on from a snapshot, and an ignored call leaves no trace", async () => {
    const { harness, client, sandbox, clock } = await setUp();
    await autoscale(harness, WRITES);
    await client.registerScalableTarget({ ...READS, ...bounds(20, 30) });
    const world = sandbox.snapshot();
    sandbox.addFault({ match: {}, effect: "ignore" });
    await client.registerScalableTarget({ ...target("Read", "by-a"), ...bounds(20, 30) });
    expect(sandbox.snapshot()).toEqual(world);
    const restored = new Sandbox({ clock, world });
    clock.advance(MINUTE);
    expect(restored.table(REGION, "orders")?.description).toMatchObject(units(20, 10));
    expect(restored.snapshot()).toMatchObject({ autoScaling: { adjustments: [] } });
    expect(restored.scalingPolicies()).toEqual(sandbox.scalingPolicies());
  });
});
