import type { Address } from "../../model/address.ts";
import { Graph, type GraphNode } from "../../model/graph.ts";
import type { KindRegistry } from "../../model/kind-registry.ts";
import type { Neighbour } from "../../model/links.ts";
import type { ResourceRecord } from "../../model/record.ts";
import { isDeletable, type Resource } from "../../model/resource.ts";
import type { StateCache } from "../state-cache.ts";
import { ClaimIndex, type Lookup } from "./claim-index.ts";
import { heldClaimOf, locationMismatch, scopeOf } from "./claims.ts";
import type { Job } from "./job.ts";
import type { Declaration, Fault, Node } from "./node.ts";
import { PendingClaimants } from "./pending-claimants.ts";

type Vertex = GraphNode & Neighbour;

const addressesOf = (vertices: readonly Vertex[]): Address[] => vertices.map(({ address }) => address);

function declaredVertex({ resource, location }: Declaration): Vertex {
  const { address, links, dependsOn, policies, initial } = resource;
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
}

export function storedVertex(
  record: ResourceRecord | undefined,
  disposition: Neighbour["disposition"],
): Vertex | undefined {
  if (!record?.external) return undefined;
  const { location, links, spec, dependsOn: own } = record.external;
  // A dependency that only its planned replacement has does not keep this resource's removal waiting.
  const dependsOn = record.dependsOn.filter((other) => own?.includes(other) ?? true);
  const scope = scopeOf(location);
  return {
    address: record.address,
    scope,
    links,
    dependsOn,
    spec,
    disposition: isDeletable(record) ? disposition : "kept",
  };
}

/** Every admitted address, and how they relate. A change, or a question, costs only as much as the relations involved. */
export class ResourceGraph implements Lookup {
  readonly kinds: KindRegistry;
  readonly multiTenant: boolean;
  readonly claims = new ClaimIndex(this);
  readonly declared = new Graph<Vertex>();
  /** The types whose kinds have loaded what they need. */
  readonly prepared = new Set<string>();
  /** What records hold that no manifest names, as it was when they were admitted. */
  readonly #stored = new Graph<Vertex>();
  /** Those of them that are being removed. */
  readonly #leaving = new Graph<Vertex>();
  readonly #claimants = new PendingClaimants(this);
  readonly #nodes = new Map<Address, Node>();
  readonly #state: StateCache;
  #admitted = 0;

  constructor(kinds: KindRegistry, state: StateCache, multiTenant: boolean) {
    this.kinds = kinds;
    this.multiTenant = multiTenant;
    this.#state = state;
  }

  nodeOf = (address: Address): Node | undefined => this.#nodes.get(address);

