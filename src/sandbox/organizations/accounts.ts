import { SECOND } from "../../model/clock.ts";
import { AwsError } from "../errors.ts";
import type { Context } from "../service.ts";
import { struct } from "../shape.ts";
import { arnOf } from "./ids.ts";
import { reading, writing } from "./operation.ts";
import { page } from "./paging.ts";
import { accountId, pageInput, paging, parentId } from "./requests.ts";
import type { Account, Organization } from "./state.ts";
import { allAccounts, requireAccount, requireParent } from "./tree.ts";

export type AccountState = "ACTIVE" | "PENDING_CLOSURE" | "CLOSED";

export function accountState({ closure }: Account, now: number): AccountState {
  if (!closure) return "ACTIVE";
  return now < closure.closedAt ? "PENDING_CLOSURE" : "CLOSED";
}

/** O9: `Status` has no CLOSED, and neither the role nor billing access can be read back. */
function accountRecord(organization: Organization, account: Account, { now, quirks }: Context): object {
  const State = accountState(account, now);
  return {
    Id: account.id,
    Arn: arnOf(organization, "account", account.id),
    Name: account.name,
    Email: account.email,
    JoinedMethod: account === organization.management ? "INVITED" : "CREATED",
    JoinedTimestamp: account.joinedAt / SECOND,
    ...(quirks.accountStateMembers !== "Status" && { State }),
    ...(quirks.accountStateMembers !== "State" && { Status: State === "CLOSED" ? "SUSPENDED" : State }),
  };
}

export const describeAccount = reading(struct({ AccountId: accountId }), ({ AccountId }, organization, context) => ({
  Account: accountRecord(organization, requireAccount(organization, AccountId), context),
}));

export const listAccounts = reading(pageInput, (input, organization, context) => {
  const records = allAccounts(organization).map((account) => accountRecord(organization, account, context));
  return page("Accounts", records, input, context);
});

export const listAccountsForParent = reading(struct({ ParentId: parentId }, paging), (input, organization, context) => {
  requireParent(organization, input.ParentId);
  const records = allAccounts(organization)
    .filter((account) => account.parentId === input.ParentId)
    .map((account) => accountRecord(organization, account, context));
  return page("Accounts", records, input, context);
});

/** O6 */
export const moveAccount = writing(
  struct({ AccountId: accountId, SourceParentId: parentId, DestinationParentId: parentId }),
  ({ AccountId, SourceParentId, DestinationParentId }, organization) => {
    const account = requireAccount(organization, AccountId);
    requireParent(organization, SourceParentId, "SourceParent");
    requireParent(organization, DestinationParentId, "DestinationParent");
    if (account.parentId === DestinationParentId) {
      throw new AwsError("DuplicateAccountException", "That account is already present in the specified destination.");
    }
    if (account.parentId !== SourceParentId) {
      throw new AwsError("SourceParentNotFoundException", `${SourceParentId} is not the parent of ${AccountId}.`);
    }
    account.parentId = DestinationParentId;
    return {};
  },
);
