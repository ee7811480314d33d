// Route 53, load balancers, API Gateway, CloudFront, WAF and the other network services.

import type { JsonObject } from "../../../../model/json.ts";
import type { IrregularTypes } from "../facts.ts";
import { arnOf, either, render, textIn } from "../templates.ts";
import { lacks, NAMED_ONCE } from "./shared.ts";

function withLiveRecordName(declared: JsonObject, state: JsonObject): JsonObject {
  return render("{name|dns}", declared) === render("{name|dns}", state) ? { ...declared, name: state.name } : declared;
}

const RULE = "{web_acl_arn},{rule_name}";
const METHODS = ["default_cache_behavior", "ordered_cache_behavior"].flatMap((behavior) => [
  `${behavior}.allowed_methods`,
  `${behavior}.cached_methods`,
]);

export const NETWORKING: IrregularTypes = {
  aws_route53_health_check: { wholeValues: ["regions"] },
  aws_route53_hosted_zone_dnssec: {
    id: "{hosted_zone_id}",
    isDefault: (state) => state.signing_status === "NOT_SIGNING",
  },
  // One change gives a record another type or set identifier, with no moment at which the name has no record.
  aws_route53_record: {
    id: "{zone_id|last}_{name|dns}_{type}[_{set_identifier}]",
    key: "{zone_id|last} {name|dns} {type}[ {set_identifier}]",
    isRenamable: true,
    wholeValues: ["records"],
    ignoreDifferences: withLiveRecordName,
  },
  // A read fills in the region.
  aws_route53_zone_association: { id: "{zone_id}:{vpc_id}[:{vpc_region}]", key: "{zone_id}/{vpc_id}" },

  aws_elb_attachment: { id: "{elb}-{instance}" },
  aws_lb_listener: { wholeValues: ["default_action"] },
  aws_lb_listener_rule: { wholeValues: ["action", "condition"] },
  aws_lb_target_group_attachment: {
    id: "{target_group_arn},{target_id}[,{port}][,{availability_zone}]",
    key: "{target_group_arn}/{target_id}[/{port}]",
    defaults: { port: 0 },
  },
  aws_load_balancer_backend_server_policy: {
    id: "{load_balancer_name}:{instance_port}",
    isDefault: lacks("policy_names"),
  },
  aws_load_balancer_listener_policy: {
    id: "{load_balancer_name}:{load_balancer_port}",
    isDefault: lacks("policy_names"),
  },
  aws_proxy_protocol_policy: { isDefault: lacks("instance_ports") },

  aws_api_gateway_account: { id: "{@account}", isDefault: lacks("cloudwatch_role_arn") },
  aws_api_gateway_base_path_mapping: {
    id: "{domain_name}/[{base_path}][/{domain_name_id}]",
    key: "{domain_name}[/{base_path}][/{domain_name_id}]",
    isRenamable: true,
  },
  aws_api_gateway_deployment: { wholeValues: ["triggers"] },
  // AWS adds an id of its own to a private one's.
  aws_api_gateway_domain_name: {
    key: (values) =>
      textIn(values, "endpoint_configuration.types") === "PRIVATE" ? undefined : textIn(values, "domain_name"),
    id: "{domain_name}",
  },
  aws_api_gateway_rest_api_policy: { isDefault: lacks("policy") },
  aws_api_gateway_usage_plan_key: { id: "{key_id}" },

  aws_cloudfront_distribution: { wholeValues: [...METHODS, "restrictions.geo_restriction.locations"] },
  aws_cloudfront_origin_request_policy: NAMED_ONCE,
  aws_cloudfront_realtime_log_config: { id: arnOf("cloudfront", "realtime-log-config/{name}", "") },

  aws_networkfirewall_firewall: { id: arnOf("network-firewall", "firewall/{name}") },
  aws_networkfirewall_logging_configuration: {
    id: "{firewall_arn}",
    isDefault: lacks("logging_configuration.log_destination_config"),
  },
  aws_networkfirewall_rule_group: {
    id: arnOf("network-firewall", "{type|lower}-rulegroup/{name}"),
    externalName: "{name}",
  },
  aws_networkmonitor_probe: {
    externalName: "{probe_id}",
    locate: (declared, probe_id) => {
      const id = render("{monitor_name},{probe_id}", { ...declared, probe_id });
      return id === undefined ? undefined : { id, probe_id };
    },
    // The ARN lacks the monitor's name.
    locateFound: () => [],
  },
  aws_vpclattice_target_group_attachment: {
    id: either("{target_group_identifier}/{target.id}/{target.port}", "{target_group_identifier}/{target.id}/0"),
    key: "{target_group_identifier}/{target.id}",
  },
  aws_wafv2_web_acl_rule_group_association: {
    key: RULE,
    externalName: either(
      `${RULE},custom,{rule_group_reference.arn}`,
      `${RULE},managed,{managed_rule_group.vendor_name}:{managed_rule_group.name}[:{managed_rule_group.version}]`,
      RULE,
    ),
  },
};
