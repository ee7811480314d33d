// OpenSearch, Glue, Lake Formation, SageMaker and Bedrock.

import type { JsonObject } from "../../../../model/json.ts";
import type { IrregularRules, IrregularTypes } from "../facts.ts";
import { SINGLETON } from "../naming.ts";
import { arnOf, either, lastSegmentOf } from "../templates.ts";
import { isAt, lacks, published, UNREADABLE } from "./shared.ts";

const SERVERLESS_POLICY: IrregularRules = { key: "{type}/{name}" };
const NAMED_WITHOUT_ID: IrregularRules = { nameArgument: "name", key: "{name}" };
const inCatalog = (rest: string, key: string): IrregularRules => ({
  id: either(`{catalog_id}:${rest}`, `{@account}:${rest}`),
  key,
});

function guardrailAt(name: string): JsonObject {
  const [guardrail_id, version = "DRAFT"] = name.split(",");
  return { guardrail_id, version };
}

export const ANALYTICS: IrregularTypes = {
  aws_elasticsearch_domain_policy: { isDefault: lacks("access_policies") },
  aws_elasticsearch_domain_saml_options: { isDefault: lacks("saml_options.enabled") },
  aws_opensearch_domain: { id: arnOf("es", "domain/{domain_name}"), connectionDetails: published("endpoint") },
  aws_opensearch_domain_policy: { id: "esd-policy-{domain_name}", isDefault: lacks("access_policies") },
  aws_opensearch_domain_saml_options: { id: "{domain_name}", isDefault: lacks("saml_options.enabled") },
  aws_opensearchserverless_access_policy: SERVERLESS_POLICY,
  aws_opensearchserverless_lifecycle_policy: SERVERLESS_POLICY,
  aws_opensearchserverless_security_policy: SERVERLESS_POLICY,

  aws_glue_catalog_table_optimizer: {
    nameArgument: undefined,
    id: null,
    key: "{database_name}/{table_name}/{type}",
    externalName: "{type}",
  },
  aws_glue_connection: inCatalog("{name}", "{name}"),
  aws_glue_data_catalog_encryption_settings: {
    isDefault: (state) =>
      isAt("data_catalog_encryption_settings.encryption_at_rest.catalog_encryption_mode", "DISABLED")(state) &&
      lacks("data_catalog_encryption_settings.connection_password_encryption.return_connection_password_encrypted")(
        state,
      ),
  },
  aws_grafana_role_association: { isDefault: lacks("group_ids", "user_ids") },
  aws_grafana_workspace_api_key: UNREADABLE,
  aws_grafana_workspace_saml_configuration: { isDefault: isAt("status", "NOT_CONFIGURED") },
  aws_lakeformation_data_lake_settings: {
    id: "{@account}",
    key: either("{catalog_id}", SINGLETON),
    isDefault: lacks("admins", "read_only_admins", "trusted_resource_owners"),
  },

  aws_sagemaker_servicecatalog_portfolio_status: { isDefault: isAt("status", "Disabled") },
  aws_bedrock_guardrail: {
    externalName: "{guardrail_id},{version}",
    locate: (_, externalName) => (externalName === undefined ? undefined : guardrailAt(externalName)),
    locateFound: (arn) => [guardrailAt(lastSegmentOf(arn))],
  },
  aws_bedrockagentcore_agent_runtime_endpoint: {
    key: "{agent_runtime_id}/{name}",
    externalName: "{agent_runtime_id}:{name}",
  },
  aws_bedrockagentcore_api_key_credential_provider: NAMED_WITHOUT_ID,
  aws_bedrockagentcore_oauth2_credential_provider: NAMED_WITHOUT_ID,
  aws_bedrockagentcore_token_vault_cmk: {
    attribute: "token_vault_id",
    id: either("{token_vault_id}", "default"),
    key: either("{token_vault_id}", "default"),
    isDefault: isAt("kms_configuration.key_type", "ServiceManagedKey"),
  },
  aws_bedrockagentcore_workload_identity: NAMED_WITHOUT_ID,
  aws_dsql_cluster_peering: { attribute: "identifier", id: "{identifier}", isDefault: lacks("clusters") },
};
