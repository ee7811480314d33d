import { notFound } from "./errors.ts";
import type { Account, Organization, Unit } from "./state.ts";

export function allAccounts({ management, members }: Organization): Account[] {
  return [management, ...members];
}

export function childrenOf(organization: Organization): (Account | Unit)[] {
  return [...organization.units, ...allAccounts(organization)];
}

/** Whatever can hold a policy. */
export function targetsOf(organization: Organization): (Organization["root"] | Account | Unit)[] {
  return [organization.root, ...childrenOf(organization)];
}

/** `what` is the start of the error code for a miss. */
export function requireIn<T extends { id: string }>(candidates: T[], id: string, what: string): T {
  const found = candidates.find((candidate) => candidate.id === id);
  if (!found) throw notFound(what, id);
  return found;
}

export function requireParent({ root, units }: Organization, id: string, what = "Parent"): void {
  requireIn([root, ...units], id, what);
}

export function requireAccount(organization: Organization, id: string): Account {
  return requireIn(allAccounts(organization), id, "Account");
}
