import type { Address } from "../../model/address.ts";
import { AddressIndex } from "../../model/collections.ts";
import { Graph, type GraphNode } from "../../model/graph.ts";
import type { KindRegistry } from "../../model/kind-registry.ts";
import type { Neighbour } from "../../model/links.ts";
import type { Location } from "../../model/location.ts";
import type { ResourceRecord } from "../../model/record.ts";
import { isDeletable } from "../../model/resource.ts";
import type { StateCache } from "../state-cache.ts";
import { ClaimIndex, type Lookup } from "./claim-index.ts";
import { heldClaimOf, scopeOf } from "./claims.ts";
import type { Declaration, DesiredState, Fault, Node } from "./node.ts";
import { claimantKeysOf, keysAwaitedBy } from "./pending-claimants.ts";

export type Vertex = GraphNode & Neighbour;

const NO_LINKS: Vertex["links"] = { provides: [] };

export const addressesOf = (vertices: readonly Neighbour[]): Address[] => vertices.map(({ address }) => address);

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

/** Link keys match only within an account, so another engine's resource is related to others only by its address. */
function remoteVertex({ address, desired, fault }: Node): Vertex | undefined {
  if (desired?.type !== "remote" || fault) return undefined;
  const { dependsOn } = desired;
  return { address, scope: "", links: NO_LINKS, dependsOn, disposition: "observed", spec: undefined };
}

export function storedVertex(record: ResourceRecord | undefined, wanted: Vertex["disposition"]): Vertex | undefined {
  if (!record?.external) return undefined;
  const { location, links, spec, dependsOn: own } = record.external;
  // A dependency that only its planned replacement has does not keep this resource's removal waiting.
  const dependsOn = record.dependsOn.filter((other) => own?.includes(other) ?? true);
  const disposition = isDeletable(record) ? wanted : "kept";
  return { address: record.address, scope: scopeOf(location), links, dependsOn, spec, disposition };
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
  readonly stored = new Graph<Vertex>();
  /** Those of them that are being removed. */
  readonly leaving = new Graph<Vertex>();
  readonly #claimants = new AddressIndex();
  readonly #queuedClaimants = new AddressIndex();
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

  /** The records that have no manifest, and were not asked to go. */
  leftAlone(): Address[] {
    const nodes = [...this.#nodes.values()].filter(({ desired, removing }) => !removing && desired?.type !== "present");
    return nodes.flatMap(({ address }) => (this.#state.get(address) ? address : []));
  }

  /** Whether a manifest exists at this address, usable or not. */
  hasManifest(address: Address): boolean {
    return (this.#nodes.get(address)?.desired?.type ?? "absent") !== "absent";
  }

  locationOf(address: Address): Location | undefined {
    const { declaration, removing } = this.#nodes.get(address) ?? {};
    return (declaration ?? removing)?.location;
  }

  /** Changes a node. Its relations are as before until `index` is called. */
  patch(address: Address, change: Partial<Node>): void {
    this.#nodes.set(address, { ...(this.#nodes.get(address) ?? { address, order: this.#admitted++ }), ...change });
  }

  patchDeclaration(address: Address, change: Partial<Declaration>): void {
    const declaration = this.#nodes.get(address)?.declaration;
    if (declaration) this.patch(address, { declaration: { ...declaration, ...change } });
    this.claims.update(address);
  }

  /** Brings the relations of an address up to date. One with no manifest and no record leaves the graph. */
  index(address: Address): void {
    const record = this.recordOf(address);
    if (!record && !this.#nodes.get(address)?.desired) this.#nodes.delete(address);
    const node = this.#nodes.get(address);
    const located = this.claims.update(address);
    this.#claimants.set(address, claimantKeysOf(this, node));
    this.declared.set(address, located ? declaredVertex(located) : node && remoteVertex(node));
    const isNamed = located !== undefined && located.claim === heldClaimOf(record);
    const disposition = located ? "replacing" : node?.removing ? "removing" : "kept";
    const stored = isNamed ? undefined : storedVertex(record, disposition);
    this.stored.set(address, stored);
    this.leaving.set(address, node?.removing && stored);
  }

  /** Makes removals wait for a manifest that is waiting for its batch. Undefined ends that. */
  noteQueued(address: Address, desired: DesiredState | undefined): void {
    this.#queuedClaimants.set(address, claimantKeysOf(this, { address, desired, fault: { type: "locating" } }));
  }

  /** Notes that a kind can now identify a type. Returns the manifests that were admitted before it could. */
  notePrepared(typeKey: string): Address[] {
    if (!this.prepared.has(typeKey))
      for (const address of this.claims.find("type", typeKey)) this.claims.update(address);
    this.prepared.add(typeKey);
    return this.claims.find("unprepared", typeKey);
  }

  /** Whether a record must stay where it is, because what its manifest wants is not known. */
  isFrozen(address: Address): boolean {
    const { desired, fault } = this.#nodes.get(address) ?? {};
    if (desired || fault) return desired?.type === "held" || desired?.type === "remote" || fault !== undefined;
    const { replacedBy = "" } = this.recordOf(address) ?? {};
    return this.#nodes.get(replacedBy)?.desired ? this.isFrozen(replacedBy) : this.multiTenant;
  }

  /** The records with no manifest whose removal may follow from that of this address. */
  followersOf(address: Address): Address[] {
    const whole = this.multiTenant ? undefined : storedVertex(this.recordOf(address), "kept");
    const followers = [...this.claims.deposedOf(address), ...addressesOf(whole ? this.stored.partsOf(whole) : [])];
    return followers.filter((other) => !this.hasManifest(other));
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
    const vertex = this.stored.get(address);
    return (vertex ? this.stored.parentsOf(vertex) : []).some(({ address: parent }) => {
      const whole = this.recordOf(parent);
      return whole !== undefined && isDeletable(whole) && this.isToBeRemoved(parent, asking);
    });
  }

  /** The manifests that refer to this address, or depend on it by name. */
  referrersOf(address: Address): Address[] {
    return addressesOf(this.declared.usersOf({ address, scope: "", links: NO_LINKS }));
  }

  /** Those whose relations include this address. */
  relativesOf(address: Address): Address[] {
    const vertices = [this.declared.get(address), this.stored.get(address)].filter((vertex) => vertex !== undefined);
    const linked = [this.declared, this.leaving].flatMap((graph) =>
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
    // A manifest that now names another resource may delete the old one, just as a removal does.
    const held = this.stored.get(address) && heldClaimOf(this.recordOf(address));
    const record = (removing || (held && held !== this.claims.update(address)?.claim)) && this.recordOf(address);
    const keys = record ? keysAwaitedBy(this, record) : [];
    const [claimant] = keys.flatMap((key) => this.#claimants.first(key) ?? this.#queuedClaimants.first(key) ?? []);
    return claimant === undefined ? undefined : { type: "claimant", on: claimant };
  }
}
