// A lease table whose reads and writes both scale, all through Cloud Control.
import { ScalableTarget, ScalingPolicy } from "evenkeel/aws/applicationautoscaling";
import { Table } from "evenkeel/aws/dynamodb";

const virginia = { region: "us-east-1" };

const leases = new Table(
  "leases",
  {
    TableName: "leases",
    AttributeDefinitions: [{ AttributeName: "shard", AttributeType: "S" }],
    KeySchema: [{ AttributeName: "shard", KeyType: "HASH" }],
    ProvisionedThroughput: { ReadCapacityUnits: 1, WriteCapacityUnits: 1 },
  },
  virginia,
);

for (const unit of ["Read", "Write"] as const) {
  const name = `leases-${unit.toLowerCase()}`;
  const metric = `DynamoDB${unit}CapacityUtilization` as const;
  const scaled = { ServiceNamespace: "dynamodb", ScalableDimension: `dynamodb:table:${unit}CapacityUnits` };

  const range = { MinCapacity: 1, MaxCapacity: 50 };
  const target = new ScalableTarget(
    `${name}-target`,
    { ...scaled, ...range, ResourceId: `table/${leases.id}` },
    virginia,
  );

  new ScalingPolicy(
    `${name}-policy`,
    {
      ...scaled,
      ResourceId: target.ResourceId,
      PolicyName: `${metric}:${target.ResourceId}`,
      PolicyType: "TargetTrackingScaling",
      TargetTrackingScalingPolicyConfiguration: {
        PredefinedMetricSpecification: { PredefinedMetricType: metric },
        TargetValue: 85,
        ScaleInCooldown: 300,
        ScaleOutCooldown: 30,
      },
    },
    virginia,
  );
}
