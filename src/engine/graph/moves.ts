import type { Address } from "../../model/address.ts";
import { append } from "../../model/collections.ts";
import { isIntentOnly } from "../../model/lifecycle.ts";
import { type Location, locationKey } from "../../model/location.ts";
import type { ResourceRecord } from "../../model/record.ts";
import { groupOf, isDeletable, type Resource } from "../../model/resource.ts";
import { isKnown } from "../../model/values.ts";
import { declare } from "../lifecycle/declare.ts";
import { guardedRecord, guardedSince, hasSpentGuard, unguardedPolicies } from "../lifecycle/deletion-guard.ts";
import { deposedRecordOf, newExternal } from "../lifecycle/external-resource.ts";
import { formerAfter } from "../lifecycle/switchover.ts";
import { otherAddressOf, readdressed } from "../readdress.ts";
import type { Runtime } from "../runtime.ts";
import { claimOf, heldClaimOf, type Located, linkKeyOf } from "./claims.ts";

/** Ownership that passes from one record to another, with no change in AWS. A record that only changes its guard is both. */
export interface Move {
  readonly from: Address;
  /** The two records afterwards. The giver's is undefined when it goes. */
  readonly taker: ResourceRecord;
  readonly giver?: ResourceRecord;
}

/** A create of a unique name that another record's resource has can only fail, so its record holds nothing. */
function isDoomedCreate({ kind, resource }: Located, record: ResourceRecord | undefined): boolean {
  const name = record?.external && kind.identify(record.external.spec).uniqueName?.text;
  return name !== undefined && !heldClaimOf(record) && name === kind.identify(resource.spec).uniqueName?.text;
}

/** Where the server chooses the id, the keys that a resource provides say which one is meant: a unit's parent and name. */
function isNamedBy({ kind, resource, claim }: Located, old: ResourceRecord, main: ResourceRecord): boolean {
  if (claim !== heldClaimOf(main)) return claim !== undefined && claim === heldClaimOf(old);
  // A name or an id that the manifest gives outranks the keys, or the two would be swapped without end.
  if ((kind.identify(resource.spec).name ?? kind.identify(resource.spec).id) !== undefined) return false;
  const [wanted, before, now] = [resource, old.external, main.external].map((one) => one?.links.provides.join("\n"));
  return Boolean(wanted) && isKnown(wanted) && wanted === before && wanted !== now;
}

/** Whether an address that has no counterpart still matters. One whose record holds what its manifest names does not. */
export function mayMoveAlone(entry: Located | undefined, record: ResourceRecord | undefined): boolean {
  if (!entry || !record) return record !== undefined;
  const isSameGroup = groupOf(record.manifest.apiVersion) === groupOf(entry.resource.manifest.apiVersion);
  return !isSameGroup || heldClaimOf(record) !== entry.claim;
}

/** Finds the moves among some manifests and records. Each rule sees the records as the earlier moves have left them. */
export class MoveFinder {
  readonly #runtime: Runtime;
  readonly #multiTenant: boolean;
  readonly #declared: Map<Address, Located>;
  /** An observe-only manifest takes nothing over. */
  readonly #takers: readonly Located[];
  readonly #records: Map<Address, ResourceRecord>;
  readonly #moves: Move[] = [];

  constructor(runtime: Runtime, located: readonly Located[], records: readonly ResourceRecord[], multiTenant: boolean) {
    this.#runtime = runtime;
    this.#multiTenant = multiTenant;
    this.#declared = new Map(located.map((entry) => [entry.resource.address, entry]));
    this.#takers = located.filter(({ resource }) => !resource.policies.observeOnly);
    this.#records = new Map(records.map((record) => [record.address, record]));
  }

