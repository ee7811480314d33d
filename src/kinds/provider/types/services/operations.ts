// CloudWatch and its logs, KMS, Secrets Manager, Systems Manager, Backup and the security services.

import type { IrregularTypes } from "../facts.ts";
import { arnOf, render, textIn, withChecksum } from "../templates.ts";
import { secretVersion } from "./lookups.ts";
import { isAt, lacks, published, READ_BY_NAME, UNREADABLE } from "./shared.ts";

const ALIAS = /^alias\//;
const SETTING_ARN = /^arn:.*:servicesetting/;

export const OPERATIONS: IrregularTypes = {
  aws_cloudwatch_log_destination_policy: { isDefault: lacks("access_policy") },
  aws_cloudwatch_log_subscription_filter: {
    id: withChecksum("cwlsf-", "{log_group_name}-"),
    key: "{log_group_name}/{name}",
  },
  // Together they name one metric, or make one expression.
  aws_cloudwatch_metric_alarm: { wholeValues: ["dimensions", "metric_query.metric.dimensions"] },
  aws_xray_encryption_config: { isDefault: isAt("type", "NONE") },

  aws_kms_alias: {
    nameArgument: "name",
    id: "{name}",
    externalName: (state) => textIn(state, "name")?.replace(ALIAS, ""),
    completeArguments: (declared, { externalName, objectName }) => ({
      ...declared,
      name: `alias/${(externalName ?? objectName).replace(ALIAS, "")}`,
    }),
  },
  aws_kms_ciphertext: UNREADABLE,
  aws_kms_grant: { wholeValues: ["operations"] },

  aws_secretsmanager_secret: READ_BY_NAME,
  aws_secretsmanager_secret_policy: { id: "{secret_arn}", isDefault: lacks("policy") },
  aws_secretsmanager_secret_rotation: { id: "{secret_id}", isDefault: lacks("rotation_enabled") },
  // A version outlives its delete, which only takes its stages away.
  aws_secretsmanager_secret_version: { lookupOf: secretVersion, isDefault: lacks("version_stages") },

  aws_ssm_default_patch_baseline: { id: "{operating_system}" },
  aws_ssm_service_setting: {
    id: (values) =>
      render(
        SETTING_ARN.test(String(values.setting_id)) ? "{setting_id}" : arnOf("ssm", "servicesetting{setting_id}"),
        values,
      ),
    key: (values) => textIn(values, "setting_id")?.replace(SETTING_ARN, ""),
    isDefault: isAt("status", "Default"),
  },

  aws_acm_certificate: { createAction: "acm:RequestCertificate" },
  aws_acmpca_certificate: { connectionDetails: published("certificate", "certificate_chain") },
  aws_acmpca_certificate_authority: {
    connectionDetails: published("certificate", "certificate_chain", "certificate_signing_request"),
  },
  aws_acmpca_permission: { wholeValues: ["actions"] },

  aws_backup_global_settings: {
    isDefault: (state) => Object.values(state.global_settings ?? {}).every((value) => value === "false"),
  },
  aws_backup_vault_lock_configuration: { isDefault: lacks("min_retention_days", "max_retention_days") },
  aws_efs_backup_policy: { id: "{file_system_id}", isDefault: isAt("backup_policy.status", "DISABLED") },
  aws_efs_file_system: { connectionDetails: published("id") },

  aws_config_configuration_recorder_status: { isDefault: lacks("is_enabled") },
  aws_detective_member: { id: "{graph_arn}/{account_id}" },
  aws_securityhub_product_subscription: {
    id: (values) => {
      const subscription = textIn(values, "product_arn")?.replace(/^arn:.*:product\//, "");
      return render(`{product_arn},${arnOf("securityhub", "product-subscription/{subscription}")}`, {
        ...values,
        subscription,
      });
    },
    key: "{product_arn}",
  },
  aws_securityhub_standards_subscription: {
    id: (values) => {
      const standard = textIn(values, "standards_arn")?.replace(/^arn:.*:(standards|ruleset)\//, "");
      return render(arnOf("securityhub", "subscription/{standard}"), { ...values, standard });
    },
    key: "{standards_arn}",
  },
  aws_servicequotas_service_quota: { isDefault: (state) => state.value === state.default_value },
};
