import type { Definition } from "../../definition.ts";
import { recordingIgnored } from "../../shared/ignored-fields.ts";
import { arn, listOutput, textOutput } from "../../shared/outputs.ts";
import { callsIn, together } from "../../shared/permissions.ts";
import { ORGANIZATION, organizationsDialects } from "../dialects.ts";
import { LINKED_ROLE, organizationsActions, SHARED_REPLIES } from "../permissions.ts";
import { organizationKind } from "./kind.ts";
import { LISTS } from "./plan.ts";
import {
  type OrganizationParameters,
  type OrganizationSpec,
  organizationFields,
  translateOrganization,
} from "./spec.ts";

const PERMISSIONS = together(
  LINKED_ROLE,
  organizationsActions(
    "DescribeOrganization ListRoots ListAWSServiceAccessForOrganization",
    "CreateOrganization EnablePolicyType DisablePolicyType EnableAWSServiceAccess DisableAWSServiceAccess",
    "DeleteOrganization",
  ),
);

const definition: Definition<OrganizationSpec> = {
  name: ORGANIZATION,
  description: "The organization of the account that the credentials lead to.",
  backEnd: "native",
  testedBy: ["conformance", "simulation", "moto"],
  dialects: organizationsDialects<OrganizationSpec, OrganizationParameters>({
    target: ORGANIZATION,
    fields: organizationFields,
    translate: recordingIgnored(translateOrganization),
  }),
  outputs: (sameAs) => ({
    id: textOutput("Its id, such as o-a1b2c3d4e5. The parent of its top units is roots[0].id."),
    arn,
    masterAccountArn: textOutput("The ARN of the management account."),
    masterAccountEmail: textOutput("The email of the management account."),
    masterAccountId: textOutput("The id of the management account."),
    ...sameAs("featureSet", "awsServiceAccessPrincipals", "enabledPolicyTypes"),
    roots: listOutput("Its one root.", {
      id: textOutput("The root's id, such as r-ab12."),
      arn,
      name: textOutput("Its name."),
      policyTypes: listOutput("The policy types that are enabled, or are being switched.", {
        type: textOutput("Such as SERVICE_CONTROL_POLICY."),
        status: textOutput("Such as ENABLED."),
      }),
    }),
  }),
  exclusivePaths: () => LISTS,
  permissions: () => PERMISSIONS,
  calls: callsIn(PERMISSIONS, "organizations"),
  replies: {
    ...SHARED_REPLIES,
    CreateOrganization: "Organization.Id",
    DescribeOrganization: "Organization.Id",
    ListAWSServiceAccessForOrganization: "EnabledServicePrincipals",
    DeleteOrganization: null,
    EnableAWSServiceAccess: null,
    DisableAWSServiceAccess: null,
  },
  importer: {
    argument: "organization",
    load: async () => (await import("../import/organization.ts")).organizationSource,
  },
  implementation: organizationKind,
};

export default definition;
