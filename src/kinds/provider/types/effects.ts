// What a type's create and delete do to what is there. The lists are model-written.

import { typesIn } from "./facts.ts";

const UPSERT = /:(Put|Set|Update|Modify|Replace|CreateOrUpdate|CreateTags$|TagResource$|CopyObject$)/;

/** Their first write has another name, or the probe did not reach it. */
const OVERWRITING = new Set(
  typesIn(`account_region appautoscaling_target bedrockagentcore_token_vault_cmk cloudfront_monitoring_subscription
    codebuild_source_credential cognito_identity_pool_roles_attachment default_network_acl default_route_table
    default_security_group default_subnet default_vpc default_vpc_dhcp_options dsql_cluster_peering
    ebs_encryption_by_default ec2_availability_zone_group ec2_instance_state ec2_serial_console_access ec2_tag
    ecr_replication_configuration eks_access_policy_association iam_account_alias lambda_runtime_management_config
    load_balancer_backend_server_policy load_balancer_listener_policy main_route_table_association rds_instance_state
    route53_record s3_bucket_abac s3_bucket_lifecycle_configuration s3_bucket_object s3_object
    s3control_access_point_policy sagemaker_servicecatalog_portfolio_status secretsmanager_secret_rotation sfn_activity
    sns_platform_application sns_topic sns_topic_subscription ssm_default_patch_baseline
    ssoadmin_permissions_boundary_attachment vpc_dhcp_options_association vpc_peering_connection_options
    wafv2_web_acl_association`),
);

/** Their first write has such a name, but only adds. */
const ADDING = new Set(
  typesIn(`ami_launch_permission cloudwatch_query_definition ec2_managed_prefix_list_entry
    network_interface_sg_attachment snapshot_create_volume_permission vpc_endpoint_route_table_association
    vpc_endpoint_security_group_association vpc_endpoint_service_allowed_principal vpc_endpoint_subnet_association`),
);

/** Each holds nothing but what its manifest says, and nothing else refers to it by an id that would change. */
const REPRODUCIBLE = new Set(
  typesIn(`ami_launch_permission api_gateway_base_path_mapping api_gateway_gateway_response
    api_gateway_integration_response api_gateway_method_response api_gateway_method_settings api_gateway_usage_plan_key
    apigatewayv2_api_mapping appautoscaling_policy appautoscaling_scheduled_action appstream_fleet_stack_association
    appstream_user_stack_association autoscaling_attachment autoscaling_group_tag autoscaling_notification
    autoscaling_schedule backup_vault_notifications cloudwatch_composite_alarm cloudwatch_dashboard
    cloudwatch_event_permission cloudwatch_event_target cloudwatch_log_metric_filter cloudwatch_metric_alarm
    cloudwatch_query_definition codecommit_approval_rule_template_association cognito_user_in_group
    connect_bot_association connect_lambda_function_association db_instance_role_association db_proxy_target
    dynamodb_resource_policy dynamodb_tag ec2_managed_prefix_list_entry ec2_tag ec2_transit_gateway_prefix_list_reference
    ec2_transit_gateway_route ec2_transit_gateway_route_table_association ec2_transit_gateway_route_table_propagation
    ecr_lifecycle_policy ecr_repository_policy ecrpublic_repository_policy efs_file_system_policy eip_association
    eks_access_policy_association eks_pod_identity_association elb_attachment iam_group_membership
    iam_group_policy_attachment iam_role_policy iam_role_policy_attachment iam_user_group_membership
    iam_user_policy_attachment identitystore_group_membership iot_policy_attachment iot_thing_group_membership
    iot_thing_principal_attachment kms_alias lambda_function_event_invoke_config lambda_layer_version_permission
    lambda_permission lambda_provisioned_concurrency_config lb_listener_certificate lb_listener_rule
    lb_target_group_attachment licensemanager_association lightsail_lb_attachment main_route_table_association
    network_acl_rule network_interface_sg_attachment rds_cluster_role_association route route53_record
    route53_resolver_rule_association route53_vpc_association_authorization route53_zone_association
    route_table_association s3_bucket_accelerate_configuration s3_bucket_acl s3_bucket_cors_configuration
    s3_bucket_metric s3_bucket_ownership_controls s3_bucket_policy s3_bucket_public_access_block
    s3_bucket_request_payment_configuration s3_bucket_server_side_encryption_configuration
    s3_bucket_website_configuration s3control_access_point_policy secretsmanager_secret_policy security_group_rule
    servicecatalog_budget_resource_association servicecatalog_principal_portfolio_association
    servicecatalog_product_portfolio_association servicecatalog_tag_option_resource_association
    snapshot_create_volume_permission sns_topic_policy sqs_queue_policy sqs_queue_redrive_allow_policy
    ssm_patch_group ssoadmin_customer_managed_policy_attachment ssoadmin_managed_policy_attachment
    ssoadmin_permission_set_inline_policy transfer_tag vpc_dhcp_options_association
    vpc_endpoint_route_table_association vpc_endpoint_security_group_association vpc_endpoint_service_allowed_principal
    vpc_security_group_egress_rule vpc_security_group_ingress_rule vpclattice_target_group_attachment
    vpn_connection_route vpn_gateway_route_propagation wafv2_web_acl_association`),
);

export const TYPES_WITH_LISTED_EFFECTS: readonly string[] = [...OVERWRITING, ...ADDING, ...REPRODUCIBLE];

export function overwrites(typeName: string, createAction = ""): boolean {
  return OVERWRITING.has(typeName) || (UPSERT.test(createAction) && !ADDING.has(typeName));
}

export const losesNothing = (typeName: string): boolean => REPRODUCIBLE.has(typeName);
