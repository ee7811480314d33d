import type { Address } from "../../model/address.ts";
import { append } from "../../model/collections.ts";
import type { Location } from "../../model/location.ts";
import type { ResourceRecord } from "../../model/record.ts";
import { groupOf, isDeletable } from "../../model/resource.ts";
import { declare } from "../lifecycle/declare.ts";
import { guardedRecord, guardedSince, hasSpentGuard, unguardedPolicies } from "../lifecycle/deletion-guard.ts";
import { newExternal } from "../lifecycle/external-resource.ts";
import type { Runtime } from "../runtime.ts";
import { claimOf, heldClaimOf, type Located, type Move, scopeOf } from "./claims.ts";
import { reinstatements, reversals } from "./deposed.ts";

type Records = Map<Address, ResourceRecord>;

interface Rules {
  /** Whether the manifest may take what the record holds. */
  mayTake(taker: Located, giver: ResourceRecord): boolean;
  /** The taker's record, with a guard where one is due. */
  received(taker: ResourceRecord, giver: ResourceRecord): ResourceRecord;
}

function rulesOf({ clock }: Runtime, multiTenant: boolean): Rules {
  return {
    // To give an id that the server chose is to adopt.
    mayTake: ({ kind, resource: { adopt, spec, manifest } }, giver) =>
      !multiTenant ||
      manifest.metadata.namespace === giver.manifest.metadata.namespace ||
      adopt ||
      kind.identify(spec).id !== undefined,
    received: (taker, giver) => {
      const { delete: mayDelete, protect } = hasSpentGuard(giver) ? unguardedPolicies(giver.policies) : giver.policies;
      return multiTenant || !mayDelete || protect ? guardedRecord(taker, clock.now()) : taker;
    },
  };
}

/** A kill between the two writes of a move leaves one resource in two records. The one with a manifest keeps it. */
function* unfinished(located: readonly Located[], records: Records): Generator<Move> {
  const declared = new Set(located.map(({ resource }) => resource.address));
  const takers = new Map<string, ResourceRecord>();
  for (const record of records.values())
    if (record.external && declared.has(record.address)) takers.set(record.external.intentId, record);
  for (const { address, external, replacedBy } of [...records.values()]) {
    const taker = external && replacedBy === undefined && !declared.has(address) && takers.get(external.intentId);
    if (taker) yield { from: address, to: taker.address, giver: undefined, taker };
  }
}

/** A create of a unique name that another record's resource has can only fail, so its record holds nothing. */
function isDoomedCreate({ kind, resource }: Located, record: ResourceRecord | undefined): boolean {
  const name = record?.external && kind.identify(record.external.spec).uniqueName?.text;
  return (
    name !== undefined && heldClaimOf(record) === undefined && name === kind.identify(resource.spec).uniqueName?.text
  );
}

/** A record whose own manifest has stopped naming its resource goes to the manifest that names it now. */
function* renames(located: readonly Located[], records: Records, rules: Rules): Generator<Move> {
  const declared = new Map(located.map((entry) => [entry.resource.address, entry]));
  const unclaimed = new Map<string, ResourceRecord>();
  for (const record of records.values()) {
    const claim = heldClaimOf(record);
    if (claim !== undefined && declared.get(record.address)?.claim !== claim) unclaimed.set(claim, record);
  }
  const queue = [...located];
  for (const entry of queue) {
    const { resource, claim } = entry;
    const old = claim === undefined ? undefined : unclaimed.get(claim);
    if (claim === undefined || !old || old.kind !== resource.kind || resource.policies.observeOnly) continue;
    const stored = records.get(resource.address);
    const own = isDoomedCreate(entry, stored) ? undefined : stored;
    // Having the same claim already means that an earlier run was killed between the two writes of a move.
    if ((own?.external && heldClaimOf(own) !== claim) || !rules.mayTake(entry, old)) continue;
    unclaimed.delete(claim);
    const taker = own?.external
      ? own
      : rules.received({ ...old, address: resource.address, replacedBy: undefined }, old);
    yield { from: old.address, to: resource.address, giver: undefined, taker };
    // The giver's manifest is now free to take over another record.
    const freed = declared.get(old.address);
    if (freed) queue.push(freed);
  }
}

/** The same for a kind that has no identity, where just one record and one manifest are in question. */
function* aliasRenames(located: readonly Located[], records: Records, rules: Rules): Generator<Move> {
  const candidates = located.filter(
    ({ resource }) => !records.get(resource.address)?.external && !resource.policies.observeOnly,
  );
  const kinds = new Map(candidates.map(({ kind }) => [kind.name, kind]));
  // A unique name matters here only while its create has yet to return an id.
  const keyOf = (name: string, spec: unknown, location: Location): string | undefined => {
    const { alias, uniqueName } = kinds.get(name)?.identify(spec) ?? {};
    const key = alias ?? claimOf(location, uniqueName?.text);
    return key && `${name} ${key}`;
  };
  const declared = new Set(located.map(({ resource }) => resource.address));
  const unclaimed = new Map<string, ResourceRecord[]>();
  for (const record of records.values()) {
    const { address, kind, external } = record;
    const key = external && !declared.has(address) ? keyOf(kind, external.spec, external.location) : undefined;
    if (key !== undefined) append(unclaimed, key, record);
  }
  if (unclaimed.size === 0) return;
  const alike = new Map<string, Located[]>();
  for (const candidate of candidates) {
    const key = keyOf(candidate.kind.name, candidate.resource.spec, candidate.location);
    if (key !== undefined) append(alike, key, candidate);
  }
  for (const [key, [candidate, ...rivals]] of alike) {
    if (!candidate || rivals.length > 0) continue;
    const { address, manifest } = candidate.resource;
    const [old, ...others] = (unclaimed.get(key) ?? []).filter(
      (record) => record.manifest.metadata.namespace === manifest.metadata.namespace,
    );
    if (old && others.length === 0)
      yield { from: old.address, to: address, giver: undefined, taker: rules.received({ ...old, address }, old) };
  }
}

