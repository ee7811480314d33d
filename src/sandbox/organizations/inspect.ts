import type { RegionView } from "../region-view.ts";
import type { World } from "../world.ts";
import { type AccountState, accountState } from "./accounts.ts";
import type { Organization, Policy, Tags, Unit } from "./state.ts";
import { findOrganization, organizationsInPartition } from "./store.ts";

export interface OrganizationState {
  id: string;
  rootId: string;
  featureSet: Organization["featureSet"];
  enabledPolicyTypes: string[];
  serviceAccess: string[];
  /** Without the management account. */
  accounts: {
    id: string;
    name: string;
    email: string;
    state: AccountState;
    parentId: string;
    roleName: string;
    tags: Tags;
  }[];
  units: Unit[];
  /** Without those that AWS manages. */
  policies: Omit<Policy, "awsManaged">[];
}

export function inspectOrganization(view: RegionView): OrganizationState | undefined {
  const organization = structuredClone(findOrganization(view));
  if (!organization) return undefined;
  return {
    id: organization.id,
    rootId: organization.root.id,
    featureSet: organization.featureSet,
    enabledPolicyTypes: organization.policyTypes.filter(({ status }) => status === "ENABLED").map(({ type }) => type),
    serviceAccess: organization.serviceAccess.map(({ principal }) => principal),
    accounts: organization.members.map((account) => {
      const { id, name, email, parentId, roleName, tags } = account;
      return { id, name, email, state: accountState(account, view.now), parentId, roleName, tags };
    }),
    units: organization.units,
    policies: organization.policies.flatMap(({ awsManaged, ...policy }) => (awsManaged ? [] : [policy])),
  };
}

export function failNextAccount(world: World, reason: string): void {
  world.accountFailures = [...(world.accountFailures ?? []), reason];
}

export function setRemovalObstacle(view: RegionView, reason: string | undefined): void {
  const member = organizationsInPartition(view)
    .flatMap(({ members }) => members)
    .find(({ id }) => id === view.account);
  if (!member) throw new Error(`The sandbox has no member account ${view.account}`);
  if (reason === undefined) delete member.removalObstacle;
  else member.removalObstacle = reason;
}
