import type { Definition } from "../../definition.ts";
import { recordingIgnored } from "../../shared/ignored-fields.ts";
import { arn, secretTags, tagsAll, textOutput } from "../../shared/outputs.ts";
import { callsIn, together } from "../../shared/permissions.ts";
import { organizationsDialects, POLICY } from "../dialects.ts";
import { organizationsActions, SHARED_REPLIES, TAGGING } from "../permissions.ts";
import { organizationPolicyKind } from "./kind.ts";
import { type OrganizationPolicySpec, type PolicyParameters, policyFields, translatePolicy } from "./spec.ts";

const PERMISSIONS = together(
  TAGGING,
  organizationsActions("DescribePolicy ListPolicies ListTargetsForPolicy", "CreatePolicy UpdatePolicy", "DeletePolicy"),
);

const definition: Definition<OrganizationPolicySpec> = {
  name: POLICY,
  description: "A policy of an organization, by default a service control policy.",
  backEnd: "native",
  testedBy: ["conformance", "simulation", "moto"],
  dialects: organizationsDialects<OrganizationPolicySpec, PolicyParameters>({
    target: POLICY,
    fields: policyFields,
    translate: recordingIgnored(translatePolicy),
  }),
  secretFields: { content: {}, description: {}, tags: secretTags },
  outputs: (sameAs) => ({
    id: textOutput("Its id, such as p-a1b2c3d4."),
    arn,
    ...sameAs("name", "type", "description", "content"),
    tagsAll,
  }),
  exclusivePaths: () => ["tags"],
  permissions: () => PERMISSIONS,
  calls: callsIn(PERMISSIONS, "organizations"),
  replies: {
    ...SHARED_REPLIES,
    CreatePolicy: "Policy.PolicySummary.Id",
    DescribePolicy: "Policy.PolicySummary.Id",
    ListPolicies: "Policies",
    ListTargetsForPolicy: "Targets",
    DeletePolicy: null,
  },
  implementation: organizationPolicyKind,
};

export default definition;
