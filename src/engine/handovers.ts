import type { Address } from "../model/address.ts";
import type { ResourceRecord } from "../model/record.ts";
import { heldClaimOf, type Located, scopeOf } from "./claims.ts";
import { declare } from "./declare.ts";
import { newHolding } from "./ownership.ts";
import { isDeletable } from "./relations.ts";
import { reinstatements, reversals } from "./retirement.ts";
import type { Runtime } from "./runtime.ts";

/** Ownership that passes from one record to another, with no change in AWS. */
export interface Handover {
  readonly from: Address;
  readonly to: Address;
  /** The two records afterwards. The giver's is undefined when it goes. */
  readonly giver: ResourceRecord | undefined;
  readonly taker: ResourceRecord;
}

type Records = Map<Address, ResourceRecord>;

/** A record whose own manifest has stopped naming its resource goes to the manifest that names it now. */
function* renames(located: readonly Located[], records: Records): Generator<Handover> {
  const declared = new Map(located.map((entry) => [entry.resource.address, entry.claim]));
  const loose = new Map<string, ResourceRecord>();
  for (const record of records.values()) {
    const claim = heldClaimOf(record);
    if (claim !== undefined && declared.get(record.address) !== claim) loose.set(claim, record);
  }
  for (const { resource, claim } of located) {
    const old = claim === undefined ? undefined : loose.get(claim);
    if (claim === undefined || !old || old.kind !== resource.kind || resource.policies.observeOnly) continue;
    const own = records.get(resource.address);
    // Holding the same claim already means that an earlier run was killed between the two writes of a handover.
    if (own?.holding && heldClaimOf(own) !== claim) continue;
    loose.delete(claim);
    const taker = own?.holding ? own : { ...old, address: resource.address, replacedBy: undefined };
    yield { from: old.address, to: resource.address, giver: undefined, taker };
  }
}

/** The same for a kind that has no identity, where just one record and one manifest are in question. */
function* aliasRenames(located: readonly Located[], records: Records): Generator<Handover> {
  const declared = new Set(located.map(({ resource }) => resource.address));
  const seekers = located.filter(
    ({ kind, resource }) => kind.aliasOf && !records.get(resource.address)?.holding && !resource.policies.observeOnly,
  );
  for (const { kind, resource } of seekers) {
    const isAlike = (name: string, spec: unknown): boolean =>
      name === kind.name && kind.aliasOf?.(spec) === kind.aliasOf?.(resource.spec);
    const [old, ...others] = [...records.values()].filter(
      (record) =>
        !declared.has(record.address) &&
        record.holding &&
        record.manifest.metadata.namespace === resource.manifest.metadata.namespace &&
        isAlike(record.kind, record.holding.spec),
    );
    const rivals = seekers.filter((other) => isAlike(other.kind.name, other.resource.spec));
    if (old && others.length === 0 && rivals.length === 1)
      yield { from: old.address, to: resource.address, giver: undefined, taker: { ...old, address: resource.address } };
  }
}

function isWithin(path: string, field: string): boolean {
  return path === field || path.startsWith(`${field}.`);
}

/** A field that has become a resource of its own. */
function* promotions(runtime: Runtime, located: readonly Located[], records: Records): Generator<Handover> {
  const holders = new Map<string, Address>();
  for (const { address, holding } of records.values()) {
    if (holding) for (const key of holding.links.provides) holders.set(`${scopeOf(holding.place)} ${key}`, address);
  }
  for (const { resource, kind, place, claim } of located) {
    const { embeddedAs } = resource.links;
    const parent = embeddedAs && records.get(holders.get(`${scopeOf(place)} ${embeddedAs.key}`) ?? "");
    if (!embeddedAs || !parent?.holding?.owned.includes(embeddedAs.field) || resource.policies.observeOnly) continue;
    const own = records.get(resource.address);
    if (own?.holding && heldClaimOf(own) !== claim) continue;
    const holding = own?.holding ?? newHolding(runtime, kind, resource, place, "seen", runtime.random.id());
    const owned = parent.holding.owned.filter((path) => !isWithin(path, embeddedAs.field));
    const giver = { ...parent, holding: { ...parent.holding, owned } };
    yield { from: parent.address, to: resource.address, giver, taker: { ...declare(own, resource), holding } };
  }
}

/** A resource whose manifest has gone, and which another resource now declares as a field. */
function* demotions(located: readonly Located[], records: Records): Generator<Handover> {
  const declared = new Set(located.map(({ resource }) => resource.address));
  const embedders = new Map<string, Address>();
  for (const { resource, place } of located.filter((entry) => !entry.resource.policies.observeOnly)) {
    for (const key of Object.values(resource.links.embeds ?? {}))
      embedders.set(`${scopeOf(place)} ${key}`, resource.address);
  }
  // A field has no policies of its own, so a record that guards its resource stays as it is.
  for (const { address, holding } of [...records.values()].filter(isDeletable)) {
    const field = holding?.links.embeddedAs?.field;
    if (!holding || field === undefined || declared.has(address)) continue;
    const [to] = holding.links.provides.flatMap((key) => embedders.get(`${scopeOf(holding.place)} ${key}`) ?? []);
    const parent = to === undefined ? undefined : records.get(to);
    if (!parent?.holding) continue;
    const owned = [...new Set([...parent.holding.owned, field])].sort();
    yield {
      from: address,
      to: parent.address,
      giver: undefined,
      taker: { ...parent, holding: { ...parent.holding, owned } },
    };
  }
}

/** Makes every handover in `records`, and returns them in the order in which they must be stored. */
export function handOver(runtime: Runtime, located: readonly Located[], records: Records): Handover[] {
  const handovers: Handover[] = [];
  const make = (found: Iterable<Handover>): boolean => {
    const before = handovers.length;
    for (const handover of found) {
      records.set(handover.to, handover.taker);
      if (handover.giver) records.set(handover.from, handover.giver);
      else records.delete(handover.from);
      handovers.push(handover);
    }
    return handovers.length > before;
  };
  make(reinstatements(records));
  make(reversals(located, records));
  // One rename can free a manifest to take over another record.
  while (make(renames(located, records)));
  make(aliasRenames(located, records));
  make(promotions(runtime, located, records));
  make(demotions(located, records));
  return handovers;
}
