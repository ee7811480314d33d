import type { Address } from "../model/address.ts";
import { append } from "../model/collections.ts";
import type { Kind } from "../model/kind.ts";
import { type Location, locationKey } from "../model/location.ts";
import type { ExternalResource, ResourceRecord } from "../model/record.ts";
import type { Problem } from "../model/step.ts";
import { isKnown } from "../model/values.ts";
import type { Located } from "./graph/claims.ts";

// Where the server chooses the id, a rename can look like a delete and a create. The create goes first, so that if the
// server refuses it as a duplicate, the resource is still there.

const sortKey = (kind: Kind, spec: unknown, location: Location): string =>
  `${kind.name} ${kind.identify(spec).type} ${locationKey(location)}`;

function nameOf(kind: Kind, spec: unknown): string {
  const name = kind.identify(spec).uniqueName?.name;
  return name !== undefined && isKnown(name) ? name : "";
}

/** Returns, for a resource that is to be removed, the new manifests that may be meant for it. */
export function possibleRenames(
  located: readonly Located[],
  records: ReadonlyMap<Address, ResourceRecord>,
): (kind: Kind, external: ExternalResource) => readonly Address[] {
  const [bySort, byName] = [new Map<string, Address[]>(), new Map<string, Address[]>()];
  for (const { kind, resource, location } of located) {
    const { address, spec, policies } = resource;
    if (
      !kind.identify(spec).mayConflict ||
      !policies.create ||
      records.get(address)?.external?.externalName !== undefined
    )
      continue;
    append(bySort, sortKey(kind, spec, location), address);
    append(byName, `${sortKey(kind, spec, location)} ${nameOf(kind, spec)}`, address);
  }
  return (kind, { spec, location, identity }) => {
    if (identity !== undefined) return [];
    const [sort, name] = [sortKey(kind, spec, location), nameOf(kind, spec)];
    if (name === "") return bySort.get(sort) ?? [];
    return [...(byName.get(`${sort} ${name}`) ?? []), ...(byName.get(`${sort} `) ?? [])];
  };
}

export function failedRenameProblem(old: Address, created: Address): Problem {
  return {
    cause: `${created}, of the same type, could not be created, and may be meant for this resource`,
    remedy: `If it is, run "evenkeel move ${old} ${created}". If not, mend that one, or run "evenkeel destroy ${old}".`,
  };
}
