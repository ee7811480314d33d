import type { Address } from "../../model/address.ts";
import type { ResourceRecord } from "../../model/record.ts";
import type { Policies, Resource } from "../../model/resource.ts";

// A record can hold a resource that its manifest has never managed, as when a renamed object also has another key.
// Until the manifest has managed the resource, the record's policies forbid deleting or replacing it.

interface Guard {
  /** A write from this time on is the new holder's. */
  readonly since: number;
  /** What the manifest itself says, which applies once the guard is lifted. */
  readonly own: Pick<Policies, "delete" | "keptBecause">;
}

/** The guard is stored with the policies. A release that does not know it still keeps the resource. */
type GuardedPolicies = Policies & { readonly guard?: Guard };

const guardOf = ({ guard }: GuardedPolicies): Guard | undefined => guard;

export function guardedPolicies(policies: Policies, address: Address, since: number): GuardedPolicies {
  const own = guardOf(policies)?.own ?? { delete: policies.delete, keptBecause: policies.keptBecause };
  const keptBecause = own.delete ? `${address} has never managed it` : own.keptBecause;
  return { ...policies, delete: false, keptBecause, guard: { since, own } };
}

export function unguardedPolicies({ guard, ...policies }: GuardedPolicies): Policies {
  return guard ? { ...policies, delete: guard.own.delete, keptBecause: guard.own.keptBecause } : policies;
}

/** The record of one that has just taken a resource over. The giver's `Synced` says nothing about the taker. */
export function guardedRecord(record: ResourceRecord, now: number): ResourceRecord {
  const { address, policies, status, history } = record;
  const since = Math.max(now, (history.at(-1)?.at ?? 0) + 1);
  const conditions = status.conditions.filter(({ type }) => type !== "Synced");
  return { ...record, policies: guardedPolicies(policies, address, since), status: { ...status, conditions } };
}

/** When the record's guard began, unless it has none or has since settled or written to the resource. */
export function guardedSince({ policies, external, removing, status, history }: ResourceRecord): number | undefined {
  const since = guardOf(policies)?.since;
  if (since === undefined || !external) return undefined;
  // Taking the owner tag off is not managing.
  if (removing) return since;
  const hasSettled = status.conditions.some((condition) => condition.type === "Synced" && condition.status !== "False");
  const hasWritten = history.some(({ at, error }) => at >= since && error === undefined);
  return hasSettled || hasWritten ? undefined : since;
}

export function hasSpentGuard(record: ResourceRecord): boolean {
  return guardOf(record.policies) !== undefined && guardedSince(record) === undefined;
}

export function withoutSpentGuard(record: ResourceRecord): ResourceRecord {
  return hasSpentGuard(record) ? { ...record, policies: unguardedPolicies(record.policies) } : record;
}

/** The resource as its record's guard allows it to be. */
export function guardedResource(resource: Resource, record: ResourceRecord | undefined): Resource {
  const since = record && guardedSince(record);
  if (since === undefined) return resource;
  return { ...resource, policies: guardedPolicies(resource.policies, resource.address, since) };
}
