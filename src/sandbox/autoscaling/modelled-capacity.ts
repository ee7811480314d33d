// The capacity of resources that are modelled from a Cloud Control schema.
import type { Model } from "../cloudcontrol/state.ts";
import { cloudControlOf } from "../cloudcontrol/store.ts";
import type { RegionView } from "../region-view.ts";
import { isRecord } from "../shape.ts";
import type { TargetId } from "./requests.ts";

/** One number that a target can move. */
interface Capacity {
  resourceId: string;
  /** Where its target is registered, if that is not where the resource is. */
  region?: unknown;
  /** The object that holds the number, and its names there. The first is the one that counts. */
  holder: unknown;
  names: string[];
}

const inside = (value: unknown, ...names: string[]): unknown =>
  names.reduce((outer, name) => (isRecord(outer) ? outer[name] : undefined), value);
const membersOf = (list: unknown): Model[] => (Array.isArray(list) ? list.filter(isRecord) : []);
const lastPart = (nameOrArn: unknown): string => String(nameOrArn).replace(/.*[/:]/, "");
const one = (resourceId: string, holder: unknown, ...names: string[]): Capacity[] => [{ resourceId, holder, names }];

const keyspaces =
  (name: string) =>
  (model: Model): Capacity[] =>
    one(
      `keyspace/${model.KeyspaceName}/table/${model.TableName}`,
      inside(model, "BillingMode", "ProvisionedThroughput"),
      name,
    );
const replicationGroup =
  (name: string) =>
  (model: Model): Capacity[] =>
    one(`replication-group/${model.ReplicationGroupId}`, model, name);
const concurrency =
  (qualifier: string) =>
  (model: Model): Capacity[] =>
    one(
      `function:${lastPart(model.FunctionName)}:${model[qualifier]}`,
      model.ProvisionedConcurrencyConfig,
      "ProvisionedConcurrentExecutions",
    );
const replicaReads = (resourceId: string, { Region: region }: Model, owner: Model): Capacity => ({
  resourceId,
  region,
  holder: owner.ReadProvisionedThroughputSettings,
  names: ["ReadCapacityUnits"],
});

/** By dimension, then by type. */
const CAPACITIES: Record<string, Record<string, (model: Model) => Capacity[]>> = {
  "appstream:fleet:DesiredCapacity": {
    "AWS::AppStream::Fleet": (model) => one(`fleet/${model.Name}`, model.ComputeCapacity, "DesiredInstances"),
  },
  "cassandra:table:ReadCapacityUnits": { "AWS::Cassandra::Table": keyspaces("ReadCapacityUnits") },
  "cassandra:table:WriteCapacityUnits": { "AWS::Cassandra::Table": keyspaces("WriteCapacityUnits") },
  "dynamodb:table:ReadCapacityUnits": {
    "AWS::DynamoDB::GlobalTable": (model) =>
      membersOf(model.Replicas).map((replica) => replicaReads(`table/${model.TableName}`, replica, replica)),
  },
  "dynamodb:index:ReadCapacityUnits": {
    "AWS::DynamoDB::GlobalTable": (model) =>
      membersOf(model.Replicas).flatMap((replica) =>
        membersOf(replica.GlobalSecondaryIndexes).map((index) =>
          replicaReads(`table/${model.TableName}/index/${index.IndexName}`, replica, index),
        ),
      ),
  },
  "ec2:spot-fleet-request:TargetCapacity": {
    "AWS::EC2::SpotFleet": (model) =>
      one(`spot-fleet-request/${model.Id}`, model.SpotFleetRequestConfigData, "TargetCapacity"),
  },
  "ecs:service:DesiredCount": {
    "AWS::ECS::Service": (model) =>
      one(`service/${lastPart(model.Cluster)}/${model.ServiceName}`, model, "DesiredCount"),
  },
  "elasticache:cache-cluster:Nodes": {
    "AWS::ElastiCache::CacheCluster": (model) => one(`cache-cluster/${model.ClusterName}`, model, "NumCacheNodes"),
  },
  "elasticache:replication-group:NodeGroups": {
    "AWS::ElastiCache::ReplicationGroup": replicationGroup("NumNodeGroups"),
  },
  "elasticache:replication-group:Replicas": {
    "AWS::ElastiCache::ReplicationGroup": replicationGroup("ReplicasPerNodeGroup"),
  },
  "elasticmapreduce:instancegroup:InstanceCount": {
    "AWS::EMR::InstanceGroupConfig": (model) =>
      one(`instancegroup/${model.JobFlowId}/${model.InstanceGroupId ?? model.Id}`, model, "InstanceCount"),
  },
  "kafka:broker-storage:VolumeSize": {
    "AWS::MSK::Cluster": (model) =>
      one(String(model.Arn), inside(model, "BrokerNodeGroupInfo", "StorageInfo", "EBSStorageInfo"), "VolumeSize"),
  },
  "lambda:function:ProvisionedConcurrency": {
    "AWS::Lambda::Alias": concurrency("Name"),
    "AWS::Lambda::Version": concurrency("Version"),
  },
  "sagemaker:inference-component:DesiredCopyCount": {
    "AWS::SageMaker::InferenceComponent": (model) =>
      one(`inference-component/${model.InferenceComponentName}`, model.RuntimeConfig, "DesiredCopyCount", "CopyCount"),
  },
  "workspaces:workspacespool:DesiredUserSessions": {
    "AWS::WorkSpaces::WorkspacesPool": (model) =>
      one(`workspacespool/${model.PoolId}`, model.Capacity, "DesiredUserSessions"),
  },
};

export interface ModelledCapacity {
  readonly units: number;
  resize(units: number): void;
}

/** Undefined if no modelled resource has a number for this target. */
export function findModelledCapacity(view: RegionView, id: TargetId): ModelledCapacity | undefined {
  for (const { account, region: home, typeName, properties } of cloudControlOf(view.world).resources) {
    const capacities = account === view.account ? CAPACITIES[id.ScalableDimension]?.[typeName]?.(properties) : [];
    for (const { resourceId, region = home, holder, names } of capacities ?? []) {
      if (resourceId !== id.ResourceId || region !== view.region || !isRecord(holder)) continue;
      const resize = (units: number): void => {
        for (const name of names) holder[name] = units;
      };
      return { units: Number(holder[names[0] ?? ""] ?? 0), resize };
    }
  }
  return undefined;
}
