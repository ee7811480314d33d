import { SECOND } from "../../model/clock.ts";
import { AwsError } from "../errors.ts";
import { after, type Context } from "../service.ts";
import { list, oneOf, struct, text } from "../shape.ts";
import { constraintViolation, invalidInput } from "./errors.ts";
import { issueAccountId, issueHex } from "./ids.ts";
import { reading, writing } from "./operation.ts";
import { page } from "./paging.ts";
import { paging, tagList } from "./requests.ts";
import type { Account, Creation, Organization } from "./state.ts";
import { organizationsInPartition } from "./store.ts";
import { withTags } from "./tags.ts";
import { allAccounts, requireIn } from "./tree.ts";

const CREATION_DURATION = 60 * SECOND;
const MAX_IN_PROGRESS = 5;

const createInput = struct(
  {
    Email: text({ min: 6, max: 64, pattern: "[^\\s@]+@[^\\s@]+\\.[^\\s@]+" }),
    AccountName: text({ min: 1, max: 50, pattern: "[\\u0020-\\u007E]+" }),
  },
  { RoleName: text({ pattern: "[\\w+=,.@-]{1,64}" }), IamUserAccessToBilling: oneOf("ALLOW", "DENY"), Tags: tagList },
);

function stateOf({ finished, failure }: Creation): "IN_PROGRESS" | "SUCCEEDED" | "FAILED" {
  if (!finished) return "IN_PROGRESS";
  return failure === undefined ? "SUCCEEDED" : "FAILED";
}

/** O1, O5: it has the name but not the email. */
function statusRecord(creation: Creation): object {
  const { id, requestedAt, finished, failure, account } = creation;
  const State = stateOf(creation);
  return {
    Id: id,
    AccountName: account.name,
    State,
    RequestedTimestamp: requestedAt / SECOND,
    CompletedTimestamp: finished ? account.joinedAt / SECOND : undefined,
    AccountId: State === "SUCCEEDED" ? account.id : undefined,
    FailureReason: finished ? failure : undefined,
  };
}

/** O3, O4 */
function checkRoom(organization: Organization, now: number): void {
  if (now < organization.finalizedAt) {
    throw new AwsError("FinalizingOrganizationException", "Your organization is still initializing. Try again later.");
  }
  const inProgress = organization.creations.filter(({ finished }) => !finished);
  const arriving = inProgress.filter(({ failure }) => failure === undefined);
  if (allAccounts(organization).length + arriving.length >= organization.accountLimit) {
    throw constraintViolation("ACCOUNT_NUMBER_LIMIT_EXCEEDED", "You have exceeded the allowed number of AWS accounts.");
  }
  if (inProgress.length >= MAX_IN_PROGRESS) {
    throw constraintViolation(
      "ACCOUNT_CREATION_RATE_LIMIT_EXCEEDED",
      "You have exceeded the number of accounts that can be in progress at a time.",
    );
  }
}

/** O2, O5. Requests are never forgotten, so they hold every email that was ever given out. */
function failureOf(account: Account, organization: Organization, context: Context): string | undefined {
  const scripted = context.world.accountFailures?.[0];
  if (scripted !== undefined) {
    context.onSuccess(() => context.world.accountFailures?.shift());
    return scripted;
  }
  const hasEmail = ({ email }: Account): boolean => email.toLowerCase() === account.email.toLowerCase();
  const holdsEmail = (other: Creation): boolean => other.failure === undefined && hasEmail(other.account);
  const holder = organization.creations.find(holdsEmail);
  if (holder && !holder.finished && holder.account.name === account.name) return "CONCURRENT_ACCOUNT_MODIFICATION";
  const taken = organizationsInPartition(context).some(
    ({ management, creations }) => hasEmail(management) || creations.some(holdsEmail),
  );
  return taken ? "EMAIL_ALREADY_EXISTS" : undefined;
}

export const createAccount = writing(createInput, (input, organization, context) => {
  const { RoleName = "OrganizationAccountAccessRole" } = input;
  if (RoleName.startsWith("AWSServiceRoleFor")) {
    throw invalidInput("INVALID_ROLE_NAME", "A role name can't begin with the reserved prefix AWSServiceRoleFor.");
  }
  const account: Account = {
    id: issueAccountId(organization),
    name: input.AccountName,
    email: input.Email,
    parentId: organization.root.id,
    roleName: RoleName,
    tags: withTags({}, input.Tags),
    joinedAt: after(context, CREATION_DURATION),
    removalObstacle: "MEMBER_ACCOUNT_PAYMENT_INSTRUMENT_REQUIRED",
  };
  checkRoom(organization, context.now);
  const id = `car-${issueHex(organization, 32)}`;
  const creation: Creation = { id, requestedAt: context.now, finished: false, account };
  const failure = failureOf(account, organization, context);
  if (failure !== undefined) creation.failure = failure;
  organization.creations.push(creation);
  return { CreateAccountStatus: statusRecord(creation) };
});

export const describeCreateAccountStatus = reading(
  struct({ CreateAccountRequestId: text({ pattern: "car-[a-z0-9]{8,32}" }) }),
  ({ CreateAccountRequestId }, { creations }) => ({
    CreateAccountStatus: statusRecord(requireIn(creations, CreateAccountRequestId, "CreateAccountStatus")),
  }),
);

export const listCreateAccountStatus = reading(
  struct({}, { States: list(oneOf("IN_PROGRESS", "SUCCEEDED", "FAILED")), ...paging }),
  (input, { creations }, context) => {
    const { States = [] } = input;
    const wanted = creations.filter((creation) => States.length === 0 || States.includes(stateOf(creation)));
    return page("CreateAccountStatuses", wanted.map(statusRecord), input, context);
  },
);
