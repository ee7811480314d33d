import type { Lease, LeaseOptions } from "../kube/lease.ts";
import { FORMAT_KEY } from "../store/packing.ts";

// The Leases of sharded replicas. All of these names are part of the stored format.
// `group` is the name of the Lease that a single leader of the same objects would hold.

const FORMAT = "1";
/** What the replicas hold that Lease as, together. It has the format, so that replicas of two formats never work at once. */
export const GROUP_IDENTITY = `evenkeel-shards-v${FORMAT}`;
const GROUP_LABEL = "evenkeel.dev/shards-of";
/** On a replica's Lease: `true` from when it has read the objects until it is told to stop. */
export const ACCEPTING_KEY = "evenkeel.dev/accepts-accounts";

export const selectorOf = (group: string): string => `${GROUP_LABEL}=${group}`;
export const accountLeaseName = (group: string, account: string): string => `${group}-account-${account}`;

/** An identity is `HOST_ID`. */
export const replicaLeaseName = (group: string, identity: string): string =>
  `${group}-replica-${identity.slice(identity.lastIndexOf("_") + 1)}`;

export function metadataOf(group: string): NonNullable<LeaseOptions["metadata"]> {
  return { labels: { [GROUP_LABEL]: group }, annotations: { [FORMAT_KEY]: FORMAT } };
}

/** Undefined for a replica's Lease. */
export function accountOfLease(group: string, { metadata: { name } }: Lease): string | undefined {
  const prefix = accountLeaseName(group, "");
  return name.startsWith(prefix) ? name.slice(prefix.length) : undefined;
}

/** Why a Lease must be left alone, if it must. */
export function refusalOf({ metadata: { namespace, name, annotations } }: Lease): string | undefined {
  const format = annotations?.[FORMAT_KEY];
  if (format === FORMAT) return undefined;
  return `The Lease ${namespace}/${name} has format ${format ?? "(none)"}, and this evenkeel reads only ${FORMAT}. Use the evenkeel that wrote it, or delete the Lease once that one has stopped.`;
}