  /** With the terms of its removal, if it has any. */
  recordOf = (address: Address): ResourceRecord | undefined => {
    const [record, desired] = [this.#state.get(address), this.#nodes.get(address)?.desired];
    return record && desired?.type === "absent" ? { ...record, ...desired.removal.terms } : record;
  };

  nodes(): Iterable<Node> {
    return this.#nodes.values();
  }

  /** Changes a node. Its relations are as before until `index` is called. */
  patch(address: Address, change: Partial<Node>): void {
    this.#nodes.set(address, { ...(this.#nodes.get(address) ?? { address, order: this.#admitted++ }), ...change });
  }

  /** Brings the relations of an address up to date. One with no manifest and no record leaves the graph. */
  index(address: Address): void {
    const record = this.recordOf(address);
    if (!record && !this.#nodes.get(address)?.desired) this.#nodes.delete(address);
    const [node, located] = [this.#nodes.get(address), this.claims.update(address)];
    this.#claimants.update(address);
    this.declared.set(address, located && declaredVertex(located));
    const isNamed = located !== undefined && located.claim === heldClaimOf(record);
    const stored = isNamed
      ? undefined
      : storedVertex(record, located ? "replacing" : node?.removing ? "removing" : "kept");
    this.#stored.set(address, stored);
    this.#leaving.set(address, node?.removing && stored);
  }

  /** Notes that a kind can now identify a type. Returns the manifests that were admitted before it could. */
  notePrepared(typeKey: string): Address[] {
    if (!this.prepared.has(typeKey))
      for (const address of this.claims.ofType("type", typeKey)) this.claims.update(address);
    this.prepared.add(typeKey);
    return this.claims.ofType("unprepared", typeKey);
  }

  /** Whether a record must stay where it is, because what its manifest wants is not known. */
  isFrozen(address: Address): boolean {
    const { desired, fault } = this.#nodes.get(address) ?? {};
    if (desired || fault) return desired?.type === "held" || fault !== undefined;
    const { replacedBy = "" } = this.recordOf(address) ?? {};
    return this.#nodes.get(replacedBy)?.desired ? this.isFrozen(replacedBy) : this.multiTenant;
  }

  /** The records with no manifest whose removal may follow from that of this address. */
  followersOf(address: Address): Address[] {
    const whole = this.multiTenant ? undefined : storedVertex(this.recordOf(address), "kept");
    const followers = [...this.claims.deposedOf(address), ...addressesOf(whole ? this.#stored.partsOf(whole) : [])];
    return followers.filter((other) => (this.#nodes.get(other)?.desired?.type ?? "absent") === "absent");
  }

  /** A record goes on request, once it has been replaced, or as a part of something that is really deleted. */
  isToBeRemoved(address: Address, asking = new Set<Address>()): boolean {
    const [record, desired] = [this.recordOf(address), this.#nodes.get(address)?.desired];
    if (!record || desired) return record !== undefined && desired?.type === "absent";
    if (this.isFrozen(address) || asking.has(address)) return false;
    asking.add(address);
    const { replacedBy = "" } = record;
    const successor = this.#nodes.get(replacedBy)?.declaration?.resource;
    if (successor ? isDeletable(successor) : this.isToBeRemoved(replacedBy, asking)) return true;
    const vertex = this.#stored.get(address);
    return (vertex ? this.#stored.parentsOf(vertex) : []).some(({ address: parent }) => {
      const whole = this.recordOf(parent);
      return whole !== undefined && isDeletable(whole) && this.isToBeRemoved(parent, asking);
    });
  }

  /** Those whose relations include this address. */
  relativesOf(address: Address): Address[] {
    const vertices = [this.declared.get(address), this.#stored.get(address)].filter((vertex) => vertex !== undefined);
    const linked = [this.declared, this.#leaving].flatMap((graph) =>
      vertices.flatMap((vertex) => [...graph.dependenciesOf(vertex), ...graph.usersOf(vertex)]),
    );
    return addressesOf(linked);
  }

  faultOf(address: Address): Fault | undefined {
    const { fault, declaration, removing } = this.#nodes.get(address) ?? {};
    if (fault) return fault;
    const lacking = declaration?.resource.dependsOn.find(
      (other) => this.#nodes.get(other)?.desired && !this.declared.get(other),
    );
    if (lacking !== undefined) return { type: "dependency", on: lacking };
    const record = removing && this.recordOf(address);
    const claimant = record && record.replacedBy === undefined ? this.#claimants.of(record) : undefined;
    return claimant === undefined ? undefined : { type: "claimant", on: claimant };
  }

  /** `resource` is the declared one, with its inputs as they now stand. */
  jobOf({ address, removing, movedFrom }: Node, resource: Resource | undefined): Job {
    const [located, record] = [this.claims.update(address), this.recordOf(address)];
    const location = located?.location ?? removing?.location;
    const graph = located ? this.declared : this.#leaving;
    const [vertex, leaving] = [graph.get(address), this.#leaving.get(address)];
    const parents = vertex ? graph.parentsOf(vertex) : [];
    const self = vertex ?? { address, scope: location ? scopeOf(location) : "" };
    const neighbours: Job["neighbours"] = (key) => [
      ...this.declared.providers(self, key),
      ...this.#stored.providers(self, key),
    ];
    const embedder = (): Address | undefined =>
      leaving?.links.embeddedAs &&
      leaving.links.provides.flatMap((key) => this.declared.providers(self, key))[0]?.address;
    const replacedBy = record?.replacedBy ?? "";
    const successor = (this.#nodes.get(replacedBy)?.desired?.type ?? "absent") === "absent" ? undefined : replacedBy;
    const { desired } = this.#nodes.get(successor ?? address) ?? {};
    return {
      ...this.claims.claimsOf(address, location, embedder),
      address,
      kind: located?.kind ?? this.kinds.require(record?.kind ?? ""),
      resource,
      location,
      refusal: (location && locationMismatch(record, location)) ?? (located && this.claims.conflictOf(located)),
      movedFrom,
      successor,
      approve:
        desired?.type === "present"
          ? desired.resource.approve
          : desired?.type === "absent"
            ? desired.removal.approve
            : undefined,
      dependencies: addressesOf(located && vertex ? graph.dependenciesOf(vertex) : []),
      parents: addressesOf(parents),
      neighbours,
      dependants: () => addressesOf(leaving ? graph.dependantsOf(leaving) : []),
      siblings: () =>
        addressesOf(parents.flatMap((whole) => (whole.disposition === "removing" ? graph.partsOf(whole) : []))).filter(
          (other) => other !== address,
        ),
      neededBy: () =>
        leaving && this.declared.partsOf(leaving).findLast((part) => part.disposition === "managed")?.address,
      users: () => (successor === undefined ? [] : this.#usersOf(successor)),
    };
  }

  #usersOf(successor: Address): Address[] {
    const vertex = this.declared.get(successor);
    const users = addressesOf(vertex ? this.declared.dependantsOf(vertex) : []);
    // Their own deposed instances still point at the old one.
    const deposed = users
      .flatMap((user) => this.claims.deposedOf(user))
      .filter((one) => this.#nodes.get(one)?.removing);
    return [successor, ...users, ...deposed];
  }
}
