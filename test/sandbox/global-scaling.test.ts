import { describe, expect, it } from "vitest";
import { MINUTE } from "../../src/model/clock.ts";
import { foreignIndex } from "../support/manifests.ts";
import { expectRefusal, Harness, INVALID, PROVISIONED, REGION, units } from "./harness.ts";
import { autoscale, bounds, capacityIn, LAG, READS, scalingClient, target, WRITES } from "./scaling-harness.ts";

const OTHER = "ap-south-1";
const DEFAULT_POLICY = "DynamoDBWriteCapacityUtilization:table/orders/index/by-a";

async function scaled(replicated = true) {
  const harness = await Harness.withTable(PROVISIONED);
  await autoscale(harness, WRITES);
  if (replicated) await harness.change({ ReplicaUpdates: [{ Create: { RegionName: OTHER } }] });
  return harness;
}

describe("a provisioned global table", () => {
  it("gets write scaling for a new index in every region, while the index is being built", async () => {
    const harness = await scaled();
    await harness.update(foreignIndex("a", units(1)));
    harness.clock.advance(LAG);
    const { ResourceId, ServiceNamespace } = target("Write", "by-a");
    for (const client of [REGION, OTHER].map((region) => scalingClient(harness, region))) {
      const { ScalableTargets } = await client.describeScalableTargets({ ServiceNamespace, ResourceIds: [ResourceId] });
      expect(ScalableTargets).toMatchObject([{ ...target("Write", "by-a"), ...bounds(1, 10) }]);
      expect((await client.describeScalingPolicies({ ServiceNamespace, ResourceId })).ScalingPolicies).toMatchObject([
        { PolicyName: DEFAULT_POLICY, TargetTrackingScalingPolicyConfiguration: { TargetValue: 70 } },
      ]);
    }
  });

  it("takes no new index while another's writes do not scale", async () => {
    const harness = await scaled();
    await harness.change(foreignIndex("a", units(1)));
    await scalingClient(harness).deregisterScalableTarget(target("Write", "by-a"));
    await expectRefusal(harness.update(foreignIndex("b", units(1))), INVALID, "GSI write capacity should either be");
    expect(harness.sandbox.table(OTHER, "orders")?.description.GlobalSecondaryIndexes).toHaveLength(1);
  });

  it("shows a replica's read capacity as an override once another region has scaled", async () => {
    const harness = await scaled();
    await scalingClient(harness).registerScalableTarget({ ...READS, ...bounds(20, 30) });
    harness.clock.advance(5 * MINUTE);
    expect(await harness.describe()).toMatchObject({
      ProvisionedThroughput: { ReadCapacityUnits: 20 },
      Replicas: [{ RegionName: OTHER, ProvisionedThroughputOverride: { ReadCapacityUnits: 10 } }],
    });
  });
});

describe("a table in one region", () => {
  it("gets no scaling for a new index", async () => {
    const harness = await scaled(false);
    await harness.change(foreignIndex("a", units(1)));
    expect(harness.sandbox.scalableTargets()).toHaveLength(1);
  });

  it("keeps a manual capacity that is below its target's minimum", async () => {
    const harness = await scaled(false);
    await harness.change(units(10, 2));
    harness.clock.advance(15 * MINUTE);
    expect(capacityIn(harness)).toEqual([10, 2]);
  });
});