  /** In the order in which they must be stored. */
  find(): Move[] {
    if (!this.#multiTenant) this.#dropNamespaces();
    this.#reinstateDeposed();
    this.#finishInterrupted();
    this.#reverseReplacements();
    this.#renameByClaim();
    this.#switchOver();
    this.#renameByAlias();
    this.#promoteFields();
    // In a cluster, the terms of each removal say whether its guard stands.
    if (!this.#multiTenant) this.#liftGuards();
    this.#demoteToFields();
    if (this.#multiTenant) this.#guardChangesOfGroup();
    return this.#moves;
  }

  #move(from: Address, taker: ResourceRecord, giver = from === taker.address ? taker : undefined): void {
    this.#records.set(taker.address, taker);
    if (giver) this.#records.set(from, giver);
    else this.#records.delete(from);
    this.#moves.push({ from, taker, giver });
  }

  #undeclared(): ResourceRecord[] {
    return [...this.#records.values()].filter(({ address }) => !this.#declared.has(address));
  }

  #isSameTenant({ manifest }: Resource, giver: ResourceRecord): boolean {
    return !this.#multiTenant || manifest.metadata.namespace === giver.manifest.metadata.namespace;
  }

  /** Between tenants a resource passes only by adoption. To give an id that the server chose is to adopt. */
  #mayTake({ kind, resource }: Located, giver: ResourceRecord): boolean {
    return this.#isSameTenant(resource, giver) || resource.adopt || kind.identify(resource.spec).id !== undefined;
  }

