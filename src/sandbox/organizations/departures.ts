import { DAY, SECOND } from "../../model/clock.ts";
import { AwsError } from "../errors.ts";
import type { Moment } from "../region-view.ts";
import { after } from "../service.ts";
import { struct } from "../shape.ts";
import { constraintViolation } from "./errors.ts";
import { writing } from "./operation.ts";
import { accountId } from "./requests.ts";
import type { Organization } from "./state.ts";
import { dropMember } from "./store.ts";
import { requireAccount } from "./tree.ts";

const CLOSURE_DURATION = 60 * SECOND;
const LISTED_AFTER_CLOSURE = 90 * DAY;
const MAX_CLOSING = 3;
const QUOTA_WINDOW = 30 * DAY;
const WAIT_BEFORE_REMOVAL = 4 * DAY;

const accountInput = struct({ AccountId: accountId });

/** O7 */
function checkClosureQuotas({ members }: Organization, { now, scaled }: Moment): void {
  const closures = members.flatMap(({ closure }) => closure ?? []);
  if (closures.filter(({ closedAt }) => now < closedAt).length >= MAX_CLOSING) {
    throw constraintViolation(
      "CLOSE_ACCOUNT_REQUESTS_LIMIT_EXCEEDED",
      "You have exceeded the number of accounts that you can close at a time.",
    );
  }
  const quota = Math.min(1000, Math.max(250, Math.floor(members.length / 5)));
  if (closures.filter(({ requestedAt }) => now < requestedAt + scaled(QUOTA_WINDOW)).length >= quota) {
    throw constraintViolation(
      "CLOSE_ACCOUNT_QUOTA_EXCEEDED",
      "You have exceeded close account quota for the past 30 days.",
    );
  }
}

export const closeAccount = writing(accountInput, ({ AccountId }, organization, context) => {
  const account = requireAccount(organization, AccountId);
  if (account === organization.management) {
    throw constraintViolation("CANNOT_CLOSE_MANAGEMENT_ACCOUNT", "You can't close the management account.");
  }
  if (account.closure) {
    throw new AwsError("AccountAlreadyClosedException", "You attempted to close an account that is already closed.");
  }
  checkClosureQuotas(organization, context);
  const closedAt = after(context, CLOSURE_DURATION);
  // Speed does not shorten this: a client may count on a closed account being listed.
  account.closure = { requestedAt: context.now, closedAt, goneAt: closedAt + LISTED_AFTER_CLOSURE };
  return {};
});

/** O8 */
export const removeAccount = writing(accountInput, ({ AccountId }, organization, { now, scaled }) => {
  const account = requireAccount(organization, AccountId);
  if (account === organization.management) {
    throw new AwsError("MasterCannotLeaveOrganizationException", "You can't remove the management account.");
  }
  if (now < account.joinedAt + scaled(WAIT_BEFORE_REMOVAL)) {
    throw constraintViolation("WAIT_PERIOD_ACTIVE", "An account can't be removed in its first four days.");
  }
  if (account.removalObstacle !== undefined) {
    throw constraintViolation(account.removalObstacle, "The member account is not ready to leave the organization.");
  }
  dropMember(organization, AccountId);
  return {};
});
