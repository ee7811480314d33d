import type { Site } from "../service.ts";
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

export function inspectOrganization(site: Site): OrganizationState | undefined {
  const organization = structuredClone(findOrganization(site));
  if (!organization) return undefined;
  return {
    id: organization.id,
    rootId: organization.root.id,
    featureSet: organization.featureSet,
    enabledPolicyTypes: organization.policyTypes.filter(({ status }) => status === "ENABLED").map(({ type }) => type),
    serviceAccess: organization.serviceAccess.map(({ principal }) => principal),
    accounts: organization.members.map((account) => {
      const { id, name, email, parentId, roleName, tags } = account;
      return { id, name, email, state: accountState(account, site.now), parentId, roleName, tags };
    }),
    units: organization.units,
    policies: organization.policies.flatMap(({ awsManaged, ...policy }) => (awsManaged ? [] : [policy])),
  };
}

export function failNextAccount(world: World, reason: string): void {
  world.accountFailures = [...(world.accountFailures ?? []), reason];
}

export function setRemovalObstacle(site: Site, reason: string | undefined): void {
  const member = organizationsInPartition(site)
    .flatMap(({ members }) => members)
    .find(({ id }) => id === site.account);
  if (!member) throw new Error(`The sandbox has no member account ${site.account}`);
  if (reason === undefined) delete member.removalObstacle;
  else member.removalObstacle = reason;
}