  /** The taker's record, with a deletion guard where one is due. */
  #guarded(taker: ResourceRecord, giver: ResourceRecord): ResourceRecord {
    const { delete: mayDelete, protect } = hasSpentGuard(giver) ? unguardedPolicies(giver.policies) : giver.policies;
    return this.#multiTenant || !mayDelete || protect ? guardedRecord(taker, this.#runtime.clock.now()) : taker;
  }

  #reinstate({ address, external, status }: ResourceRecord, main: ResourceRecord): void {
    this.#move(address, { ...main, external, status: { ...main.status, atProvider: status.atProvider } });
  }

  /** A record from an operator goes to the manifest of its kind and name that names no namespace. */
  #dropNamespaces(): void {
    const addresses = new Map<Address, Address>();
    for (const record of this.#undeclared()) {
      const other = otherAddressOf(record);
      if (other !== undefined && this.#declared.has(other) && !this.#records.get(other)?.external)
        addresses.set(record.address, other);
    }
    if (addresses.size === 0) return;
    const moving = this.#undeclared().filter(({ address, replacedBy }) => addresses.has(replacedBy ?? address));
    // Deposed instances go first, since after a kill they are found only through a record that has yet to move.
    for (const record of moving.sort((a, b) => Number(!a.replacedBy) - Number(!b.replacedBy)))
      this.#move(record.address, { ...readdressed(record, addresses), mayOmitNamespace: undefined });
  }

  /** A deposed instance whose successor was never made goes back to its manifest, which may since have been put back. */
  #reinstateDeposed(): void {
    for (const old of [...this.#records.values()]) {
      const main = this.#records.get(old.replacedBy ?? "");
      if (!main || !old.external) continue;
      const next = main.external;
      const cameToNothing = !next || (isIntentOnly(next.lifecycle) && !next.sent && !next.privateState);
      // The same intent in both means a kill between the two writes.
      if (cameToNothing || next.intentId === old.external.intentId) this.#reinstate(old, main);
    }
  }

  /** A kill between the two writes of a move leaves one resource in two records. The one with a manifest keeps it. */
  #finishInterrupted(): void {
    const takers = new Map<string, ResourceRecord>();
    for (const record of this.#records.values())
      if (record.external && this.#declared.has(record.address)) takers.set(record.external.intentId, record);
    for (const { address, external, replacedBy } of this.#undeclared()) {
      const taker = external && replacedBy === undefined && takers.get(external.intentId);
      if (taker) this.#move(address, taker);
    }
  }

  /** A manifest that names its deposed instance again, after the successor was made, swaps the two. */
  #reverseReplacements(): void {
    const deposed = new Map<Address | undefined, ResourceRecord[]>();
    for (const record of this.#records.values()) append(deposed, record.replacedBy, record);
    for (const [address, entry] of this.#declared) {
      const main = this.#records.get(address);
      const old = main && deposed.get(address)?.find((record) => isNamedBy(entry, record, main));
      if (!main?.external || !old) continue;
      // Nobody has agreed to this one's deletion, so its digest must match no spec.
      const successor = { ...deposedRecordOf(main, main.external), specDigest: "" };
      this.#move(address, successor, { ...main, external: undefined });
      this.#reinstate(old, main);
    }
  }

  /** A record whose own manifest has stopped naming its resource goes to the manifest that names it now. */
  #renameByClaim(): void {
    const unclaimed = new Map<string | undefined, ResourceRecord>();
    for (const record of this.#records.values()) {
      const claim = heldClaimOf(record);
      if (claim !== undefined && this.#declared.get(record.address)?.claim !== claim) unclaimed.set(claim, record);
    }
    const queue = [...this.#takers];
    for (const entry of queue) {
      const { resource, claim } = entry;
      const old = unclaimed.get(claim);
      if (old?.kind !== resource.kind || !this.#mayTake(entry, old)) continue;
      const stored = this.#records.get(resource.address);
      const own = stored?.external && !isDoomedCreate(entry, stored) ? stored : undefined;
      // Having the same claim already means that an earlier run was killed between the two writes of a move.
      if (own && heldClaimOf(own) !== claim) continue;
      unclaimed.delete(claim);
      this.#move(old.address, own ?? this.#guarded({ ...old, address: resource.address, replacedBy: undefined }, old));
      // The giver's manifest is now free to take over another record.
      const freed = this.#declared.get(old.address);
      if (freed && !freed.resource.policies.observeOnly) queue.push(freed);
    }
  }

  /**
   * A manifest that is pointed at another record's resource takes that record, and leaves its own resource as it is. It
   * takes it from a manifest that still names it only if it is a copy of its own resource.
   */
  #switchOver(): void {
    const holders = new Map([...this.#records.values()].map((record) => [heldClaimOf(record), record.address]));
    const declaredClaims = new Set(this.#takers.map(({ claim }) => claim));
    for (const entry of this.#takers.filter(({ kind, resource }) => kind.sourceOf && !resource.policies.paused)) {
      const { kind, resource, location, claim, identity } = entry;
      const [own, giver] = [resource.address, holders.get(claim) ?? ""].map((address) => this.#records.get(address));
      if (!own?.external || !giver?.external || claim === undefined || heldClaimOf(giver) !== claim) continue;
      if (declaredClaims.has(heldClaimOf(own)) || locationKey(own.external.location) !== locationKey(location))
        continue;
      if (giver.kind !== resource.kind || !this.#mayTake(entry, giver)) continue;
      const isOwnCopy =
        kind.sourceOf?.(giver.external.spec) === own.external.identity && this.#isSameTenant(resource, giver);
      if (this.#declared.get(giver.address)?.claim === claim && !isOwnCopy) continue;
      const external = { ...giver.external, former: formerAfter(own.external, identity) };
      this.#move(giver.address, this.#guarded({ ...giver, address: resource.address, external }, giver));
    }
  }

  /** The same as a rename, for a kind that has no identity, where just one record and one manifest are in question. */
  #renameByAlias(): void {
    // A unique name matters here only while its create has yet to return an id.
    const keyOf = (kind: string, spec: unknown, location: Location): string | undefined => {
      const { alias, uniqueName } = this.#runtime.kinds.get(kind)?.identify(spec) ?? {};
      const key = alias ?? claimOf(location, uniqueName?.text);
      return key && `${kind} ${key}`;
    };
    const unclaimed = new Map<string | undefined, ResourceRecord[]>();
    for (const record of this.#undeclared())
      if (record.external)
        append(unclaimed, keyOf(record.kind, record.external.spec, record.external.location), record);
    if (unclaimed.size === 0) return;
    const candidates = new Map<string | undefined, Resource[]>();
    for (const { resource, location } of this.#takers)
      if (!this.#records.get(resource.address)?.external)
        append(candidates, keyOf(resource.kind, resource.spec, location), resource);
    for (const [key, [candidate, ...others]] of candidates) {
      if (key === undefined || !candidate || others.length > 0) continue;
      const { namespace } = candidate.manifest.metadata;
      const [old, ...more] = (unclaimed.get(key) ?? []).filter((one) => one.manifest.metadata.namespace === namespace);
      if (old && more.length === 0) this.#move(old.address, this.#guarded({ ...old, address: candidate.address }, old));
    }
  }

  /** A field that has become a resource of its own. */
  #promoteFields(): void {
    const holders = new Map<string, Address>();
    for (const { address, external } of this.#records.values())
      if (external) for (const key of external.links.provides) holders.set(linkKeyOf(external.location, key), address);
    for (const entry of this.#takers) {
      const { resource, location, claim } = entry;
      if (!resource.links.embeddedAs) continue;
      const { key, field } = resource.links.embeddedAs;
      const parent = this.#records.get(holders.get(linkKeyOf(location, key)) ?? "");
      if (!parent?.external?.owned.includes(field) || !this.#mayTake(entry, parent)) continue;
      const own = this.#records.get(resource.address);
      if (own?.external && heldClaimOf(own) !== claim) continue;
      const external = own?.external ?? newExternal(this.#runtime, entry, { type: "adopted" });
      const owned = parent.external.owned.filter((path) => path !== field && !path.startsWith(`${field}.`));
      const taker = this.#guarded({ ...declare(own, resource), external }, parent);
      this.#move(parent.address, taker, { ...parent, external: { ...parent.external, owned } });
    }
  }

  /** A resource whose manifest has gone, and which another resource now declares as a field. */
  #demoteToFields(): void {
    const embedders = new Map<string, Located>();
    for (const entry of this.#takers)
      for (const key of Object.values(entry.resource.links.embeds ?? {}))
        embedders.set(linkKeyOf(entry.location, key), entry);
    // A field has no policies of its own, so a record that guards its resource stays as it is.
    for (const record of this.#undeclared().filter(isDeletable)) {
      if (!record.external?.links.embeddedAs) continue;
      const { links, location } = record.external;
      const [to] = links.provides.flatMap((key) => embedders.get(linkKeyOf(location, key)) ?? []);
      const parent = to && this.#mayTake(to, record) ? this.#records.get(to.resource.address) : undefined;
      if (!parent?.external) continue;
      const owned = [...new Set([...parent.external.owned, record.external.links.embeddedAs.field])].sort();
      this.#move(record.address, { ...parent, external: { ...parent.external, owned } });
    }
  }

  /** A manifest lifts its own guard when it is next applied. A record that has no manifest needs that done for it. */
  #liftGuards(): void {
    for (const record of this.#undeclared().filter(hasSpentGuard))
      this.#move(record.address, { ...record, policies: unguardedPolicies(record.policies) });
  }

  /** In a cluster, an object of another API group is another object, though it has the same address. */
  #guardChangesOfGroup(): void {
    for (const [address, { resource }] of this.#declared) {
      const record = this.#records.get(address);
      if (!record?.external || guardedSince(record) !== undefined) continue;
      if (groupOf(record.manifest.apiVersion) !== groupOf(resource.manifest.apiVersion))
        this.#move(address, this.#guarded(record, record));
    }
  }
}

/** These addresses, and all that a chain of moves links them to. */
export function withCounterparts(addresses: Iterable<Address>, moves: readonly Move[]): Set<Address> {
  const counterparts = new Map<Address, Address[]>();
  for (const { from, taker } of moves) {
    append(counterparts, from, taker.address);
    append(counterparts, taker.address, from);
  }
  const linked = new Set(addresses);
  for (const address of linked) for (const other of counterparts.get(address) ?? []) linked.add(other);
  return linked;
}
