import type { Address } from "../../model/address.ts";
import { AddressIndex } from "../../model/collections.ts";
import type { Identity } from "../../model/kind.ts";
import type { KindRegistry } from "../../model/kind-registry.ts";
import type { Links } from "../../model/links.ts";
import type { Location } from "../../model/location.ts";
import type { ExternalResource, ResourceRecord } from "../../model/record.ts";
import { unknownInputs } from "../../model/resource.ts";
import { situations } from "../../model/situations.ts";
import type { Problem } from "../../model/step.ts";
import { isKnown } from "../../model/values.ts";
import { otherAddressOf } from "../readdress.ts";
import { claimOf, heldClaimOf, heldIdentityOf, type Located, linkKeyOf, typeKeyOf } from "./claims.ts";
import type { Declaration, Node } from "./node.ts";

export interface Lookup {
  readonly kinds: KindRegistry;
  /** True where namespaces are tenants, so that a resource passes from one to another only by adoption. */
  readonly multiTenant: boolean;
  nodeOf(address: Address): Node | undefined;
  recordOf(address: Address): ResourceRecord | undefined;
}

/** The keys that the two parties to a move have in common. */
const MOVE_PREFIXES = ["claim", "intent", "name", "alias", "instance", "imported", "provides", "embedded"] as const;

/** The others hold a type key: for records, and for manifests that are unprepared, have an unknown name, or are new. */
type Prefix = (typeof MOVE_PREFIXES)[number] | "type" | "unprepared" | "unnamed" | "new";

const keyed = (prefix: Prefix, key: string | undefined): string[] => (key === undefined ? [] : [`${prefix} ${key}`]);

export const knownNameOf = ({ uniqueName }: Identity): string =>
  uniqueName && isKnown(uniqueName.name) ? uniqueName.name : "";

function keysOf(kind: string, identity: Identity | undefined, location: Location, links: Links): string[] {
  return [
    ...keyed("name", claimOf(location, identity?.uniqueName?.text)),
    ...keyed("alias", identity?.alias && `${kind} ${identity.alias}`),
    ...keyed("embedded", links.embeddedAs && linkKeyOf(location, links.embeddedAs.key)),
    ...links.provides.flatMap((key) => keyed("provides", linkKeyOf(location, key))),
  ];
}

/** Which manifests name, and which records hold, each external resource. */
export class ClaimIndex {
  readonly #lookup: Lookup;
  readonly #index = new AddressIndex();
  readonly #located = new Map<Address, Located>();
  readonly #lastUnnamed = new Map<string, Address | undefined>();

  constructor(lookup: Lookup) {
    this.#lookup = lookup;
  }

  /** Indexes an address again, after its node or its record has changed. */
  update(address: Address): Located | undefined {
    const { kinds, nodeOf, recordOf } = this.#lookup;
    const [declaration, record] = [nodeOf(address)?.declaration, recordOf(address)];
    const keys = [...keyed("instance", record?.replacedBy), ...keyed("imported", otherAddressOf(record))];
    if (record?.external) {
      const { spec, location, links, intentId } = record.external;
      const kind = kinds.get(record.kind);
      const identity = kind?.identify(spec);
      keys.push(`intent ${intentId}`, ...keyed("claim", heldClaimOf(record)));
      keys.push(...keysOf(record.kind, identity, location, links));
      if (kind?.prepare && identity) keys.push(`type ${typeKeyOf(kind, identity, location)}`);
    }
    const located = declaration && this.#locate(declaration, record?.external, keys);
    if (located) this.#located.set(address, located);
    else this.#located.delete(address);
    this.#index.set(address, [...new Set(keys)]);
    return located;
  }

  /** As of its last update. */
  locatedAt(address: Address): Located | undefined {
    return this.#located.get(address);
  }

  find(prefix: Prefix, key: string | undefined): Address[] {
    return key === undefined ? [] : this.#index.get(`${prefix} ${key}`);
  }

  /** The first manifest of a type whose name is not known yet. */
  firstUnnamed(typeKey: string): Located | undefined {
    return this.#located.get(this.#index.first(`unnamed ${typeKey}`) ?? "");
  }

