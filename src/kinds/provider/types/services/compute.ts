// Lambda, EKS, ECS, ECR, Step Functions and Lightsail.

import type { JsonObject } from "../../../../model/json.ts";
import { listIn, objectIn } from "../../compare/fields.ts";
import type { IrregularTypes } from "../facts.ts";
import { arnOf, either, lastSegmentOf, textIn } from "../templates.ts";
import { ecsService } from "./lookups.ts";
import { isAt, lacks, UNREADABLE } from "./shared.ts";

/** A task definition can be named by its ARN, by `family:revision`, or by its family for whichever revision runs. */
function withLiveTaskDefinition(declared: JsonObject, state: JsonObject): JsonObject {
  const [wanted, live] = [declared, state].map((values) => lastSegmentOf(textIn(values, "task_definition") ?? ""));
  const isSame = wanted && (wanted === live || live?.startsWith(`${wanted}:`));
  return isSame ? { ...declared, task_definition: state.task_definition } : declared;
}

/** Its id is its family, and it is read by its ARN. A family alone stands for its newest revision. */
const taskDefinitionAt = (arn: string): JsonObject => ({ id: lastSegmentOf(arn).replace(/:\d+$/, ""), arn });

export const COMPUTE: IrregularTypes = {
  aws_lambda_alias: {
    id: arnOf("lambda", "function:{function_name|function}:{name}"),
    key: "{function_name|function}/{name}",
  },
  aws_lambda_event_source_mapping: { locateFound: (arn) => [{ id: arn.replace(/.*:/, "") }] },
  aws_lambda_function: { fileArguments: ["filename"] },
  aws_lambda_function_event_invoke_config: { key: "{function_name|function}[/{qualifier}]" },
  aws_lambda_function_url: { id: "{function_name}[/{qualifier}]", key: "{function_name|function}[/{qualifier}]" },
  aws_lambda_invocation: UNREADABLE,
  aws_lambda_layer_version: { fileArguments: ["filename"] },
  aws_lambda_permission: { id: "{statement_id}", key: "{function_name|function}[/{qualifier}]/{statement_id}" },
  aws_lambda_provisioned_concurrency_config: {
    id: "{function_name},{qualifier}",
    key: "{function_name|function}/{qualifier}",
  },
  aws_lambda_runtime_management_config: {
    key: "{function_name|function}[/{qualifier}]",
    defaults: { qualifier: "$LATEST" },
    externalName: either("{function_name},{qualifier}", "{function_name},$LATEST"),
    isDefault: isAt("update_runtime_on", "Auto"),
  },

  aws_eks_capability: { key: "{cluster_name}/{capability_name}", externalName: "{cluster_name},{capability_name}" },
  // Otherwise AWS's 0.0.0.0/0 would stay beside the declared ranges.
  aws_eks_cluster: { wholeValues: ["vpc_config.public_access_cidrs"] },
  aws_eks_identity_provider_config: {
    id: "{cluster_name}:{oidc.identity_provider_config_name}",
    externalName: "{oidc.identity_provider_config_name}",
    completeArguments: (declared, { externalName, objectName }) => ({
      ...declared,
      oidc: [{ ...objectIn(listIn(declared.oidc)[0]), identity_provider_config_name: externalName ?? objectName }],
    }),
  },
  aws_eks_pod_identity_association: {
    externalName: "{association_id}",
    locate: (_, id) => (id === undefined ? undefined : { id, association_id: id }),
    locateFound: (arn) => [{ id: lastSegmentOf(arn), association_id: lastSegmentOf(arn) }],
  },

  aws_ecs_account_setting_default: { isDefault: isAt("value", "disabled") },
  aws_ecs_cluster: { externalName: "{name}" },
  aws_ecs_cluster_capacity_providers: {
    id: "{cluster_name}",
    isDefault: lacks("capacity_providers", "default_capacity_provider_strategy"),
    wholeValues: ["default_capacity_provider_strategy"],
  },
  // The provider reads a missing one for two minutes, and may then crash.
  aws_ecs_service: {
    id: null,
    lookupOf: ecsService,
    looksUpFirst: true,
    key: either("{cluster|last}/{name}", "default/{name}"),
    wholeValues: ["capacity_provider_strategy", "ordered_placement_strategy"],
    ignoreDifferences: withLiveTaskDefinition,
  },
  aws_ecs_task_definition: {
    locate: (_, externalName) => (externalName === undefined ? undefined : taskDefinitionAt(externalName)),
    locateFound: (arn) => [taskDefinitionAt(arn)],
    wholeValues: ["requires_compatibilities"],
  },

  aws_ecr_lifecycle_policy: { id: "{repository}" },
  aws_ecr_registry_policy: { id: "{@account}" },
  aws_ecr_registry_scanning_configuration: {
    isDefault: (state) => isAt("scan_type", "BASIC")(state) && lacks("rule")(state),
  },
  aws_ecr_replication_configuration: { id: "{@account}", isDefault: lacks("replication_configuration.rule") },
  aws_ecr_repository_creation_template: {
    id: "{prefix}",
    completeArguments: (declared, { externalName }) => ({ ...declared, ...(externalName && { prefix: externalName }) }),
  },
  aws_ecrpublic_repository_policy: { id: "{repository_name}" },

  aws_sfn_activity: { id: arnOf("states", "activity:{name}") },

  aws_lightsail_disk_attachment: { id: "{disk_name},{instance_name}" },
  aws_lightsail_domain_entry: { id: "{name},{domain_name},{type},{target}" },
  aws_lightsail_instance_public_ports: { id: "{instance_name}", wholeValues: ["port_info"] },
  aws_lightsail_key_pair: { id: "{name}" },
  aws_lightsail_lb_attachment: { id: "{lb_name},{instance_name}" },
  aws_lightsail_lb_stickiness_policy: { isDefault: lacks("enabled") },
};
