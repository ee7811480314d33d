import type { Address } from "../../model/address.ts";
import type { Kind } from "../../model/kind.ts";
import type { Need, Neighbour } from "../../model/links.ts";
import type { Location } from "../../model/location.ts";
import type { ResourceRecord } from "../../model/record.ts";
import { type Resource, unknownInputs } from "../../model/resource.ts";
import type { Problem } from "../../model/step.ts";
import { problemOfFence } from "../../model/transfer.ts";
import { declare } from "../lifecycle/declare.ts";
import { concealingKind } from "../sensitive/concealing-kind.ts";
import { knownNameOf } from "./claim-index.ts";
import { claimOf, heldClaimOf, type Located, locationMismatch, scopeOf, typeKeyOf } from "./claims.ts";
import { addressesOf, type ResourceGraph, type Vertex } from "./resource-graph.ts";

/** A manifest whose name is still unknown, and the resources that its name comes from. */
export interface PendingName {
  readonly address: Address;
  readonly sources: readonly Address[];
}

/** One resource and its relations. The fields are as they were when the pass began, and the methods answer as of now. */
export class Job {
  readonly address: Address;
  /** All that it reports has its sensitive values concealed. */
  readonly kind: Kind;
  /** With its inputs as they now stand. Undefined when the job is to remove the resource. */
  readonly resource?: Resource;
  /** Where the credentials lead. Undefined when there is nothing to read. */
  readonly location?: Location;
  /** Why it must not even be read. */
  readonly refusal?: Problem;
  readonly movedFrom?: Address;
  /** The approval that its manifest gives, or that its successor's does. */
  readonly approve?: string;
  /** For the removal of a deposed instance, the resource that replaces it. */
  readonly successor?: Address;
  /** For a declared resource, those that must be Ready before it is written to. */
  readonly dependencies: readonly Address[];
  /** What it is part of, among the declared resources or among the removals, whichever it is itself. */
  readonly parents: readonly Address[];
  readonly #graph: ResourceGraph;
  /** Its vertex among the removals. */
  readonly #leaving?: Vertex;

  constructor(graph: ResourceGraph, address: Address, resource: Resource | undefined) {
    const located = graph.claims.update(address);
    const record = graph.recordOf(address);
    const declared = graph.declared.get(address);
    const location = graph.locationOf(address);
    this.#graph = graph;
    this.#leaving = graph.leaving.get(address);
    this.address = address;
    this.kind = concealingKind(located?.kind ?? graph.kinds.require(record?.kind ?? ""), {
      record,
      resource,
      location,
    });
    this.resource = resource;
    this.location = location;
    // Only a plan is given a fenced record.
    const fenced = record?.fence && problemOfFence(address, record.fence);
    this.refusal =
      fenced ?? (location && locationMismatch(record, location)) ?? (located && graph.claims.conflictOf(located));
    this.movedFrom = graph.nodeOf(address)?.movedFrom;
    this.successor = graph.hasManifest(record?.replacedBy ?? "") ? record?.replacedBy : undefined;
    const desired = graph.nodeOf(this.successor ?? address)?.desired;
    if (desired?.type === "present") this.approve = desired.resource.approve;
    if (desired?.type === "absent") this.approve = desired.removal.approve;
    // A manifest that loses its claim to another is never Ready, so only what names it waits for it.
    this.dependencies = addressesOf(declared ? graph.declared.dependenciesOf(declared) : []).filter(
      (other) => declared?.dependsOn.includes(other) || !graph.claims.losesClaim(other),
    );
    const vertex = declared ?? this.#leaving;
    this.parents = addressesOf(vertex ? (declared ? graph.declared : graph.leaving).parentsOf(vertex) : []);
  }

  hasFault(): boolean {
    return this.#graph.faultOf(this.address) !== undefined;
  }

  /** Whether an instance that it is replacing has a record of its own. */
  hasDeposed(): boolean {
    return this.#graph.claims.deposedOf(this.address).length > 0;
  }

