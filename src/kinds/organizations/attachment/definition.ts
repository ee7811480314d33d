import type { Definition } from "../../definition.ts";
import { textOutput } from "../../shared/outputs.ts";
import { callsIn } from "../../shared/permissions.ts";
import { ACCOUNT, ATTACHMENT, ORGANIZATION, organizationsDialects, POLICY, UNIT } from "../dialects.ts";
import { organizationsActions } from "../permissions.ts";
import { attachmentKind } from "./kind.ts";
import { type AttachmentParameters, type AttachmentSpec, attachmentFields, translateAttachment } from "./spec.ts";

const PERMISSIONS = organizationsActions("DescribePolicy ListPoliciesForTarget", "AttachPolicy", "DetachPolicy");

const definition: Definition<AttachmentSpec> = {
  name: ATTACHMENT,
  description: "The attachment of a policy to an account, a unit or the root.",
  backEnd: "native",
  testedBy: ["conformance", "simulation", "moto"],
  dialects: organizationsDialects<AttachmentSpec, AttachmentParameters>({
    target: ATTACHMENT,
    fields: attachmentFields,
    additions: ["targetIdRef", "targetIdSelector"],
    translate: translateAttachment,
  }),
  references: {
    policyId: [{ kind: POLICY, output: "id" }],
    // An Organization stands for its root.
    targetId: [
      { kind: ORGANIZATION, output: "roots[0].id" },
      { kind: UNIT, output: "id" },
      { kind: ACCOUNT, output: "id" },
    ],
  },
  defaultToExternalName: ["policyId", "targetId"],
  outputs: (sameAs) => ({
    id: textOutput("The ids of the target and the policy, as TARGET:POLICY."),
    ...sameAs("policyId", "targetId"),
  }),
  permissions: () => PERMISSIONS,
  calls: callsIn(PERMISSIONS, "organizations"),
  replies: {
    DescribePolicy: "Policy.PolicySummary.Id",
    ListPoliciesForTarget: "Policies",
    AttachPolicy: null,
    DetachPolicy: null,
  },
  implementation: attachmentKind,
};

export default definition;
