// Gives the ids that a resource may have, from the ARN by which a search for tags has found it.

import type { JsonObject } from "../../../model/json.ts";
import { type CreateFacts, typesIn } from "./facts.ts";
import { lastSegmentOf } from "./templates.ts";

/** Model-written. For the others, the probe shows whether AWS gave the provider an ARN. */
const ID_IS_ARN = new Set(
  typesIn(`acmpca_certificate_authority cloudformation_stack ecs_service globalaccelerator_accelerator
    kinesis_firehose_delivery_stream kinesis_stream_consumer kinesis_video_stream lb lb_listener lb_listener_rule
    lb_target_group lb_trust_store mskconnect_connector opensearch_domain s3vectors_index s3vectors_vector_bucket`),
);

/** Model-written. */
const ID_ENDS_ARN = new Set(
  typesIn(`amplify_app api_gateway_api_key api_gateway_client_certificate api_gateway_rest_api api_gateway_usage_plan
    api_gateway_vpc_link apigatewayv2_api apigatewayv2_vpc_link appconfig_application appsync_graphql_api
    bedrockagent_agent connect_instance dx_connection dx_gateway dx_lag emrserverless_application kendra_index
    pinpoint_app sagemaker_domain servicecatalog_portfolio servicecatalog_product ssm_association transfer_connector
    transfer_workflow vpclattice_service vpclattice_service_network vpclattice_target_group
    cloudfront_distribution cognito_identity_pool cognito_user_pool directory_service_directory dlm_lifecycle_policy
    dsql_cluster efs_access_point efs_file_system fsx_lustre_file_system fsx_ontap_file_system fsx_windows_file_system
    grafana_workspace guardduty_detector kms_external_key kms_key kms_replica_external_key kms_replica_key
    organizations_account organizations_organizational_unit organizations_policy prometheus_workspace
    route53_health_check route53_resolver_endpoint route53_resolver_rule route53_zone service_discovery_http_namespace
    service_discovery_private_dns_namespace service_discovery_public_dns_namespace service_discovery_service
    ssm_maintenance_window ssm_patch_baseline transfer_server wafv2_ip_set wafv2_regex_pattern_set wafv2_rule_group
    wafv2_web_acl`),
);

export const TYPES_WITH_KNOWN_ARNS: readonly string[] = [...ID_IS_ARN, ...ID_ENDS_ARN];

function idsIn(typeName: string, { id = "", fullId = id }: CreateFacts, arn: string): string[] {
  if (!arn.startsWith("arn:") || ID_IS_ARN.has(typeName) || /^<\w*arn>$/i.test(fullId)) return [arn];
  if (ID_ENDS_ARN.has(typeName)) return [lastSegmentOf(arn)];
  const resource = arn.split(":").slice(5).join(":");
  // As in `instance/PARENT/queue/CHILD`, or `function:NAME`.
  const [, parent, , child] = resource.replace(/^\//, "").split("/");
  const pairs = child === undefined ? [] : [`${parent}:${child}`, `${child}/${parent}`, `${child}:${parent}`];
  return [...new Set([lastSegmentOf(resource), resource.replace(/.*[:/]/, ""), arn, ...pairs])];
}

export function locatorsIn(typeName: string, create: CreateFacts, attribute: string, arn: string): JsonObject[] {
  return idsIn(typeName, create, arn).map((id) => ({ [attribute]: id }));
}