  /** The other manifests and records that provide a link key. */
  neighbours(key: string): Neighbour[] {
    const scope = this.#leaving?.scope ?? (this.location ? scopeOf(this.location) : "");
    const self = { address: this.address, scope };
    return [...this.#graph.declared.providers(self, key), ...this.#graph.stored.providers(self, key)];
  }

  /** The resources of this run that would meet a need. */
  providersOf({ keys, gone }: Need): Address[] {
    const wanted = gone ? "removing" : "managed";
    return addressesOf(keys.flatMap((key) => this.neighbours(key)).filter((one) => one.disposition === wanted));
  }

  /** For a removal, the removals that must finish first. */
  dependants(): Address[] {
    return addressesOf(this.#leaving ? this.#graph.leaving.dependantsOf(this.#leaving) : []);
  }

  /** For the removal of a part, the other parts of the same whole, when that is being deleted. */
  siblings(parents: readonly Address[]): Address[] {
    const { leaving } = this.#graph;
    const wholes = parents.flatMap((parent) => leaving.get(parent) ?? []);
    const parts = wholes.flatMap((whole) => (whole.disposition === "removing" ? leaving.partsOf(whole) : []));
    return this.#others(addressesOf(parts));
  }

  /** For a removal, a declared resource that is part of it. */
  neededBy(): Address | undefined {
    const parts = this.#leaving ? this.#graph.declared.partsOf(this.#leaving) : [];
    return parts.findLast((part) => part.disposition === "managed")?.address;
  }

  /** The declared resources that are part of what provides these link keys. */
  partsOf(provides: readonly string[]): Address[] {
    const scope = this.location ? scopeOf(this.location) : "";
    return addressesOf(this.#graph.declared.partsOf({ address: this.address, scope, links: { provides } }));
  }

  /** For a deposed instance: the record of its successor, as the successor's own pass would store it. */
  successorRecord(): ResourceRecord | undefined {
    const { nodeOf, recordOf } = this.#graph;
    const [record, resource] = [recordOf(this.successor ?? ""), nodeOf(this.successor ?? "")?.declaration?.resource];
    return record && resource ? declare(record, resource) : record;
  }

  /** For a deposed instance: its successor, and all that may still use the old one. */
  users(): Address[] {
    if (this.successor === undefined) return [];
    const { declared, claims, nodeOf } = this.#graph;
    const vertex = declared.get(this.successor);
    const users = addressesOf(vertex ? declared.dependantsOf(vertex) : []);
    // Their own deposed instances still point at the old one.
    const deposed = users.flatMap((user) => claims.deposedOf(user)).filter((one) => nodeOf(one)?.removing);
    return [this.successor, ...users, ...deposed];
  }

  /** Whether another record holds what has this identity. */
  isHeld(identity: string): boolean {
    return this.#others(this.#graph.claims.holdersOf(this.location && claimOf(this.location, identity))).length > 0;
  }

  isAnothersIntent(intentId: string): boolean {
    return this.#others(this.#graph.claims.find("intent", intentId)).length > 0;
  }

  /** A record that stays and holds the same resource, as after a kill in the middle of a move. */
  otherHolder(): Address | undefined {
    const { claims, nodeOf, recordOf } = this.#graph;
    return this.#others(claims.holdersOf(heldClaimOf(recordOf(this.address)))).find((one) => !nodeOf(one)?.removing);
  }

  /** Another manifest or record that names what this record holds, or has it as a field. It is then never deleted. */
  claimant(): Address | undefined {
    const part = this.#leaving?.links.embeddedAs && this.#leaving;
    const embedders = part?.links.provides.flatMap((key) => this.#graph.declared.providers(part, key));
    return this.#otherDeclarers()[0]?.resource.address ?? this.otherHolder() ?? embedders?.[0]?.address;
  }

  /** The other party to a move that was missed, because a manifest's name became known only during the run. */
  missedMove(): Address | undefined {
    const { claims } = this.#graph;
    const own = this.resource && claims.update(this.address);
    if (!own) return this.#otherDeclarers().find(({ isLate }) => isLate)?.resource.address;
    if (!own.isLate || own.resource.policies.observeOnly) return undefined;
    // A create that has yet to return an id is known only by its name.
    return this.#others(claims.holdersOf(own.claim, claims.externalNamed(own)?.intentId))[0];
  }

  /**
   * The other party to a move that is put off, because the manifest's own record held another resource when it was
   * admitted. There is none in a cluster, where one object's mistake must not hold up the deletion of another.
   */
  postponedMove(): Address | undefined {
    const { claims, multiTenant, recordOf } = this.#graph;
    if (multiTenant) return undefined;
    const isTaker = ({ kind, policies }: Resource, giver: Address): boolean =>
      !policies.observeOnly && kind === recordOf(giver)?.kind;
    const own = this.resource && claims.update(this.address);
    if (own) return this.#others(claims.holdersOf(own.claim)).find((giver) => isTaker(own.resource, giver));
    if (this.otherHolder()) return undefined;
    return this.#otherDeclarers().find(({ resource }) => isTaker(resource, this.address))?.resource.address;
  }

  /** For a removal, a manifest that may yet turn out to name its resource. */
  pendingName(): PendingName | undefined {
    const resource = this.#graph.claims.firstUnnamed(this.removedType())?.resource;
    return resource && { address: resource.address, sources: unknownInputs(resource).map(({ from }) => from) };
  }

  /**
   * For a removal, the new manifests that may be meant for its resource. Where the server chooses the id, a rename can
   * seem a delete and a create. The create goes first, so that if it is refused as a duplicate, the resource is still there.
   */
  possibleRenames(): Address[] {
    const { claims, multiTenant, recordOf } = this.#graph;
    const { external, replacedBy } = recordOf(this.address) ?? {};
    // In a cluster, one object's failure must not hold up the deletion of another.
    if (multiTenant || !external || replacedBy || external.identity !== undefined) return [];
    const type = this.removedType();
    const name = knownNameOf(this.kind.identify(external.spec));
    return (name ? [`${type} ${name}`, `${type} `] : [type]).flatMap((key) => claims.find("new", key));
  }

  /** The type key of the resource that is being removed. Empty if there is none. */
  removedType(): string {
    const external = this.#graph.nodeOf(this.address)?.removing && this.#graph.recordOf(this.address)?.external;
    return external ? typeKeyOf(this.kind, this.kind.identify(external.spec), external.location) : "";
  }

  #others(addresses: readonly Address[]): Address[] {
    return addresses.filter((other) => other !== this.address);
  }

  /** The manifests that name what this record holds, but for its own and its successor's. */
  #otherDeclarers(): Located[] {
    const record = this.#graph.recordOf(this.address);
    const declarers = this.#graph.claims.declarersOf(heldClaimOf(record));
    return declarers.filter(({ resource }) => ![this.address, record?.replacedBy].includes(resource.address));
  }
}
