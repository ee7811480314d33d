import { anything, boolean, dictionary, type Infer, integer, list, number, oneOf, struct, text } from "../shape.ts";

const DIMENSIONS = [
  "appstream:fleet:DesiredCapacity",
  "cassandra:table:ReadCapacityUnits",
  "cassandra:table:WriteCapacityUnits",
  "comprehend:document-classifier-endpoint:DesiredInferenceUnits",
  "comprehend:entity-recognizer-endpoint:DesiredInferenceUnits",
  "custom-resource:ResourceType:Property",
  "dynamodb:index:ReadCapacityUnits",
  "dynamodb:index:WriteCapacityUnits",
  "dynamodb:table:ReadCapacityUnits",
  "dynamodb:table:WriteCapacityUnits",
  "ec2:spot-fleet-request:TargetCapacity",
  "ecs:service:DesiredCount",
  "elasticache:cache-cluster:Nodes",
  "elasticache:replication-group:NodeGroups",
  "elasticache:replication-group:Replicas",
  "elasticmapreduce:instancegroup:InstanceCount",
  "kafka:broker-storage:VolumeSize",
  "lambda:function:ProvisionedConcurrency",
  "neptune:cluster:ReadReplicaCount",
  "rds:cluster:ReadReplicaCount",
  "sagemaker:inference-component:DesiredCopyCount",
  "sagemaker:variant:DesiredInstanceCount",
  "sagemaker:variant:DesiredProvisionedConcurrency",
  "workspaces:workspacespool:DesiredUserSessions",
];

export function namespaceOf(dimension: string): string {
  return dimension.slice(0, dimension.indexOf(":"));
}

export const NAMESPACES = [...new Set(DIMENSIONS.map(namespaceOf))];

const ServiceNamespace = oneOf(...NAMESPACES);
const ScalableDimension = oneOf(...DIMENSIONS);
const ResourceId = text({ min: 1, max: 1600 });
const PolicyName = text({ min: 1, max: 256, pattern: "[ -~]+" });
const ResourceARN = text({
  min: 1,
  max: 1011,
  pattern: "arn:.+:application-autoscaling:.+:[0-9]+:scalable-target/[a-zA-Z0-9-]+",
});
const tagKey = text({ min: 1, max: 128 });
const paging = { MaxResults: integer({ min: 1 }), NextToken: text() };

export const tags = dictionary(tagKey, text({ max: 256 }));
export const targetMembers = { ServiceNamespace, ResourceId, ScalableDimension };
export const policyType = oneOf("StepScaling", "TargetTrackingScaling", "PredictiveScaling");
export const suspendedState = struct(
  {},
  { DynamicScalingInSuspended: boolean, DynamicScalingOutSuspended: boolean, ScheduledScalingSuspended: boolean },
);

const predefinedMetric = struct(
  { PredefinedMetricType: text({ min: 1 }) },
  { ResourceLabel: text({ min: 1, max: 1023 }) },
);

export const policyConfigurations = {
  TargetTrackingScalingPolicyConfiguration: struct(
    { TargetValue: number },
    {
      PredefinedMetricSpecification: predefinedMetric,
      CustomizedMetricSpecification: anything,
      ScaleOutCooldown: integer(),
      ScaleInCooldown: integer(),
      DisableScaleIn: boolean,
    },
  ),
  StepScalingPolicyConfiguration: struct(
    {},
    {
      AdjustmentType: oneOf("ChangeInCapacity", "PercentChangeInCapacity", "ExactCapacity"),
      StepAdjustments: list(
        struct(
          { ScalingAdjustment: integer() },
          { MetricIntervalLowerBound: number, MetricIntervalUpperBound: number },
        ),
      ),
      MinAdjustmentMagnitude: integer(),
      Cooldown: integer(),
      MetricAggregationType: oneOf("Average", "Minimum", "Maximum"),
    },
  ),
  PredictiveScalingPolicyConfiguration: struct(
    { MetricSpecifications: list(anything) },
    {
      Mode: oneOf("ForecastOnly", "ForecastAndScale"),
      SchedulingBufferTime: integer({ min: 0, max: 3600 }),
      MaxCapacityBreachBehavior: oneOf("HonorMaxCapacity", "IncreaseMaxCapacity"),
      MaxCapacityBuffer: integer({ min: 0, max: 100 }),
    },
  ),
};

export const targetRequest = struct(targetMembers);
export const registerRequest = struct(targetMembers, {
  MinCapacity: integer(),
  MaxCapacity: integer(),
  RoleARN: text({ min: 1, max: 1600 }),
  SuspendedState: suspendedState,
  Tags: tags,
});
export const describeTargetsRequest = struct(
  { ServiceNamespace },
  { ResourceIds: list(ResourceId, { max: 50 }), ScalableDimension, ...paging },
);
export const policyRequest = struct({ ...targetMembers, PolicyName });
export const putPolicyRequest = struct(
  { ...targetMembers, PolicyName },
  { PolicyType: policyType, ...policyConfigurations },
);
export const describePoliciesRequest = struct(
  { ServiceNamespace },
  { PolicyNames: list(ResourceId, { max: 50 }), ResourceId, ScalableDimension, ...paging },
);
export const listTagsRequest = struct({ ResourceARN });
export const tagRequest = struct({ ResourceARN, Tags: tags });
export const untagRequest = struct({ ResourceARN, TagKeys: list(tagKey, { max: 200 }) });

/** S1: the three members that identify a target. */
export type TargetId = Infer<typeof targetRequest>;
export type RegisterRequest = Infer<typeof registerRequest>;
export type PutPolicyRequest = Infer<typeof putPolicyRequest>;
