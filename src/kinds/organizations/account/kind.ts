import type { Accounts } from "../../../aws/accounts.ts";
import type { Kind } from "../../../model/kind.ts";
import { notingIgnored } from "../../shared/ignored-fields.ts";
import { planOwnerTagRemoval } from "../../shared/tags.ts";
import { ACCOUNT } from "../dialects.ts";
import { Reader } from "../service.ts";
import { common, taggerOf, type Write } from "../steps.ts";
import { type LiveAccount, observeAccount } from "./observe.ts";
import { planAccount, planAccountClosure } from "./plan.ts";
import { identifyAccount } from "./search.ts";
import type { AccountSpec } from "./spec.ts";

export function accountKind(accounts: Accounts): Kind<AccountSpec, LiveAccount, Write> {
  return {
    ...common(accounts),
    name: ACCOUNT,
    isTaggable: () => true,
    identify: ({ email, id }) => ({ name: identifyAccount(email), id }),
    observe: (request) =>
      observeAccount(new Reader(accounts.of(request.providerConfig), request.spec, request.caller), request),
    plan: notingIgnored(planAccount),
    planDeletion: planAccountClosure,
    planRelease: ({ spec, live: { account } }) =>
      planOwnerTagRemoval(spec.untouched ? undefined : account?.readTags, taggerOf(account?.id ?? "")),
  };
}
