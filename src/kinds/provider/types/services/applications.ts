// The developer tools, Connect, Chime, IoT and the other application services.

import type { IrregularRules, IrregularTypes } from "../facts.ts";
import { arnOf, either } from "../templates.ts";
import { isAt, lacks, NAMED_ONCE } from "./shared.ts";

const OF_CONNECTOR: IrregularRules = { id: "{voice_connector_id}" };

export const APPLICATIONS: IrregularTypes = {
  aws_appconfig_environment: {
    locate: (_, id) => (id === undefined ? undefined : { id, environment_id: id.split(":")[0] }),
    locateFound: (arn) => {
      const [, application, , environment_id] = arn.split("/");
      return [{ id: `${environment_id}:${application}`, environment_id }];
    },
  },
  // AWS numbers its versions.
  aws_appconfig_hosted_configuration_version: { id: null },
  aws_appstream_directory_config: { id: "{directory_name}" },
  aws_appstream_fleet: { id: "{name}" },
  aws_appstream_stack: { id: "{name}" },

  aws_chime_voice_connector: NAMED_ONCE,
  aws_chime_voice_connector_group: NAMED_ONCE,
  aws_chime_voice_connector_logging: {
    ...OF_CONNECTOR,
    isDefault: lacks("enable_sip_logs", "enable_media_metric_logs"),
  },
  aws_chime_voice_connector_origination: OF_CONNECTOR,
  aws_chime_voice_connector_termination: OF_CONNECTOR,
  aws_chime_voice_connector_termination_credentials: OF_CONNECTOR,

  aws_codeartifact_domain: { id: arnOf("codeartifact", "domain/{domain}"), externalName: "{domain}" },
  aws_codeartifact_repository: {
    id: either(
      "arn:{@partition}:codeartifact:{@region}:{domain_owner}:repository/{domain}/{repository}",
      arnOf("codeartifact", "repository/{domain}/{repository}"),
    ),
    key: "{domain}/{repository}",
    externalName: "{repository}",
  },
  aws_codebuild_webhook: {
    id: "{project_name}",
    completeArguments: (declared, { externalName }) => ({
      ...declared,
      ...(externalName && { project_name: externalName }),
    }),
  },
  aws_codecommit_trigger: { isDefault: lacks("trigger") },
  // The read takes the name from after the colon, and then sets the id.
  aws_codedeploy_app: { id: ":{name}" },

  aws_connect_bot_association: {
    id: either("{instance_id}:{lex_bot.name}:{lex_bot.lex_region}", "{instance_id}:{lex_bot.name}:{@region}"),
    key: "{instance_id}/{lex_bot.name}",
  },
  aws_connect_contact_flow: { fileArguments: ["filename"] },
  aws_connect_contact_flow_module: { fileArguments: ["filename"] },
  aws_connect_user_hierarchy_structure: { isDefault: lacks("hierarchy_structure.level_one") },
  aws_media_package_channel: { id: "{channel_id}" },
  aws_gamelift_script: { fileArguments: ["zip_file"] },

  aws_iot_indexing_configuration: {
    isDefault: (state) =>
      isAt("thing_indexing_configuration.thing_indexing_mode", "OFF")(state) &&
      isAt("thing_group_indexing_configuration.thing_group_indexing_mode", "OFF")(state),
  },
  aws_iot_logging_options: { isDefault: lacks("role_arn") },
  aws_iot_policy_attachment: { id: "{policy}|{target}" },
};
