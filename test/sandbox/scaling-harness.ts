import { ApplicationAutoScaling, type ScalableDimension } from "@aws-sdk/client-application-auto-scaling";
import { SECOND } from "../../src/model/clock.ts";
import { clientConfig, type Harness, REGION } from "./harness.ts";

export const LAG = 3 * SECOND;

export function target(unit: "Read" | "Write", index?: string) {
  return {
    ServiceNamespace: "dynamodb" as const,
    ResourceId: index ? `table/orders/index/${index}` : "table/orders",
    ScalableDimension: `dynamodb:${index ? "index" : "table"}:${unit}CapacityUnits` as ScalableDimension,
  };
}

export const READS = target("Read");
export const WRITES = target("Write");
export const bounds = (MinCapacity: number, MaxCapacity: number) => ({ MinCapacity, MaxCapacity });

export function tracking(id: typeof READS, TargetValue = 70, PolicyName = "track") {
  const PredefinedMetricType = id.ScalableDimension.includes("Read")
    ? ("DynamoDBReadCapacityUtilization" as const)
    : ("DynamoDBWriteCapacityUtilization" as const);
  return {
    ...id,
    PolicyName,
    PolicyType: "TargetTrackingScaling" as const,
    TargetTrackingScalingPolicyConfiguration: { TargetValue, PredefinedMetricSpecification: { PredefinedMetricType } },
  };
}

export const scalingClient = (harness: Harness, region = REGION) =>
  new ApplicationAutoScaling(clientConfig(harness.sandbox, region));

/** A tagged target of 5 to 100 units with a policy, both visible. */
export async function autoscale(harness: Harness, id: typeof READS): Promise<void> {
  const client = scalingClient(harness);
  const { ScalableTargetARN: ResourceARN } = await client.registerScalableTarget({ ...id, ...bounds(5, 100) });
  harness.clock.advance(LAG);
  await client.tagResource({ ResourceARN, Tags: { team: "a" } });
  await client.putScalingPolicy(tracking(id));
  harness.clock.advance(LAG);
}

export function capacityIn(harness: Harness, region = REGION) {
  const throughput = harness.sandbox.table(region, "orders")?.description.ProvisionedThroughput;
  return [throughput?.ReadCapacityUnits, throughput?.WriteCapacityUnits];
}
