import type { Aws } from "../../../aws/aws.ts";
import type { Kind } from "../../../model/kind.ts";
import { ACCOUNT } from "../dialects.ts";
import { Reader } from "../service.ts";
import { common, type Write } from "../steps.ts";
import { type LiveAccount, observeAccount } from "./observe.ts";
import { planAccount, planAccountClosure } from "./plan.ts";
import { identifyAccount } from "./search.ts";
import type { AccountSpec } from "./spec.ts";

/** It has no release: an account that is to stay is left untouched, owner tag and all. */
export function accountKind(aws: Aws): Kind<AccountSpec, LiveAccount, Write> {
  return {
    ...common(aws),
    name: ACCOUNT,
    isTaggable: () => true,
    identify: ({ email }) => identifyAccount(email),
    chosenId: ({ id }) => id,
    observe: (request) => observeAccount(new Reader(aws, request.spec, request.caller), request),
    plan: planAccount,
    planDeletion: planAccountClosure,
  };
}