function isWithin(path: string, field: string): boolean {
  return path === field || path.startsWith(`${field}.`);
}

/** A field that has become a resource of its own. */
function* promotions(runtime: Runtime, located: readonly Located[], records: Records, rules: Rules): Generator<Move> {
  const holders = new Map<string, Address>();
  for (const { address, external } of records.values()) {
    if (external)
      for (const key of external.links.provides) holders.set(`${scopeOf(external.location)} ${key}`, address);
  }
  for (const entry of located) {
    const { resource, location, claim } = entry;
    const { embeddedAs } = resource.links;
    const parent = embeddedAs && records.get(holders.get(`${scopeOf(location)} ${embeddedAs.key}`) ?? "");
    if (!embeddedAs || !parent?.external?.owned.includes(embeddedAs.field) || resource.policies.observeOnly) continue;
    const own = records.get(resource.address);
    if ((own?.external && heldClaimOf(own) !== claim) || !rules.mayTake(entry, parent)) continue;
    const external = own?.external ?? newExternal(runtime, entry, { type: "adopted" });
    const owned = parent.external.owned.filter((path) => !isWithin(path, embeddedAs.field));
    const giver = { ...parent, external: { ...parent.external, owned } };
    const taker = rules.received({ ...declare(own, resource), external }, parent);
    yield { from: parent.address, to: resource.address, giver, taker };
  }
}

/** A resource whose manifest has gone, and which another resource now declares as a field. */
function* demotions(located: readonly Located[], records: Records, rules: Rules): Generator<Move> {
  const declared = new Set(located.map(({ resource }) => resource.address));
  const embedders = new Map<string, Located>();
  for (const entry of located.filter(({ resource }) => !resource.policies.observeOnly)) {
    for (const key of Object.values(entry.resource.links.embeds ?? {}))
      embedders.set(`${scopeOf(entry.location)} ${key}`, entry);
  }
  // A field has no policies of its own, so a record that guards its resource stays as it is.
  for (const record of [...records.values()].filter(isDeletable)) {
    const { address, external } = record;
    const field = external?.links.embeddedAs?.field;
    if (!external || field === undefined || declared.has(address)) continue;
    const [to] = external.links.provides.flatMap((key) => embedders.get(`${scopeOf(external.location)} ${key}`) ?? []);
    const parent = to && rules.mayTake(to, record) ? records.get(to.resource.address) : undefined;
    if (!parent?.external) continue;
    const owned = [...new Set([...parent.external.owned, field])].sort();
    yield {
      from: address,
      to: parent.address,
      giver: undefined,
      taker: { ...parent, external: { ...parent.external, owned } },
    };
  }
}

const rewriting = (taker: ResourceRecord): Move => ({
  from: taker.address,
  to: taker.address,
  giver: taker,
  taker,
});

/** A manifest lifts its own guard when it is next applied. A record that has no manifest needs that done for it. */
function* liftedGuards(located: readonly Located[], records: Records): Generator<Move> {
  const declared = new Set(located.map(({ resource }) => resource.address));
  for (const record of [...records.values()].filter(hasSpentGuard))
    if (!declared.has(record.address)) yield rewriting({ ...record, policies: unguardedPolicies(record.policies) });
}

/** In a cluster, an object of another API group is another object, though it has the same address. */
function* changesOfGroup(located: readonly Located[], records: Records, rules: Rules): Generator<Move> {
  for (const { resource } of located) {
    const record = records.get(resource.address);
    if (!record?.external || guardedSince(record) !== undefined) continue;
    if (groupOf(record.manifest.apiVersion) !== groupOf(resource.manifest.apiVersion))
      yield rewriting(rules.received(record, record));
  }
}

/** These addresses, and all that a chain of moves links them to. */
export function withCounterparts(addresses: Iterable<Address>, moves: readonly Move[]): Set<Address> {
  const counterparts = new Map<Address, Address[]>();
  for (const { from, to } of moves) {
    append(counterparts, from, to);
    append(counterparts, to, from);
  }
  const linked = new Set(addresses);
  for (const address of linked) for (const other of counterparts.get(address) ?? []) linked.add(other);
  return linked;
}

/** Makes every move in `records`, and returns them in the order in which they must be stored. */
export function findMoves(
  runtime: Runtime,
  located: readonly Located[],
  records: Records,
  multiTenant = false,
): Move[] {
  const rules = rulesOf(runtime, multiTenant);
  const moves: Move[] = [];
  const make = (found: Iterable<Move>): void => {
    for (const move of found) {
      records.set(move.to, move.taker);
      if (move.giver) records.set(move.from, move.giver);
      else records.delete(move.from);
      moves.push(move);
    }
  };
  make(reinstatements(records));
  make(unfinished(located, records));
  make(reversals(located, records));
  make(renames(located, records, rules));
  make(aliasRenames(located, records, rules));
  make(promotions(runtime, located, records, rules));
  // In a cluster, the terms of each removal say whether its guard stands.
  if (!multiTenant) make(liftedGuards(located, records));
  make(demotions(located, records, rules));
  if (multiTenant) make(changesOfGroup(located, records, rules));
  return moves;
}
