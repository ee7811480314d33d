import type { Address } from "../model/address.ts";
import { append } from "../model/collections.ts";
import type { Kind } from "../model/kind.ts";
import { locationKey } from "../model/location.ts";
import type { ExternalResource } from "../model/record.ts";
import type { Resource } from "../model/resource.ts";
import { isKnown } from "../model/values.ts";
import { type Located, locatedAt } from "./graph/claims.ts";
import { unknownInputs, type Values } from "./graph/values.ts";
import type { UniqueNames } from "./unique-names.ts";

/** Manifests of one sort that take the same values, so that their names become known together. */
interface Group {
  readonly members: readonly Located[];
  /** The first member as it was last bound, and what it then named. */
  sample?: { readonly resource: Resource; readonly identity: string | undefined };
  claims: Map<string | undefined, Address>;
  /** A member whose name is still unknown. */
  pending?: Located;
}

/** A manifest whose name is still unknown, and the resources that it waits for. */
export interface PendingName {
  readonly address: Address;
  readonly sources: readonly Address[];
}

/** What the manifests whose names were unknown at the start of a run have turned out to name. */
export class LateClaims {
  readonly #groups: readonly Group[];

  readonly #names: UniqueNames;

  constructor(nameless: readonly Located[], names: UniqueNames) {
    this.#names = names;
    const groups = new Map<string, Located[]>();
    for (const entry of nameless) {
      const { kind, resource, location } = entry;
      const inputs = resource.inputs.map(({ from, path }) => [from, path]);
      // One with no inputs waits for its kind to be prepared.
      const key =
        inputs.length > 0 ? [kind.name, kind.identify(resource.spec).type, location, inputs] : resource.address;
      append(groups, JSON.stringify(key), entry);
    }
    this.#groups = [...groups.values()].map((members) => ({ members, claims: new Map() }));
  }

  claimantOf(claim: string | undefined, learnt: Values): Address | undefined {
    if (claim === undefined) return undefined;
    for (const group of this.#groups) {
      this.#refresh(group, learnt);
      if (group.claims.has(claim)) return group.claims.get(claim);
    }
    return undefined;
  }

  /** A manifest that may yet turn out to name what this holding of this kind stands for. */
  pendingNameFor(kind: Kind, { spec, location }: ExternalResource, learnt: Values): PendingName | undefined {
    for (const group of this.#groups) {
      this.#refresh(group, learnt);
      const { pending } = group;
      if (pending?.kind !== kind || locationKey(pending.location) !== locationKey(location)) continue;
      if (kind.identify(pending.resource.spec).type !== kind.identify(spec).type) continue;
      return { address: pending.resource.address, sources: unknownInputs(pending.resource).map(({ from }) => from) };
    }
    return undefined;
  }

  #refresh(group: Group, learnt: Values): void {
    const { members, sample } = group;
    const [first] = members;
    if (!first) return;
    const resource = learnt.bind(sample?.resource ?? first.resource);
    const identity = first.kind.identify(resource.spec).name;
    if (resource === sample?.resource && identity === sample.identity && resource.inputs.length > 0) return;
    group.sample = { resource, identity };
    const located = members.map(({ location, kind, resource: unbound }) => {
      const bound = unbound === first.resource ? resource : learnt.bind(unbound);
      return locatedAt(location, kind, bound, undefined, this.#names);
    });
    group.claims = new Map(located.map(({ claim, resource: { address } }) => [claim, address] as const).reverse());
    group.pending = located.find((one) => !isKnown(one.identity) && unknownInputs(one.resource).length > 0);
  }
}
