import type { Address } from "../model/address.ts";
import { append } from "../model/collections.ts";
import type { Kind } from "../model/kind.ts";
import type { KindRegistry } from "../model/kind-registry.ts";
import { type Location, locationKey } from "../model/location.ts";
import type { ExternalResource, ResourceRecord } from "../model/record.ts";
import type { Resource } from "../model/resource.ts";

/** Undefined if the spec declares no unique name. */
export function uniqueNameKey(kind: Kind, spec: unknown, location: Location): string | undefined {
  const name = kind.identify(spec).uniqueName;
  return name && `${locationKey(location)}:${name.text}`;
}

/**
 * Finds the resource that a declared unique name stands for, where the server chooses the id. The name is derived from
 * each record's spec and never stored, so a record of any age can be found by it.
 */
export class UniqueNames {
  readonly #holders = new Map<string, ExternalResource>();
  /** By kind and sort. A sort is indexed when it is first asked for, since its schema may be loaded late. */
  readonly #unindexed = new Map<string, ResourceRecord[]>();
  readonly #declared: ReadonlyMap<Address, unknown>;

  constructor(kinds: KindRegistry, resources: readonly Resource[], records: ReadonlyMap<Address, ResourceRecord>) {
    this.#declared = new Map(resources.map(({ address, spec }) => [address, spec]));
    for (const record of records.values()) {
      const kind = kinds.get(record.kind);
      if (kind && record.external) append(this.#unindexed, sortKey(kind, record.external.spec), record);
    }
  }

  /** Undefined if the name stands for a resource that no record holds yet. `own` is what the manifest's record holds. */
  holdingOf(
    kind: Kind,
    spec: unknown,
    location: Location,
    own: ExternalResource | undefined,
  ): ExternalResource | undefined {
    const key = uniqueNameKey(kind, spec, location);
    const ownKey = own && uniqueNameKey(kind, own.spec, own.location);
    if (key === undefined || (key === ownKey && own?.externalName !== undefined)) return own;
    this.#index(kind, spec);
    const keepsOwn = ownKey === undefined || key === ownKey || kind.identify(spec).uniqueName?.updatable;
    return this.#holders.get(key) ?? (keepsOwn ? own : undefined);
  }

  #index(kind: Kind, spec: unknown): void {
    for (const { address, external } of this.#unindexed.get(sortKey(kind, spec)) ?? []) {
      const key = external && uniqueNameKey(kind, external.spec, external.location);
      // A create that has no id yet cannot have made what another record holds.
      if (!key || (external.externalName === undefined && this.#holders.has(key))) continue;
      // A resource whose own manifest changes its name in place stays with that manifest.
      const isRenamed =
        this.#declared.has(address) && uniqueNameKey(kind, this.#declared.get(address), external.location) !== key;
      if (!isRenamed || !kind.identify(external.spec).uniqueName?.updatable) this.#holders.set(key, external);
    }
    this.#unindexed.delete(sortKey(kind, spec));
  }
}

const sortKey = (kind: Kind, spec: unknown): string => `${kind.name} ${kind.identify(spec).type}`;
