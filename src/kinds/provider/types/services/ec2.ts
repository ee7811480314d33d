// The rest of EC2, and Auto Scaling.

import type { IrregularRules, IrregularTypes } from "../facts.ts";
import { SINGLETON } from "../naming.ts";
import { either, withChecksum } from "../templates.ts";
import { routeTableAssociation } from "./lookups.ts";
import { isAt, lacks } from "./shared.ts";

const DESTINATION = ["{destination_cidr_block}", "{destination_ipv6_cidr_block|lower}", "{destination_prefix_list_id}"];

function endpointAssociation(child: string): IrregularRules {
  const name = `{vpc_endpoint_id}/{${child}}`;
  return { id: withChecksum("a-{vpc_endpoint_id}", `{${child}}`), key: name, externalName: name };
}

export const EC2: IrregularTypes = {
  aws_ami_launch_permission: {
    id: either(
      "{image_id}-{account_id}",
      "{image_id}-group-{group}",
      "{image_id}-org-{organization_arn}",
      "{image_id}-ou-{organizational_unit_arn}",
    ),
    key: "{image_id}[/{account_id}][/{group}][/{organization_arn}][/{organizational_unit_arn}]",
  },
  aws_autoscaling_attachment: {
    id: "{autoscaling_group_name}",
    key: "{autoscaling_group_name}[/{elb}][/{lb_target_group_arn}]",
  },
  // Its read keeps the declared groups that have the notification, and those can change.
  aws_autoscaling_notification: {
    key: "{topic_arn}/{group_names}",
    isRenamable: true,
    isDefault: lacks("group_names"),
  },
  aws_autoscaling_policy: { id: "{name}", key: "{autoscaling_group_name}/{name}", wholeValues: ["step_adjustment"] },
  aws_default_route_table: {
    id: "{default_route_table_id}",
    isDefault: lacks("route", "propagating_vgws", "tags_all"),
  },
  aws_ebs_default_kms_key: {
    id: "{key_arn}",
    key: SINGLETON,
    isDefault: (state) => String(state.key_arn).endsWith("alias/aws/ebs"),
  },
  aws_ebs_encryption_by_default: { id: "{@region}", isDefault: lacks("enabled") },
  aws_ec2_availability_zone_group: { isDefault: isAt("opt_in_status", "not-opted-in") },
  aws_ec2_instance_state: { id: "{instance_id}", isDefault: isAt("state", "running") },
  aws_ec2_serial_console_access: { isDefault: lacks("enabled") },
  aws_route: {
    id: withChecksum("r-{route_table_id}", either(...DESTINATION)),
    key: either(...DESTINATION.map((destination) => `{route_table_id} ${destination}`)),
  },
  aws_route_table_association: { key: either("{subnet_id}", "{gateway_id}"), lookupOf: routeTableAssociation },
  aws_snapshot_create_volume_permission: { id: "{snapshot_id}-{account_id}" },
  aws_volume_attachment: {
    id: withChecksum("vai-", "{device_name}-{instance_id}-{volume_id}-"),
    key: "{instance_id}/{volume_id}/{device_name}",
  },
  // Its read finds only the declared options, and so would miss others that its create displaces.
  aws_vpc_dhcp_options_association: { id: null },
  aws_vpc_endpoint_route_table_association: endpointAssociation("route_table_id"),
  aws_vpc_endpoint_security_group_association: { ...endpointAssociation("security_group_id"), externalName: undefined },
  aws_vpc_endpoint_service_allowed_principal: {
    id: withChecksum("a-{vpc_endpoint_service_id}", "{principal_arn}"),
    key: "{vpc_endpoint_service_id}/{principal_arn}",
  },
  aws_vpc_endpoint_subnet_association: endpointAssociation("subnet_id"),
  aws_vpc_peering_connection_options: {
    id: "{vpc_peering_connection_id}",
    isDefault: lacks("accepter.allow_remote_vpc_dns_resolution", "requester.allow_remote_vpc_dns_resolution"),
  },
  aws_verifiedaccess_instance_logging_configuration: {
    isDefault: lacks(...["cloudwatch_logs", "kinesis_data_firehose", "s3"].map((to) => `access_logs.${to}.enabled`)),
  },
  aws_vpn_gateway_attachment: {
    id: withChecksum("vpn-attachment-", "{vpc_id}-{vpn_gateway_id}", 16),
    key: "{vpn_gateway_id}/{vpc_id}",
  },
};
