import { DEFAULT_ACCOUNT, partitionOf } from "../names.ts";
import type { RegionView } from "../region-view.ts";
import type { World } from "../world.ts";
import { hexFrom } from "./ids.ts";
import { attachManagedPolicies, detachAllPolicies, managedPolicies } from "./managed-policies.ts";
import { type Organization, SERVICE_CONTROL } from "./state.ts";

// O3. Both limits count the management account.
const ACCOUNT_LIMIT = 10;
const RAISED_ACCOUNT_LIMIT = 51;

function storedInPartition({ world, region }: RegionView): Organization[] {
  return (world.organizations ?? []).filter(({ partition }) => partition === partitionOf(region));
}

export function newOrganization(view: RegionView, featureSet: Organization["featureSet"]): Organization {
  const { account, now } = view;
  const partition = partitionOf(view.region);
  const predecessors = storedInPartition(view).filter(({ management }) => management.id === account);
  const seed = `${partition}/${account}/${predecessors.length}`;
  const root = { id: `r-${hexFrom(`root/${seed}`, 4)}`, tags: {} };
  const email = `management-${account}@example.com`;
  const organization: Organization = {
    id: `o-${hexFrom(seed, 10)}`,
    partition,
    featureSet,
    deleted: false,
    accountLimit: ACCOUNT_LIMIT,
    idsIssued: 0,
    finalizedAt: now,
    root,
    management: { id: account, name: "management", email, parentId: root.id, roleName: "", tags: {}, joinedAt: now },
    members: [],
    creations: [],
    units: [],
    policies: featureSet === "ALL" ? managedPolicies() : [],
    policyTypes: featureSet === "ALL" ? [{ type: SERVICE_CONTROL, status: "ENABLED", settlesAt: now }] : [],
    serviceAccess: [],
  };
  for (const id of [root.id, account]) attachManagedPolicies(organization, id);
  return organization;
}

export function dropMember(organization: Organization, id: string): void {
  organization.members = organization.members.filter((member) => member.id !== id);
  detachAllPolicies(organization, id);
}

/** Completes the work that has ended by now. */
function settle(organization: Organization, now: number): void {
  for (const creation of organization.creations) {
    if (creation.finished || creation.account.joinedAt > now) continue;
    creation.finished = true;
    if (creation.failure !== undefined) continue;
    organization.members.push(structuredClone(creation.account));
    attachManagedPolicies(organization, creation.account.id);
  }
  for (const { id, closure } of organization.members) {
    if (closure && closure.goneAt <= now) dropMember(organization, id);
  }
  organization.policyTypes = organization.policyTypes.flatMap((entry) => {
    if (entry.settlesAt > now) return [entry];
    return entry.status === "PENDING_DISABLE" ? [] : [{ ...entry, status: "ENABLED" as const }];
  });
}

/** O14: every organization that the partition has had, up to date. */
export function organizationsInPartition(view: RegionView): Organization[] {
  const stored = storedInPartition(view);
  for (const organization of stored) settle(organization, view.now);
  if (stored.some(({ management }) => management.id === DEFAULT_ACCOUNT)) return stored;
  // The default account's organization is stored by its first write, so a world without one still has it.
  const initial = newOrganization({ ...view, account: DEFAULT_ACCOUNT, now: 0 }, "ALL");
  return [...stored, { ...initial, accountLimit: RAISED_ACCOUNT_LIMIT }];
}

/** The organization that the caller's account manages or belongs to. */
export function findOrganization(view: RegionView): Organization | undefined {
  return organizationsInPartition(view).find(
    ({ deleted, management, members }) => !deleted && [management, ...members].some(({ id }) => id === view.account),
  );
}

export function saveOrganization(world: World, organization: Organization): void {
  world.organizations = [...(world.organizations ?? []).filter(({ id }) => id !== organization.id), organization];
}
