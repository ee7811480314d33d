import { askIfAllowed } from "../../../aws/aws.ts";
import type { Step } from "../../../model/step.ts";
import { move } from "../../organizations/account/plan.ts";
import { findByEmail, identifyAccount, isBeingCreated, stateOf } from "../../organizations/account/search.ts";
import { ORGANIZATIONS, organizationsApi, Reader } from "../../organizations/service.ts";
import { accountKey, isRoot, ORGANIZATION_KEY, readParent, readRoot, unitKey } from "../../organizations/tree.ts";
import { actionsOf } from "../../shared/permissions.ts";
import {
  type Draft,
  type Edits,
  type Existing,
  type Found,
  type ReadContext,
  type Removal,
  type TypeOverrides,
  textIn,
  type Write,
} from "./overrides.ts";

const FIXED = ["AccountName", "Email", "RoleName"];

const readerOf = ({ aws, region, caller }: ReadContext): Reader => new Reader(aws, { region }, caller);

function parentOf({ properties: { ParentIds } }: Found): string | undefined {
  return Array.isArray(ParentIds) ? ParentIds[0] : undefined;
}

const common = (actions: Readonly<Record<string, string>>): TypeOverrides => ({
  global: true,
  api: (operation) => organizationsApi(actions[operation] ?? ""),
  // The handler reports every constraint as a permanent limit, even these transient ones (C25).
  classify: ({ message }, now) => {
    if (/in progress at a time|close at a time/i.test(message)) return { class: "busy" };
    const starting = /still initializing|hasn.t finished initializing/i.test(message);
    return starting
      ? ORGANIZATIONS.classify?.({ action: "", code: "FinalizingOrganizationException", message }, now)
      : undefined;
  },
});

/** The schema does not say that these cannot change (C22, C25). */
function editAccount({ compare }: Draft): Edits {
  const comparison = compare();
  const unplanned = comparison.changes.filter(({ path }) => FIXED.includes(path));
  const changes = comparison.changes.filter((change) => !unplanned.includes(change));
  const problems = unplanned.map(({ path }) => ({
    cause: `its ${path} differs, and Organizations cannot change that`,
    remedy: "Change it in the account's own settings, or put the value back.",
  }));
  // Every patch carries the role, so a changed one would make every patch fail.
  const roleChanged = unplanned.some(({ path }) => path === "RoleName");
  const edits = changes.length > 0 && !roleChanged ? [{ id: "update", summary: "update it", changes }] : [];
  return { comparison, edits, replace: [], problems, unplanned: roleChanged ? comparison.changes : unplanned };
}

/**
 * A closed account stays listed for 90 days (O7), so it leaves its unit, or the unit could not go. It does so only once
 * it is closed, so that an account which AWS refuses to close stays under its unit's policies.
 */
function closure({ region, found, inspection: { rootId } }: Existing): Removal {
  const leaving = { id: "leave", after: ["delete"] };
  const moves = rootId === undefined ? [] : [move(found.identifier, parentOf(found), rootId, leaving)];
  const afterwards = moves.map((step): Step<Write> => {
    const send: Write["send"] = (aws) =>
      aws
        .channel(ORGANIZATIONS, region)
        .write(step.call, step.request)
        .then(() => ({}));
    return { ...step, request: { api: organizationsApi(step.call), send } };
  });
  return { afterwards, summary: `close the account ${found.identifier}`, loses: "the account and all that is in it" };
}

/** Cloud Control reports a closed account as not found. */
async function closedInUnit(context: ReadContext, identifier: string): Promise<Found | undefined> {
  const reader = readerOf(context);
  const account = await findByEmail(reader, textIn(context.state, "Email") ?? "", true);
  if (account?.Id !== identifier || stateOf(account) === "ACTIVE") return undefined;
  // With a role of its own, a Resource's credentials may not be allowed this read.
  const asked = await askIfAllowed(readParent(reader, identifier));
  const parentId = "answer" in asked ? asked.answer : undefined;
  return isRoot(parentId) ? undefined : { identifier, properties: { ParentIds: [parentId ?? ""] }, isDeleted: true };
}

export const accountOverrides: TypeOverrides = {
  ...common({ create: "CreateAccount", read: "ListParents", update: "MoveAccount", delete: "CloseAccount" }),
  identify: (state) => identifyAccount(textIn(state, "Email")),
  claimForIdentifier: (identifier) => identifier,
  links: (_region, state) => {
    const email = textIn(state, "Email");
    return { provides: email === undefined ? [] : [accountKey(email)], after: [ORGANIZATION_KEY] };
  },
  find: async (context, fresh = false) => {
    const account = await findByEmail(readerOf(context), textIn(context.state, "Email") ?? "", fresh);
    return account && stateOf(account) === "ACTIVE" ? account.Id : undefined;
  },
  isBeingCreated: (context) => isBeingCreated(readerOf(context), textIn(context.state, "AccountName")),
  inspect: async (context, found, { removing }) => ({
    rootId: removing && !isRoot(parentOf(found)) ? (await readRoot(readerOf(context)))?.Id : undefined,
    createdAt: Date.parse(textIn(found.properties, "JoinedTimestamp") ?? "") || undefined,
  }),
  coexists: () => true,
  permissions: actionsOf("organizations", "ListAccounts ListCreateAccountStatus ListParents ListRoots", "MoveAccount"),
  edit: editAccount,
  removal: closure,
  remainsOf: closedInUnit,
};

export const unitOverrides: TypeOverrides = {
  ...common({
    create: "CreateOrganizationalUnit",
    read: "DescribeOrganizationalUnit",
    update: "UpdateOrganizationalUnit",
    delete: "DeleteOrganizationalUnit",
  }),
  claimForIdentifier: (identifier) => identifier,
  links: (_region, state) => ({
    provides: [unitKey(textIn(state, "ParentId"), textIn(state, "Name") ?? "")],
    after: [ORGANIZATION_KEY],
  }),
  // Only siblings cannot share a name (O10).
  coexists: () => true,
};
