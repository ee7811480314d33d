import { scopeOf } from "../../engine/graph/claims.ts";
import type { Address } from "../../model/address.ts";
import { describeCycle, Graph } from "../../model/graph.ts";
import type { Location } from "../../model/location.ts";
import type { Resource } from "../../model/resource.ts";

/** Why a resource cannot be worked on, given the others. */
type Unfounded = { readonly lacks: Address } | { readonly cycle: string };

/** Finds the resources that wait for each other, or build on one that is not among them. */
export function findUnfounded(
  resources: ReadonlyMap<Address, Resource>,
  locations: ReadonlyMap<Address, Location>,
): Map<Address, Unfounded> {
  const found = new Map<Address, Unfounded>();
  const dependants = new Map<Address, Address[]>();
  for (const { address, dependsOn } of resources.values()) {
    for (const other of dependsOn) {
      if (!resources.has(other)) found.set(address, { lacks: other });
      if (!dependants.get(other)?.push(address)) dependants.set(other, [address]);
    }
  }
  for (;;) {
    for (const lacks of found.keys())
      for (const address of dependants.get(lacks) ?? []) if (!found.has(address)) found.set(address, { lacks });
    const nodes = [...resources.values()].flatMap(({ address, links, dependsOn }) => {
      const location = locations.get(address);
      return found.has(address) || !location ? [] : { address, links, dependsOn, scope: scopeOf(location) };
    });
    const before = found.size;
    for (const cycle of new Graph(nodes).cycles()) {
      // Only what a manifest says can be at fault, so a link that is merely implied does not stop its owner.
      const culprits = cycle.filter((node, at) => node.dependsOn.includes(cycle[at + 1]?.address ?? ""));
      const why = { cycle: describeCycle(cycle) };
      for (const { address } of culprits.length > 0 ? culprits : cycle) found.set(address, why);
    }
    if (found.size === before) return found;
  }
}
