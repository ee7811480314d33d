import type { Account } from "@aws-sdk/client-organizations";
import { MINUTE } from "../../../model/clock.ts";
import type { Evidence } from "../../../model/evidence.ts";
import type { FailureDetails } from "../../../model/failure.ts";
import { isObject } from "../../../model/json.ts";
import type { Observation, ObservedResource, ObserveRequest } from "../../../model/kind.ts";
import type { Tags } from "../../shared/tags.ts";
import { ownershipFromTags } from "../../shared/tags.ts";
import type { Reader } from "../service.ts";
import { readTagsIfNeeded } from "../steps.ts";
import { isRoot, readParent, readRoot } from "../tree.ts";
import { describeAccount, findByEmail, isBeingCreated, nextCreationPoll, stateOf } from "./search.ts";
import type { AccountSpec } from "./spec.ts";

export interface LiveAccount {
  /** Undefined when it does not exist. */
  readonly account?: AccountSpec & { readonly id: string; readonly state: string; readonly readTags?: Tags };
  /** Read only when the account may have to move there. */
  readonly rootId?: string;
  /** The id of a closed account that has the email. */
  readonly closed?: string;
}

type Request = ObserveRequest<AccountSpec, LiveAccount>;
type Seen = Observation<LiveAccount>;

/** The private state of an account whose closure we have sent, and AWS has not refused. */
export const CLOSING = "closing";

/** How long an account that AWS says it has made may be missing from reads. */
const LONGEST_LAG = 30 * MINUTE;
const TRANSIENT_REASONS = ["INTERNAL_FAILURE", "CONCURRENT_ACCOUNT_MODIFICATION"];
const REMEDIES: Readonly<Record<string, string>> = {
  EMAIL_ALREADY_EXISTS: "Some AWS account has, or had, this email. Choose another.",
  INVALID_EMAIL: "Correct the email.",
  ACCOUNT_LIMIT_EXCEEDED: "Ask AWS to raise the quota of accounts. Closed ones count for 90 days.",
};
const READINESS: Readonly<Record<string, ObservedResource["readiness"]>> = {
  ACTIVE: "Available",
  PENDING_ACTIVATION: "Creating",
  PENDING_CLOSURE: "Deleting",
};

function failureOf(reason = "INTERNAL_FAILURE"): FailureDetails {
  const message = `CreateAccount failed: ${reason}`;
  if (TRANSIENT_REASONS.includes(reason)) return { class: "transient", code: reason, message };
  const remedy = REMEDIES[reason] ?? "Fix that in the management account, then apply again.";
  // No reason is about a dependency, and AWS keeps a record of every failed request.
  return { class: "permanent", code: reason, message, remedy, isFinal: true };
}

async function observed(reader: Reader, request: Request, found: Account): Promise<Seen> {
  const { Id: id = "", Name: name, Email: email } = found;
  const { spec, owned, removing } = request;
  const isOurClosure = request.privateState === CLOSING;
  // Some servers still call a closed account SUSPENDED. It counts as closed only if we closed it.
  const state = isOurClosure && stateOf(found) === "SUSPENDED" ? "CLOSED" : stateOf(found);
  const mustLeaveUnit = isOurClosure && removing && !request.kept;
  const parentId = state !== "CLOSED" || mustLeaveUnit ? await readParent(reader, id) : undefined;
  if (state === "CLOSED" && isRoot(parentId)) return { state: "absent", creationContext: { closed: id } };
  const isReopened = isOurClosure && !removing && state === "ACTIVE";
  const tags = await readTagsIfNeeded(reader, id, request);
  const leavesUnit = !isRoot(parentId) && (removing || (spec.parentId === undefined && owned.includes("parentId")));
  const rootId = leavesUnit ? (await readRoot(reader))?.Id : undefined;
  return {
    state: "present",
    live: { account: { id, name, email, parentId, state, tags: tags ?? {}, readTags: tags }, rootId },
    stateUpdate: { externalName: id, fingerprint: id, privateState: request.intent || isReopened ? null : undefined },
    readiness: READINESS[state] ?? "Unavailable",
    ...ownershipFromTags(tags),
    createdAt: found.JoinedTimestamp?.getTime(),
    atProvider: {
      id,
      arn: found.Arn,
      name,
      email,
      parentId,
      state,
      status: found.Status,
      joinedMethod: found.JoinedMethod,
      joinedTimestamp: found.JoinedTimestamp?.toISOString(),
      tagsAll: tags,
    },
  };
}

/** Follows a create of ours, by its request id if the reply came, and otherwise as O5 says. */
async function observeCreation(
  reader: Reader,
  request: Request,
  { at: since, tagged }: NonNullable<Request["intent"]>,
): Promise<Seen> {
  const { spec, privateState, externalName } = request;
  const now = (): number => reader.aws.clock.now();
  const pending = (waitingFor: string): Seen => ({
    state: "pending",
    waitingFor,
    stateUpdate: { lookAgainAt: nextCreationPoll(now(), since) },
  });
  if (externalName !== undefined) {
    const made = await describeAccount(reader, externalName);
    if (made) return observed(reader, request, made);
    if (now() < since + LONGEST_LAG) return pending("the new account to show in reads");
  }

  const CreateAccountRequestId = isObject(privateState) && !externalName ? String(privateState.requestId) : undefined;
  const { CreateAccountStatus: status } =
    (CreateAccountRequestId &&
      (await reader.find("DescribeCreateAccountStatus", (client) =>
        client.describeCreateAccountStatus({ CreateAccountRequestId }),
      ))) ||
    {};
  if (status?.State === "IN_PROGRESS") return pending("AWS to create the account");
  if (status?.State === "SUCCEEDED" && status.AccountId) {
    const stateUpdate = { externalName: status.AccountId, lookAgainAt: now() };
    return { state: "pending", waitingFor: "the new account to show in reads", stateUpdate };
  }

  if (await isBeingCreated(reader, spec.name))
    return pending("a request for an account of this name, which may be ours");
  const found = await findByEmail(reader, spec.email ?? "", true);
  const seen = found && (await observed(reader, request, found));
  const failure = status?.State === "FAILED" ? failureOf(status.FailureReason) : undefined;
  if (seen?.state !== "present")
    return { state: "absent", creationContext: seen?.state === "absent" ? seen.creationContext : undefined, failure };
  // The email is unique, but anyone may have used it.
  const evidence: Evidence = {
    create: failure ? { result: "rejected" } : { result: "unanswered", at: since, tagged },
    ownerTag: seen.ownerTag,
    createdAt: seen.createdAt,
  };
  return failure && request.madeByOurCreate(evidence) === "no" ? { state: "absent", failure } : { ...seen, evidence };
}

export async function observeAccount(reader: Reader, request: Request): Promise<Seen> {
  const { spec, intent, externalName: id = spec.id } = request;
  if (intent) return observeCreation(reader, request, intent);
  const found =
    id === undefined ? await findByEmail(reader, spec.email ?? "", false) : await describeAccount(reader, id);
  return found ? observed(reader, request, found) : { state: "absent" };
}
