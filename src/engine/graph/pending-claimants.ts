import type { Address } from "../../model/address.ts";
import { AddressIndex } from "../../model/collections.ts";
import type { ResourceRecord } from "../../model/record.ts";
import { isKnown } from "../../model/values.ts";
import type { Lookup } from "./claim-index.ts";
import type { Claimant, Node } from "./node.ts";

/** Stands for every namespace, and for a name that is not known yet. */
const ANY = "*";

function claimantOf({ desired, fault }: Node, multiTenant: boolean): Claimant | undefined {
  if (desired?.type === "held") return desired.claimant;
  if (desired?.type !== "present" || !fault) return undefined;
  const { resource } = desired;
  const isImminent = !multiTenant || !("problem" in fault);
  return { kind: resource.kind, metadata: resource.manifest.metadata, resource, isImminent };
}

/** The manifests that cannot be admitted, by what they may name. One of them may be a removed object's new name. */
export class PendingClaimants {
  readonly #lookup: Lookup;
  readonly #index = new AddressIndex();

  constructor(lookup: Lookup) {
    this.#lookup = lookup;
  }

  update(address: Address): void {
    const node = this.#lookup.nodeOf(address);
    const claimant = node && claimantOf(node, this.#lookup.multiTenant);
    this.#index.set(address, claimant ? this.#keysOf(claimant, this.#lookup.recordOf(address)) : []);
  }

  /** The claimant that a removal must wait for. A resource that is kept waits only for an imminent one. */
  of({ kind, manifest, external, policies }: ResourceRecord): Address | undefined {
    if (!external || external.sent?.effect === "delete") return undefined;
    const unique = this.#lookup.kinds.get(kind)?.identify(external.spec).uniqueName?.text;
    const names = [`identity ${external.identity}`, `name ${external.externalName}`, `unique ${unique}`, ANY];
    const isKept = !policies.delete && !policies.protect && !policies.paused;
    return (isKept ? [true] : [true, false])
      .flatMap((isImminent) =>
        [manifest.metadata.namespace ?? "", ANY].map((scope) => `${kind} ${isImminent} ${scope}`),
      )
      .flatMap((prefix) => names.flatMap((name) => this.#index.first(`${prefix} ${name}`) ?? []))[0];
  }

  #keysOf({ kind, metadata, resource, isImminent }: Claimant, record: ResourceRecord | undefined): string[] {
    const { name, uniqueName } = (resource && this.#lookup.kinds.get(kind)?.identify(resource.spec)) ?? {};
    const isNamed = name !== undefined && isKnown(name);
    if (record?.external && (!isNamed || name === record.external.identity)) return [];
    const given = metadata.annotations?.["crossplane.io/external-name"] ?? metadata.name;
    const names = [
      isNamed ? `identity ${name}` : `name ${given}`,
      ...(uniqueName ? [`unique ${uniqueName.text}`] : []),
    ];
    // One namespace's mistake must not hold up another's deletion.
    const near = metadata.namespace === undefined ? [ANY] : [metadata.namespace, ""];
    return [
      ...(isImminent ? [ANY] : near).flatMap((scope) => names.map((key) => `${scope} ${key}`)),
      ...(isImminent && !isNamed ? near.map((scope) => `${scope} ${ANY}`) : []),
    ].map((key) => `${kind} ${isImminent} ${key}`);
  }
}