  /** Any such manifest that passes a test. */
  findUnnamed(typeKey: string, test: (address: Address) => boolean): Address | undefined {
    // Many removals ask the same, so the last answer is tried first. The last manifest is likely to be read last.
    const last = this.#lastUnnamed.get(typeKey);
    if (last !== undefined && this.#located.has(last) && test(last)) return last;
    const found = this.find("unnamed", typeKey).findLast(test);
    this.#lastUnnamed.set(typeKey, found);
    return found;
  }

  deposedOf(address: Address): Address[] {
    return this.#index.get(`instance ${address}`);
  }

  /** The records that hold a claim, or were made under an intent. */
  holdersOf(claim: string | undefined, intentId?: string): Address[] {
    const holders = this.find("claim", claim).filter((other) => heldClaimOf(this.#lookup.recordOf(other)) === claim);
    return [...holders, ...this.find("intent", intentId)];
  }

  /** Those that name or hold the same resource as this address. */
  withSameClaim(address: Address): Address[] {
    return this.#index.keysOf(address).flatMap((key) => (/^(claim|name) /.test(key) ? this.#index.get(key) : []));
  }

  /** Those that could take a resource from this address, or give it one. A shared key is followed once. */
  counterpartsOf(address: Address, visited: Set<string>): Address[] {
    const keys = [`instance ${address}`, `imported ${address}`, ...this.#index.keysOf(address)].flatMap((own) => {
      const prefix = MOVE_PREFIXES.find((one) => own.startsWith(`${one} `));
      // A field's counterpart is the resource that it is embedded in.
      const wanted = prefix === "provides" ? "embedded" : prefix === "embedded" ? "provides" : prefix;
      const key = prefix && wanted + own.slice(prefix.length);
      if (!key || visited.has(key)) return [];
      if (this.#index.count(key) > 1) visited.add(key);
      return key;
    });
    const record = this.#lookup.recordOf(address);
    return keys.flatMap((key) => this.#index.get(key)).concat(record?.replacedBy ?? [], otherAddressOf(record) ?? []);
  }

  /** Why a manifest loses its claim to another. The one whose record holds the resource wins, or else the first. */
  conflictOf({ resource, claim, identity }: Located): Problem | undefined {
    const declarers = this.declarersOf(claim).filter((other) => !other.resource.policies.observeOnly);
    if (resource.policies.observeOnly || declarers.length < 2) return undefined;
    const orderOf = (one: Located): number => this.#lookup.nodeOf(one.resource.address)?.order ?? 0;
    const holders = this.holdersOf(claim);
    declarers.sort((a, b) => orderOf(a) - orderOf(b));
    const winner = (declarers.findLast((one) => holders.includes(one.resource.address)) ?? declarers[0])?.resource;
    if (!winner || winner.address === resource.address) return undefined;
    return situations().declaredTwice(winner, resource, identity);
  }

  losesClaim(address: Address): boolean {
    const located = this.#located.get(address);
    return located !== undefined && this.conflictOf(located) !== undefined;
  }

  declarersOf(claim: string | undefined): Located[] {
    return this.find("claim", claim)
      .flatMap((other) => this.#located.get(other) ?? [])
      .filter((located) => located.claim === claim);
  }

  /** Works out what a manifest names, and adds its keys to `keys`. */
  #locate(declaration: Declaration, own: ExternalResource | undefined, keys: string[]): Located {
    const { resource, kind, location, isPrepared, isNew } = declaration;
    const named = kind.identify(resource.spec);
    const identity =
      named.name ??
      named.idClaim ??
      named.id ??
      heldIdentityOf(this.externalNamed(declaration, own)) ??
      named.uniqueName?.text;
    const claim = isKnown(identity) ? claimOf(location, identity) : undefined;
    const typeKey = typeKeyOf(kind, named, location);
    keys.push(...keyed("claim", claim), ...keysOf(kind.name, named, location, resource.links));
    if (!isPrepared) keys.push(`unprepared ${typeKey}`);
    if (!isKnown(identity) && unknownInputs(resource).length > 0) keys.push(`unnamed ${typeKey}`);
    if (isNew && named.mayConflict && resource.policies.create)
      keys.push(`new ${typeKey}`, `new ${typeKey} ${knownNameOf(named)}`);
    return { ...declaration, identity, claim };
  }

  /**
   * The resource that a unique name stands for, where the server chooses the id. The name is derived from each record's
   * spec and never stored, so a record of any age can be found by it. `own` is what the manifest's own record holds.
   */
  externalNamed({ kind, resource, location }: Declaration, own?: ExternalResource): ExternalResource | undefined {
    const { uniqueName } = kind.identify(resource.spec);
    const nameKeyOf = (spec: unknown, where: Location): string | undefined =>
      claimOf(where, kind.identify(spec).uniqueName?.text);
    const key = claimOf(location, uniqueName?.text);
    if (key === undefined) return own;
    const ownKey = own && nameKeyOf(own.spec, own.location);
    if (key === ownKey && own?.externalName !== undefined) return own;
    const holders = this.find("name", key).flatMap((address) => {
      const [record, declared] = [this.#lookup.recordOf(address), this.#lookup.nodeOf(address)?.declaration?.resource];
      const external = record?.kind === kind.name ? record.external : undefined;
      if (!external || nameKeyOf(external.spec, external.location) !== key) return [];
      // A resource whose own manifest changes its name in place stays with that manifest.
      return declared && uniqueName?.updatable && nameKeyOf(declared.spec, external.location) !== key ? [] : external;
    });
    const keepsOwn = ownKey === undefined || key === ownKey || uniqueName?.updatable;
    // A create that has no id yet cannot have made what another record holds.
    return (
      holders.findLast(({ externalName }) => externalName !== undefined) ?? holders[0] ?? (keepsOwn ? own : undefined)
    );
  }
}
