import { SECOND } from "../../../model/clock.ts";
import type { Account } from "../../organizations/state.ts";
import { findOrganization } from "../../organizations/store.ts";
import { allAccounts } from "../../organizations/tree.ts";
import type { Context } from "../../service.ts";
import { HandlerFailure, invalidRequest, notFound } from "../errors.ts";
import type { Model } from "../state.ts";
import { type Handler, pause, type Step, type TypeContext, tolerating, type Work } from "./handler.ts";
import { callOrganizations, listAll } from "./native.ts";
import { parentOf, pathOf, retagging, tagsOf } from "./organization.ts";

/** How long the handler polls under the quirk `accountCreationNotStabilized`. */
const SHORT_PATIENCE = 45 * SECOND;

/** O2, C25. Any other reason is the request's fault. */
const ERROR_CODES: Readonly<Record<string, string>> = {
  EMAIL_ALREADY_EXISTS: "AlreadyExists",
  ACCOUNT_LIMIT_EXCEEDED: "ServiceLimitExceeded",
  CONCURRENT_ACCOUNT_MODIFICATION: "ResourceConflict",
  INTERNAL_FAILURE: "ServiceInternalError",
};

interface AccountRecord {
  Id: string;
  Name: string;
  State?: string;
  Status?: string;
  JoinedTimestamp: number;
}

interface CreationReply {
  CreateAccountStatus: { Id: string; AccountId?: string; FailureReason?: string };
}

function isActive({ State, Status }: AccountRecord): boolean {
  return (State ?? Status) === "ACTIVE";
}

/** C25. */
function requireActive(context: TypeContext, AccountId: string): AccountRecord {
  const { Account } = callOrganizations<{ Account: AccountRecord }>(context, "DescribeAccount", { AccountId });
  if (!isActive(Account)) throw notFound(context.schema.typeName, AccountId);
  return Account;
}

/** For what no native call tells. */
function findAccount(context: Context, matches: (account: Account) => boolean): Account | undefined {
  const organization = findOrganization(context);
  return organization && allAccounts(organization).find(matches);
}

function wantedParent({ ParentIds = [] }: Model): string | undefined {
  const [parent, ...others] = ParentIds as string[];
  if (others.length > 0) throw invalidRequest("Can not specify more than one parent id.");
  return parent;
}

function request(work: Work): void {
  work.notes.creation = callOrganizations<CreationReply>(work, "CreateAccount", work.desired).CreateAccountStatus.Id;
}

function hasArrived(work: Work): boolean {
  const input = { CreateAccountRequestId: work.notes.creation };
  const reply = tolerating("Throttling", () =>
    callOrganizations<CreationReply>(work, "DescribeCreateAccountStatus", input),
  );
  const { AccountId, FailureReason } = reply?.CreateAccountStatus ?? {};
  if (FailureReason !== undefined) {
    const errorCode = ERROR_CODES[FailureReason] ?? "InvalidRequest";
    const email = String(work.desired.Email).toLowerCase();
    const holder =
      errorCode === "AlreadyExists" ? findAccount(work, (other) => other.email.toLowerCase() === email) : undefined;
    throw new HandlerFailure(errorCode, `Account creation failed with reason ${FailureReason}`, holder?.id);
  }
  if (AccountId !== undefined) work.identify(AccountId);
  return AccountId !== undefined;
}

function giveUp(): never {
  throw new HandlerFailure("NotStabilized", "Exceeded attempts to wait: the account is still being created.");
}

/** No parent means the root. */
function move(work: Work, parent: string | undefined): void {
  const SourceParentId = parentOf(work, work.identifier);
  const DestinationParentId = parent ?? findOrganization(work)?.root.id;
  if (SourceParentId === DestinationParentId) return;
  callOrganizations(work, "MoveAccount", { AccountId: work.identifier, SourceParentId, DestinationParentId });
}

function create(work: Work): Step[] {
  const parent = wantedParent(work.desired);
  const requesting = { run: () => request(work) };
  if (work.quirks.accountCreationNotStabilized) return [requesting, pause(work, SHORT_PATIENCE), { run: giveUp }];
  return [requesting, { until: () => hasArrived(work) }, ...(parent ? [{ run: () => move(work, parent) }] : [])];
}

/** C25. The role is write-only, so an update may leave it out or repeat it. */
function update(work: Work): Step[] {
  const { previous, desired } = work;
  const roleName = findAccount(work, ({ id }) => id === work.identifier)?.roleName;
  if (desired.AccountName !== previous.AccountName) throw invalidRequest("You cannot update the account's name.");
  if (desired.Email !== previous.Email) throw invalidRequest("You cannot update the account's email.");
  if ((desired.RoleName ?? roleName) !== roleName) throw invalidRequest("You cannot update the account's role name.");
  const parent = wantedParent(desired);
  return [...(parent === wantedParent(previous) ? [] : [{ run: () => move(work, parent) }]), ...retagging(work)];
}

/** C22, C25. */
export const account: Handler = {
  create,
  update,
  delete: (work) => [
    { run: () => callOrganizations(work, "CloseAccount", { AccountId: requireActive(work, work.identifier).Id }) },
  ],
  read: (context, identifier) => {
    const { Id, Name, JoinedTimestamp, ...record } = requireActive(context, identifier);
    return {
      ...record,
      AccountId: Id,
      AccountName: Name,
      JoinedTimestamp: new Date(JoinedTimestamp * SECOND).toISOString(),
      ParentIds: [parentOf(context, Id)],
      Paths: [pathOf(context, Id)],
      Tags: tagsOf(context, Id),
    };
  },
  list: (context) =>
    listAll<AccountRecord>(callOrganizations, context, "ListAccounts", {}, "Accounts")
      .filter(isActive)
      .map(({ Id }) => Id),
};
