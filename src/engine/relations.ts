import type { Address } from "../model/address.ts";
import { append } from "../model/collections.ts";
import { describeCycle, Graph, type GraphNode } from "../model/graph.ts";
import type { Neighbour, Neighbours } from "../model/links.ts";
import type { ResourceRecord } from "../model/record.ts";
import { UserError } from "../model/user-error.ts";
import { heldClaimOf, type Located, scopeOf } from "./graph/claims.ts";

/** One job's place among the others. */
export interface Relations {
  /** For a declared resource, those that must be Ready before it is written to. */
  readonly dependencies: readonly Address[];
  /** What it is part of, among the jobs that go the same way as its own. */
  readonly parents: readonly Address[];
  /** For a removal, the removals that must finish first. */
  readonly dependants: readonly Address[];
  /** For the removal of a part, the other parts of the same whole, when that is being deleted. */
  readonly siblings: readonly Address[];
  /** For a removal, a declared resource that is part of it. */
  readonly neededBy?: Address;
  readonly neighbours: Neighbours;
}

type Node = GraphNode & Neighbour;

const addressesOf = (nodes: readonly Node[]): Address[] => nodes.map(({ address }) => address);

export function isDeletable({ policies }: Pick<ResourceRecord, "policies">): boolean {
  return policies.delete && !policies.protect && !policies.paused;
}

function heldNode(record: ResourceRecord, disposition: Neighbour["disposition"]): Node[] {
  const { address, external } = record;
  // A dependency that only its planned replacement has does not keep this resource's removal waiting.
  const dependsOn = record.dependsOn.filter((other) => external?.dependsOn?.includes(other) ?? true);
  return external
    ? [
        {
          address,
          scope: scopeOf(external.location),
          links: external.links,
          dependsOn,
          disposition,
          spec: external.spec,
        },
      ]
    : [];
}

/** The records that were asked to go, and all that is part of one which will really be deleted. */
export function withParts(undeclared: readonly ResourceRecord[], asked: ReadonlySet<Address>): Set<Address> {
  const removing = new Set(undeclared.map(({ address }) => address).filter((address) => asked.has(address)));
  const nodes = undeclared.flatMap((record) => heldNode(record, isDeletable(record) ? "removing" : "kept"));
  const graph = new Graph(nodes);
  const parts = new Map<Address, Address[]>();
  for (const node of nodes)
    for (const { address, disposition } of graph.parentsOf(node))
      if (disposition === "removing") append(parts, address, node.address);
  // A set's iterator also visits what is added meanwhile.
  for (const whole of removing) for (const part of parts.get(whole) ?? []) removing.add(part);
  return removing;
}

/** Relates the manifests and the records of one run. */
export function relate(
  located: readonly Located[],
  records: ReadonlyMap<Address, ResourceRecord>,
  removing: ReadonlySet<Address>,
): (address: Address) => Relations {
  const declared = located.map(({ resource: { address, links, dependsOn, policies, initial }, location }): Node => {
    return {
      address,
      scope: scopeOf(location),
      links,
      dependsOn,
      disposition: policies.observeOnly ? "observed" : "managed",
      assured: policies.create && !policies.paused,
      updatable: policies.update && !policies.paused,
      spec: initial,
    };
  });
  const claims = new Map(located.map(({ resource, claim }) => [resource.address, claim]));
  // What a record holds is a neighbour in its own right when no manifest names it, or its own has moved on.
  const held = [...records.values()].flatMap((record) => {
    const { address } = record;
    if (claims.has(address) && claims.get(address) === heldClaimOf(record)) return [];
    const disposition = claims.has(address) ? "replacing" : removing.has(address) ? "removing" : "kept";
    return heldNode(record, isDeletable(record) ? disposition : "kept");
  });
  const leaving = held.filter(({ address }) => removing.has(address));
  const [wanted, unwanted, everything] = [new Graph(declared), new Graph(leaving), new Graph([...declared, ...held])];
  const cycle = wanted.findCycle();
  if (cycle) throw new UserError(`Nothing was done, because ${describeCycle(cycle)}.`);

  const dependants = new Map<Address, Address[]>(leaving.map(({ address }) => [address, []]));
  for (const node of leaving)
    for (const { address } of unwanted.dependenciesOf(node)) dependants.get(address)?.push(node.address);
  const partsOf = new Map<Node, Address[]>(leaving.map((node) => [node, []]));
  for (const node of leaving) for (const whole of unwanted.parentsOf(node)) partsOf.get(whole)?.push(node.address);
  const neededBy = new Map<Address, Address>();
  for (const node of declared.filter(({ disposition }) => disposition === "managed")) {
    for (const { address } of unwanted.parentsOf(node)) neededBy.set(address, node.address);
  }

  const nodes = new Map([...leaving, ...declared].map((node) => [node.address, node]));
  return (address) => {
    const node = nodes.get(address);
    if (!node) return { dependencies: [], parents: [], dependants: [], siblings: [], neighbours: () => [] };
    const isDeclared = claims.has(address);
    const wholes = isDeclared ? [] : unwanted.parentsOf(node).filter(({ disposition }) => disposition === "removing");
    return {
      dependencies: isDeclared ? addressesOf(wanted.dependenciesOf(node)) : [],
      parents: addressesOf((isDeclared ? wanted : unwanted).parentsOf(node)),
      dependants: dependants.get(address) ?? [],
      siblings: wholes.flatMap((whole) => partsOf.get(whole) ?? []).filter((other) => other !== address),
      neededBy: neededBy.get(address),
      neighbours: (key) => everything.providers(node, key),
    };
  };
}
