import type { Accounts } from "../../../aws/accounts.ts";
import type { Kind } from "../../../model/kind.ts";
import { notingIgnored } from "../../shared/ignored-fields.ts";
import { ORGANIZATION } from "../dialects.ts";
import { Reader } from "../service.ts";
import { common, type Write } from "../steps.ts";
import { type LiveOrganization, observeOrganization } from "./observe.ts";
import { planOrganization, planOrganizationDeletion } from "./plan.ts";
import type { OrganizationSpec } from "./spec.ts";

export function organizationKind(accounts: Accounts): Kind<OrganizationSpec, LiveOrganization, Write> {
  return {
    ...common(accounts),
    name: ORGANIZATION,
    isTaggable: () => false,
    identify: ({ id }) => ({ name: "the organization", id }),
    observe: (request) =>
      observeOrganization(new Reader(accounts.of(request.providerConfig), request.spec, request.caller), request),
    plan: notingIgnored(planOrganization),
    planDeletion: planOrganizationDeletion,
  };
}
