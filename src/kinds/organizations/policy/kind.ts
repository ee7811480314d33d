import type { Accounts } from "../../../aws/accounts.ts";
import type { Kind } from "../../../model/kind.ts";
import { notingIgnored } from "../../shared/ignored-fields.ts";
import { planOwnerTagRemoval } from "../../shared/tags.ts";
import { POLICY } from "../dialects.ts";
import { Reader } from "../service.ts";
import { common, taggerOf, type Write } from "../steps.ts";
import { type LivePolicy, observePolicy } from "./observe.ts";
import { planPolicy, planPolicyDeletion } from "./plan.ts";
import type { OrganizationPolicySpec } from "./spec.ts";

export function organizationPolicyKind(accounts: Accounts): Kind<OrganizationPolicySpec, LivePolicy, Write> {
  return {
    ...common(accounts),
    name: POLICY,
    isTaggable: () => true,
    identify: ({ id, sought }) => ({ id, description: `the policy ${sought.name}` }),
    observe: (request) =>
      observePolicy(new Reader(accounts.of(request.providerConfig), request.spec, request.caller), request),
    plan: notingIgnored(planPolicy),
    planDeletion: planPolicyDeletion,
    planRelease: ({ live }) => planOwnerTagRemoval(live.tags, taggerOf(live.id)),
  };
}
