import type { PolicyType } from "@aws-sdk/client-organizations";
import type { Accounts } from "../../../aws/accounts.ts";
import type { Kind } from "../../../model/kind.ts";
import { ATTACHMENT } from "../dialects.ts";
import { Reader } from "../service.ts";
import { common, type Write } from "../steps.ts";
import { observeAttachment, type TargetPolicies } from "./observe.ts";
import { planAttachment, planDetachment } from "./plan.ts";
import type { AttachmentSpec } from "./spec.ts";

export function attachmentKind(accounts: Accounts): Kind<AttachmentSpec, TargetPolicies, Write> {
  const types = new Map<string, PolicyType>();
  return {
    ...common(accounts),
    name: ATTACHMENT,
    isTaggable: () => false,
    identify: ({ policyId, targetId }) => ({ name: `the attachment of ${policyId} to ${targetId}` }),
    observe: ({ spec, caller, providerConfig }) =>
      observeAttachment(new Reader(accounts.of(providerConfig), spec, caller), spec, types),
    plan: planAttachment,
    planDeletion: planDetachment,
  };
}
