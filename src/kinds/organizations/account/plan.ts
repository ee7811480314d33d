import { AccountAlreadyClosedException } from "@aws-sdk/client-organizations";
import type { PlanRequest, RemovalRequest } from "../../../model/kind.ts";
import type { Plan, Problem, Step } from "../../../model/step.ts";
import { knownLater } from "../../../model/values.ts";
import { additionsOf, Comparison, type Fields, fieldsFrom } from "../../shared/comparison.ts";
import { tagFields, withOwnerTag } from "../../shared/tags.ts";
import { refusedCreation, stepOf, tagList, type Write, withTagSteps } from "../steps.ts";
import { isRoot } from "../tree.ts";
import { CLOSING, type LiveAccount } from "./observe.ts";
import type { AccountSpec } from "./spec.ts";

type Request = PlanRequest<AccountSpec, LiveAccount>;

function fieldsOf({ name, email, parentId, tags }: AccountSpec): Fields {
  return fieldsFrom([["name", name], ["email", email?.toLowerCase()], ["parentId", parentId], ...tagFields(tags)]);
}

export function move(
  AccountId: string,
  from: string | undefined,
  to: string,
  details: Partial<Step> = {},
): Step<Write> {
  const input = { AccountId, SourceParentId: from, DestinationParentId: to };
  return stepOf("MoveAccount", (client) => client.moveAccount(input), {
    id: "move",
    summary: `move it to ${isRoot(to) ? "the root" : to}`,
    changes: [{ path: "parentId", from: from ?? null, to }],
    ...details,
  });
}

function planCreation({ spec, initial, ownerTag, creationContext }: Request): Plan<Write> {
  if (creationContext?.closed) {
    const cause = `${spec.email ?? "it"} is the closed account ${creationContext.closed}, and AWS never reuses an email`;
    return { steps: [], problems: [{ cause, remedy: "Choose another email, or ask AWS Support to reopen it." }] };
  }
  const { name, email, parentId, roleName, iamUserAccessToBilling, tags } = initial;
  const input = {
    AccountName: name,
    Email: email,
    RoleName: roleName,
    IamUserAccessToBilling: iamUserAccessToBilling,
    Tags: tagList(withOwnerTag(tags, ownerTag)),
  };
  const request: Write = async (client) => {
    const { CreateAccountStatus: status } = await client.createAccount(input);
    return { stateUpdate: { privateState: status?.Id === undefined ? null : { requestId: status.Id } } };
  };
  const sent = fieldsFrom(Object.entries({ name, email, roleName, iamUserAccessToBilling }));
  const create = stepOf("CreateAccount", request, {
    id: "create",
    effect: "create",
    summary: `create the account ${name}`,
    changes: additionsOf(new Map([...sent, ...tagFields(tags)])),
    claims: [...fieldsOf({ ...spec, parentId: undefined }).keys()],
  });
  // Every new account lands under the root (O1).
  const moves = parentId && !isRoot(parentId) ? [move(knownLater(), undefined, parentId, { after: [create.id] })] : [];
  return refusedCreation(initial, ownerTag) ?? { steps: [create, ...moves] };
}

/** No read shows these, so an edit to one, or another value in an adopted account, would go unseen (O9). */
function unverifiedNotes(initial: AccountSpec): string[] {
  return (["roleName", "iamUserAccessToBilling"] as const)
    .filter((field) => initial[field] !== undefined)
    .map((field) => `${field} is unverified: AWS takes it only when it creates the account, and never returns it`);
}

export function planAccount(request: Request): Plan<Write> {
  const { spec, initial, live, createdAt } = request;
  if (!live?.account) return planCreation(request);
  const { account, rootId = account.parentId } = live;
  const completing = createdAt !== undefined;
  const wanted = completing ? { ...spec, parentId: initial.parentId } : spec;
  const comparison = new Comparison(fieldsOf(wanted), fieldsOf(initial), fieldsOf(account), request, fieldsOf(spec));
  const unplanned = comparison.changes(["name", "email"]);
  const problems: Problem[] = unplanned.map(({ path, from }) => ({
    cause: `its ${path} is "${from}", which Organizations cannot change`,
    remedy: "Change it in the account's own settings, or put that value in the manifest.",
  }));
  if (account.state === "SUSPENDED")
    problems.push({ cause: "AWS has suspended the account", remedy: "Ask AWS Support why." });
  const steps = comparison.changes(["parentId"], rootId).map((change) =>
    move(account.id, account.parentId, String(change.to), {
      claims: comparison.claims([change]),
      completesCreation: completing,
    }),
  );
  const waitingFor = account.state === "PENDING_ACTIVATION" ? "the account to be activated" : undefined;
  const plan = {
    steps,
    problems,
    unplanned,
    notes: unverifiedNotes(initial),
    waitingFor,
    changing: steps.length > 0 ? ["parentId"] : [],
  };
  return withTagSteps(plan, comparison, request, { id: account.id, tags: account.readTags });
}

/**
 * A closed account stays listed for 90 days (O7), so it leaves its unit, or the unit could not go. It does so only once
 * it is closed, so that an account which AWS refuses to close stays under its unit's policies.
 */
export function planAccountClosure({
  live: { account, rootId },
}: RemovalRequest<AccountSpec, LiveAccount>): Plan<Write> {
  if (!account) return { steps: [] };
  const moves =
    rootId === undefined ? [] : [move(account.id, account.parentId, rootId, { id: "leave", after: ["close"] })];
  if (account.state === "PENDING_CLOSURE") return { steps: [], waitingFor: "the account to close" };
  if (account.state === "CLOSED") return { steps: moves, allowsSuccessor: true };
  const request: Write = (client) =>
    client.closeAccount({ AccountId: account.id }).catch((error: unknown) => {
      if (!(error instanceof AccountAlreadyClosedException)) throw error;
      return {};
    });
  const close = stepOf("CloseAccount", request, {
    id: "close",
    effect: "delete",
    summary: `close the account ${account.id}`,
    changes: [],
    loses: "the account and all that is in it",
    privateState: CLOSING,
  });
  return { steps: [close, ...moves], allowsSuccessor: true };
}
