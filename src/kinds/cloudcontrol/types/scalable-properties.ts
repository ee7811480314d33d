import type { ScalableDimension } from "@aws-sdk/client-application-auto-scaling";
import type { JsonObject } from "../../../model/json.ts";
import { valueAt } from "../schema/values.ts";

/** Where one type keeps the value of one scalable dimension. */
export interface ScalableProperty {
  readonly typeName: string;
  /**
   * The target's resource id. `{A|B}` is the first of those properties that is set, or a list key from the path. Of an
   * ARN it takes the name, unless it is written `{A:arn}`.
   */
  readonly resourceId: string;
  /** The properties that scaling changes. `List[Key]` is every member of a list. A `Region` key is the target's region. */
  readonly paths: readonly string[];
  /** For what the resource id needs and a state may leave out. */
  readonly defaults?: Readonly<Record<string, string>>;
  /** The read-only property that shows the value of a write-only one. */
  readonly shownAs?: string;
  /** A sibling property by which the resource registers a target of its own. That target is not someone else's. */
  readonly ownScaling?: string;
  /** True for a state that has no capacity to scale. */
  isOnDemand?(state: JsonObject): boolean;
}

function keyspacesTable(unit: "Read" | "Write"): ScalableProperty {
  return {
    typeName: "AWS::Cassandra::Table",
    resourceId: "keyspace/{KeyspaceName}/table/{TableName}",
    paths: [`BillingMode.ProvisionedThroughput.${unit}CapacityUnits`],
    isOnDemand: (state) => valueAt(state, ["BillingMode", "Mode"]) === "ON_DEMAND",
  };
}

function globalTableReads(resourceId: string, holder: string): ScalableProperty {
  const path = `${holder}ReadProvisionedThroughputSettings.ReadCapacityUnits`;
  return {
    typeName: "AWS::DynamoDB::GlobalTable",
    resourceId,
    paths: [path, `Replicas[Region].${path}`],
    ownScaling: "ReadCapacityAutoScalingSettings",
    isOnDemand: (state) => state.BillingMode === "PAY_PER_REQUEST",
  };
}

function replicationGroup(...paths: string[]): ScalableProperty {
  return {
    typeName: "AWS::ElastiCache::ReplicationGroup",
    resourceId: "replication-group/{ReplicationGroupId}",
    paths: [...paths, "NumCacheClusters", "NodeGroupConfiguration"],
  };
}

const PROVISIONED_CONCURRENCY = ["ProvisionedConcurrencyConfig.ProvisionedConcurrentExecutions"];

/** Every dimension of Application Auto Scaling. `AWS::DynamoDB::Table` has overrides of its own, which cover all four. */
export const SCALABLE_PROPERTIES: Readonly<Record<ScalableDimension, readonly ScalableProperty[]>> = {
  "appstream:fleet:DesiredCapacity": [
    {
      typeName: "AWS::AppStream::Fleet",
      resourceId: "fleet/{Name}",
      paths: ["ComputeCapacity.DesiredInstances", "ComputeCapacity.DesiredSessions"],
    },
  ],
  "cassandra:table:ReadCapacityUnits": [keyspacesTable("Read")],
  "cassandra:table:WriteCapacityUnits": [keyspacesTable("Write")],
  "dynamodb:table:ReadCapacityUnits": [globalTableReads("table/{TableName}", "")],
  "dynamodb:index:ReadCapacityUnits": [
    globalTableReads("table/{TableName}/index/{IndexName}", "GlobalSecondaryIndexes[IndexName]."),
  ],
  "ec2:spot-fleet-request:TargetCapacity": [
    {
      typeName: "AWS::EC2::SpotFleet",
      resourceId: "spot-fleet-request/{Id}",
      paths: ["SpotFleetRequestConfigData.TargetCapacity"],
    },
  ],
  "ecs:service:DesiredCount": [
    {
      typeName: "AWS::ECS::Service",
      resourceId: "service/{Cluster}/{ServiceName|Name|ServiceArn}",
      paths: ["DesiredCount"],
      defaults: { Cluster: "default" },
    },
  ],
  "elasticache:cache-cluster:Nodes": [
    {
      typeName: "AWS::ElastiCache::CacheCluster",
      resourceId: "cache-cluster/{ClusterName}",
      // The second has an entry for each node.
      paths: ["NumCacheNodes", "PreferredAvailabilityZones"],
    },
  ],
  "elasticache:replication-group:NodeGroups": [replicationGroup("NumNodeGroups")],
  "elasticache:replication-group:Replicas": [replicationGroup("ReplicasPerNodeGroup")],
  "elasticmapreduce:instancegroup:InstanceCount": [
    {
      typeName: "AWS::EMR::InstanceGroupConfig",
      resourceId: "instancegroup/{JobFlowId}/{InstanceGroupId|Id}",
      paths: ["InstanceCount"],
    },
  ],
  "kafka:broker-storage:VolumeSize": [
    {
      typeName: "AWS::MSK::Cluster",
      resourceId: "{Arn:arn}",
      paths: ["BrokerNodeGroupInfo.StorageInfo.EBSStorageInfo.VolumeSize"],
    },
  ],
  "lambda:function:ProvisionedConcurrency": [
    { typeName: "AWS::Lambda::Alias", resourceId: "function:{FunctionName}:{Name}", paths: PROVISIONED_CONCURRENCY },
    {
      typeName: "AWS::Lambda::Version",
      resourceId: "function:{FunctionName}:{Version}",
      paths: PROVISIONED_CONCURRENCY,
    },
  ],
  "sagemaker:inference-component:DesiredCopyCount": [
    {
      typeName: "AWS::SageMaker::InferenceComponent",
      resourceId: "inference-component/{InferenceComponentName|InferenceComponentArn}",
      paths: ["RuntimeConfig.CopyCount"],
      shownAs: "RuntimeConfig.DesiredCopyCount",
    },
  ],
  "workspaces:workspacespool:DesiredUserSessions": [
    {
      typeName: "AWS::WorkSpaces::WorkspacesPool",
      resourceId: "workspacespool/{PoolId}",
      paths: ["Capacity.DesiredUserSessions"],
    },
  ],

  // A global table's write capacity can be declared only as scaling settings.
  "dynamodb:table:WriteCapacityUnits": [],
  "dynamodb:index:WriteCapacityUnits": [],
  // Scaling adds DB instances, which are resources of their own. No property of the cluster counts them.
  "neptune:cluster:ReadReplicaCount": [],
  "rds:cluster:ReadReplicaCount": [],
  // An endpoint has no such property, and scaling does not change the initial values in its configuration.
  "sagemaker:variant:DesiredInstanceCount": [],
  "sagemaker:variant:DesiredProvisionedConcurrency": [],
  // These have no resource type.
  "comprehend:document-classifier-endpoint:DesiredInferenceUnits": [],
  "comprehend:entity-recognizer-endpoint:DesiredInferenceUnits": [],
  "custom-resource:ResourceType:Property": [],
};
