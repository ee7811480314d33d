import type { Address } from "./address.ts";
import { AddressIndex, abridged } from "./collections.ts";
import type { Links } from "./links.ts";

export interface GraphNode {
  readonly address: Address;
  /** Keys match only within one scope: one account. */
  readonly scope: string;
  readonly links: Links;
  /** From references and `evenkeel.dev/depends-on`. */
  readonly dependsOn: readonly Address[];
}

/** Who waits for whom: what the manifests say, and what they imply. */
export class Graph<Node extends GraphNode = GraphNode> {
  readonly #nodes = new Map<Address, Node>();
  readonly #providers = new AddressIndex();
  /** By each address and key that a node waits for. */
  readonly #users = new AddressIndex();

  constructor(nodes: readonly Node[] = []) {
    for (const node of nodes) this.set(node.address, node);
  }

  get(address: Address): Node | undefined {
    return this.#nodes.get(address);
  }

  /** Adds, replaces or removes a node. */
  set(address: Address, node: Node | undefined): void {
    if (node) this.#nodes.set(address, node);
    else this.#nodes.delete(address);
    const { provides = [], addsTo = [], partOf = [], after = [], preferablyAfter = [] } = node?.links ?? {};
    const scoped = (key: string): string => `${node?.scope} ${key}`;
    this.#providers.set(address, [...provides, ...addsTo].map(scoped));
    this.#users.set(address, [...(node?.dependsOn ?? []), ...[...partOf, ...after, ...preferablyAfter].map(scoped)]);
  }

  /** The other nodes that provide a key in this node's scope. */
  providers({ address, scope }: Pick<GraphNode, "address" | "scope">, key: string): Node[] {
    return this.#nodesAt(this.#providers.get(`${scope} ${key}`)).filter((node) => node.address !== address);
  }

  /** The other nodes that name this one, or a key that it provides. It need not be in the graph itself. */
  usersOf({ address, scope, links }: Omit<GraphNode, "dependsOn">): Node[] {
    const keys = [address, ...links.provides.map((key) => `${scope} ${key}`)];
    const users = new Set(keys.flatMap((key) => this.#users.get(key)));
    return this.#nodesAt([...users]).filter((node) => node.address !== address);
  }

  partsOf(whole: Omit<GraphNode, "dependsOn">): Node[] {
    const isPart = ({ scope, links }: Node): boolean =>
      scope === whole.scope && (links.partOf ?? []).some((key) => whole.links.provides.includes(key));
    return this.usersOf(whole).filter(isPart);
  }

  dependantsOf(node: Node): Node[] {
    return this.usersOf(node).filter((user) => !user.links.preferablyAfter || this.dependenciesOf(user).includes(node));
  }

  parentsOf(node: GraphNode): Node[] {
    return [...new Set((node.links.partOf ?? []).flatMap((key) => this.providers(node, key)))];
  }

  dependenciesOf(node: GraphNode): Node[] {
    const preferred = this.#preferredBy(node).filter((other) => !this.#leadsTo(other, node.address));
    return [...new Set([...this.#requiredBy(node), ...preferred])];
  }

  #nodesAt(addresses: readonly Address[]): Node[] {
    return addresses.flatMap((address) => this.#nodes.get(address) ?? []);
  }

  #preferredBy(node: GraphNode): Node[] {
    return (node.links.preferablyAfter ?? []).flatMap((key) => this.providers(node, key));
  }

  #leadsTo(start: Node, address: Address): boolean {
    const reached = new Set([start]);
    for (const node of reached) {
      if (node.address === address) return true;
      for (const next of [...this.#requiredBy(node), ...this.#preferredBy(node)]) reached.add(next);
    }
    return false;
  }

  #requiredBy(node: GraphNode): Node[] {
    const named = this.#nodesAt(node.dependsOn);
    const implied = (node.links.after ?? []).flatMap((key) => this.providers(node, key));
    return [...named, ...this.parentsOf(node), ...implied];
  }

  /** A path that ends where it began, if there is one. */
  findCycle(): Node[] | undefined {
    const [first] = this.cycles();
    return first;
  }

  /** Cycles that share no node, such that every other cycle meets one of them. It does not recurse, so no chain is too long. */
  *cycles(from: Iterable<Address> = this.#nodes.keys()): Generator<Node[]> {
    const done = new Set<Node>();
    for (const start of this.#nodesAt([...from])) {
      const path = done.has(start) ? [] : [{ node: start, left: this.dependenciesOf(start) }];
      const onPath = new Set([start]);
      for (let top = path.at(-1); top; top = path.at(-1)) {
        const next = top.left.pop();
        if (!next) {
          done.add(top.node);
          onPath.delete(top.node);
          path.pop();
        } else if (onPath.has(next)) {
          const nodes = path.splice(path.findLastIndex(({ node }) => node === next)).map(({ node }) => node);
          for (const node of nodes) {
            done.add(node);
            onPath.delete(node);
          }
          yield [...nodes, next];
        } else if (!done.has(next)) {
          onPath.add(next);
          path.push({ node: next, left: this.dependenciesOf(next) });
        }
      }
    }
  }
}

export function describeCycle(cycle: readonly GraphNode[]): string {
  return `these wait for each other: ${abridged(
    cycle.map(({ address }) => address),
    " -> ",
  )}`;
}
