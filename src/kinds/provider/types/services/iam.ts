// IAM, IAM Identity Center, Cognito and the account's own settings.

import type { IrregularTypes } from "../facts.ts";
import { SINGLETON } from "../naming.ts";
import { arnOf, either } from "../templates.ts";
import { lacks, published } from "./shared.ts";

const iamArn = (resource: string): string => arnOf("iam", resource, "");

export const IAM: IrregularTypes = {
  aws_account_alternate_contact: { key: "[{account_id}/]{alternate_contact_type}" },
  aws_account_primary_contact: { key: either("{account_id}", SINGLETON) },
  aws_account_region: {
    id: "[{account_id},]{region_name}",
    key: "[{account_id}/]{region_name}",
    isDefault: lacks("enabled"),
  },

  aws_cognito_identity_pool_provider_principal_tag: { isDefault: lacks("principal_tags") },
  aws_cognito_identity_pool_roles_attachment: { id: "{identity_pool_id}", isDefault: lacks("roles", "role_mapping") },
  aws_cognito_identity_provider: { id: "{user_pool_id}:{provider_name}" },
  aws_cognito_risk_configuration: {
    isDefault: lacks(
      "account_takeover_risk_configuration",
      "compromised_credentials_risk_configuration",
      "risk_exception_configuration",
    ),
  },
  aws_cognito_user_group: { id: "{user_pool_id}/{name}" },
  aws_cognito_user_pool_ui_customization: {
    id: either("{user_pool_id},{client_id}", "{user_pool_id},ALL"),
    key: "{user_pool_id}[/{client_id}]",
    defaults: { client_id: "ALL" },
  },

  aws_iam_access_key: { connectionDetails: published("username=id", "password=secret") },
  // An account has one alias, and its read gives that one whatever it is asked for.
  aws_iam_account_alias: { key: SINGLETON },
  // A read keeps only the declared members that it finds.
  aws_iam_group_membership: { isDefault: lacks("users") },
  aws_iam_user_group_membership: {
    id: "{user}/{groups}",
    isRenamable: true,
    isDefault: lacks("groups"),
  },
  aws_iam_group_policy_attachment: { id: "{group}/{policy_arn}" },
  aws_iam_openid_connect_provider: { id: iamArn("oidc-provider/{url|host}"), key: "{url|host}" },
  aws_iam_policy: {
    nameArgument: "name",
    id: either(iamArn("policy{path}{name}"), iamArn("policy/{name}")),
    key: "{name}",
  },
  aws_iam_role: { emptiedByBlock: ["inline_policy"] },
  aws_iam_user_login_profile: { id: "{user}" },
  aws_iam_virtual_mfa_device: {
    id: either(iamArn("mfa{path}{virtual_mfa_device_name}"), iamArn("mfa/{virtual_mfa_device_name}")),
    key: "{virtual_mfa_device_name}",
  },

  aws_ssoadmin_customer_managed_policy_attachment: {
    id: either(
      "{customer_managed_policy_reference.name},{customer_managed_policy_reference.path},{permission_set_arn},{instance_arn}",
      "{customer_managed_policy_reference.name},/,{permission_set_arn},{instance_arn}",
    ),
    key: "{permission_set_arn}/{customer_managed_policy_reference.name}",
  },
  aws_ssoadmin_permission_set: {
    locateFound: (arn) => [{ id: `${arn},${arn.replace(/permissionSet(\/[^/]+).*/, "instance$1")}` }],
  },
  aws_ssoadmin_permissions_boundary_attachment: {
    id: "{permission_set_arn},{instance_arn}",
    externalName: "{permission_set_arn|last}",
  },
};
