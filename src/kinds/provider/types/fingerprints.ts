// The attributes that AWS sets once, when a resource that is found by its name is created. Model-written.

import { typesIn } from "./facts.ts";

const TYPES_BY_ATTRIBUTE: Readonly<Record<string, string>> = {
  access_entry_arn: "eks_access_entry",
  application_id: "codedeploy_app",
  // These end with a random part.
  arn: `autoscaling_group cloudwatch_event_connection db_proxy eks_addon eks_fargate_profile
    eks_node_group secretsmanager_secret`,
  cluster_resource_id: "docdb_cluster neptune_cluster rds_cluster",
  create_time: "elasticache_serverless_cache location_geofence_collection location_place_index location_tracker",
  create_timestamp: "kinesis_analytics_application kinesisanalyticsv2_application",
  created_at: `eks_cluster lightsail_bucket lightsail_certificate lightsail_container_service lightsail_disk
    lightsail_instance lightsail_lb mwaa_environment`,
  created_date: "appmesh_mesh",
  created_time: "appstream_fleet appstream_image_builder appstream_stack codeartifact_domain",
  creation_date: "cloudwatch_metric_stream scheduler_schedule_group sfn_activity sfn_state_machine",
  creation_time: "backup_framework backup_report_plan s3vectors_index s3vectors_vector_bucket",
  dbi_resource_id: "docdb_cluster_instance neptune_cluster_instance rds_cluster_instance",
  global_cluster_resource_id: "docdb_global_cluster neptune_global_cluster rds_global_cluster",
  key_pair_id: "key_pair",
  namespace_id: "redshiftserverless_namespace",
  placement_group_id: "placement_group",
  policy_id: "iam_policy",
  repository_id: "codecommit_repository",
  resource_id: "db_instance",
  sub: "cognito_user",
  unique_id: "iam_group iam_instance_profile iam_role iam_user",
  workgroup_id: "redshiftserverless_workgroup",
};

export const FINGERPRINTS: ReadonlyMap<string, string> = new Map(
  Object.entries(TYPES_BY_ATTRIBUTE).flatMap(([attribute, types]) => typesIn(types).map((type) => [type, attribute])),
);
