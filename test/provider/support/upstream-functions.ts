// The Go functions in upstream's configuration for which evenkeel needs no rule of its own, and why. Model-written.

import { typesIn, type UpstreamFunction } from "../../../src/kinds/provider/types/facts.ts";

const REASONS: Record<UpstreamFunction, Record<string, string>> = {
  externalName: {
    "It only gives a stand-in id for the read before a create, and evenkeel makes no such read.": `cognito_user_pool_client
      opensearchserverless_collection opensearchserverless_collection_group opensearchserverless_vpc_endpoint
      vpc_security_group_egress_rule vpc_security_group_ingress_rule`,
  },
  diff: {
    "It hides a difference in an undeclared field, which evenkeel gives its live value.": `ami_copy backup_selection
      dms_endpoint elasticache_replication_group glue_catalog_table instance lambda_function lb_listener lb_listener_rule
      lb_target_group mq_broker opensearch_domain s3_bucket_lifecycle_configuration spot_instance_request`,
    "It pairs declared blocks with live ones that have more fields, as evenkeel does for all types.": `networkfirewall_firewall
      route53_resolver_endpoint secretsmanager_secret`,
    "The native kind serves it.": "dynamodb_table",
  },
  injector: {
    "It sets what the provider's own plan gives by default.":
      "ami_copy s3_bucket s3_object secretsmanager_secret security_group_rule",
    "It passes the region, as evenkeel does for all types.": "cloudformation_stack_set_instance",
    "It lays out JSON text, which evenkeel compares by its meaning.": `opensearchserverless_access_policy
      opensearchserverless_lifecycle_policy opensearchserverless_security_policy`,
  },
  connection: {},
};

export const needingNothing = (kind: UpstreamFunction) => Object.values(REASONS[kind]).flatMap(typesIn);
