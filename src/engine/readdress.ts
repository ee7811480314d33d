import { type Address, addressOf } from "../model/address.ts";
import { formatTime } from "../model/duration.ts";
import type { ExternalResource, FormerResource, ResourceRecord } from "../model/record.ts";
import type { Transfer } from "../model/transfer.ts";
import { hasSpentGuard, unguardedPolicies } from "./lifecycle/deletion-guard.ts";
import { ownerTagOf } from "./lifecycle/ownership.ts";

// A record as it is at another address, or in another stack. All of this is pure.

const IMPORTED = "Imported";

/** `addresses` maps those of objects. A deposed instance follows its object. */
export function readdressed(record: ResourceRecord, addresses: ReadonlyMap<Address, Address>): ResourceRecord {
  const mapped = (address: Address): Address => address.replace(/^[^~]+/, (object) => addresses.get(object) ?? object);
  const { manifest, external, replacedBy } = record;
  const address = mapped(record.address);
  const [name = "", namespace] = address.replace(/~.*/, "").split("/").slice(1).toReversed();
  // A ProviderConfig in the object's namespace has that namespace in its key.
  const near = `${manifest.metadata.namespace ?? ""}/`;
  const isNear = record.providerConfig.startsWith(near);
  return {
    ...record,
    address,
    manifest: { ...manifest, metadata: { ...manifest.metadata, name, namespace } },
    providerConfig: isNear ? `${namespace ?? ""}/${record.providerConfig.slice(near.length)}` : record.providerConfig,
    dependsOn: record.dependsOn.map(mapped),
    replacedBy: replacedBy && mapped(replacedBy),
    external: external && {
      ...external,
      dependsOn: external.dependsOn?.map(mapped),
      // A resource that has no identity in AWS is claimed by its address.
      claim: external.claim?.replace(/(?<= )\S+$/, (last) => (last === record.address ? address : last)),
    },
  };
}

/** The tag that the source was allowed to overwrite may still be there, if the source never came to do so. */
function takenFrom<Held extends ExternalResource | FormerResource>(external: Held, stackId: string): Held {
  const { adoptedFrom, formerOwnerTags = [], intentId } = external;
  return {
    ...external,
    adoptedFrom: ownerTagOf(stackId, intentId),
    formerOwnerTags: adoptedFrom === undefined ? undefined : [...new Set([...formerOwnerTags, adoptedFrom])],
  };
}

/** The record for the stack that takes it over from `stackId`. That stack rewrites the owner tag at its first check. */
export function imported(
  record: ResourceRecord,
  stackId: string,
  { id, at, from }: Pick<Transfer, "id" | "at" | "from">,
): ResourceRecord {
  const { external, policies, status, generation } = record;
  const synced = {
    type: "Synced",
    status: "False",
    reason: IMPORTED,
    message: `It was imported from ${from}, and has not been checked since.`,
    lastTransitionTime: formatTime(at),
    observedGeneration: generation,
  } as const;
  return {
    ...record,
    fence: undefined,
    transferId: id,
    mayOmitNamespace: undefined,
    external: external && {
      ...takenFrom(external, stackId),
      former: external.former?.map((left) => takenFrom(left, stackId)),
    },
    policies: hasSpentGuard(record) ? unguardedPolicies(policies) : policies,
    status: { ...status, conditions: [...status.conditions.filter(({ type }) => type !== "Synced"), synced] },
  };
}

/** Whether no pass has run on it since its import. Each pass stores a new status before any write to AWS. */
export function isAsImported({ status }: ResourceRecord): boolean {
  return status.conditions.some(({ reason }) => reason === IMPORTED);
}

export const withoutNamespace = ({ kind, manifest }: ResourceRecord): Address =>
  addressOf(kind, manifest.metadata.name);

/** Where else an operator's record may find its manifest, until one has been applied to it. */
export function otherAddressOf(record: ResourceRecord | undefined): Address | undefined {
  return record?.mayOmitNamespace && isAsImported(record) ? withoutNamespace(record) : undefined;
}
