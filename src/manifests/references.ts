import type * as z from "zod";
import { type Address, AddressResolver, addressOf, describeAmbiguity } from "../model/address.ts";
import { append, cached } from "../model/collections.ts";
import { asText, isObject } from "../model/json.ts";
import { SortedTexts } from "../model/sorted-texts.ts";
import { inTheFiles } from "../model/wording.ts";
import type { objectRef, objectSelector } from "./field-schemas.ts";
import { LabelIndex, labelTerms, termOf } from "./label-index.ts";

/** `kind` is allowed only where a field can refer to several. */
export type ObjectRef = z.infer<typeof objectRef> & { readonly kind?: string };
export type ObjectSelector = z.infer<typeof objectSelector> & { readonly kind?: string };

/** A field `x`, with its `xRef` and `xSelector`. */
export interface Referring {
  readonly value: string | undefined;
  readonly ref: ObjectRef | undefined;
  readonly selector: ObjectSelector | undefined;
}

export function referringIn(block: object, field: string): Referring {
  const [value, ref, selector] = [field, `${field}Ref`, `${field}Selector`].map((key) => Reflect.get(block, key));
  return { value, ref, selector };
}

/** What a reference can tell of an object without translating it. */
export interface Referent {
  readonly address: Address;
  /** For a composed resource: the address by its object's name, which is the one that a `Ref` gives. */
  readonly alias?: Address;
  readonly kind: string;
  readonly namespace: string | undefined;
  readonly labels: Readonly<Record<string, string>>;
  /** The object that controls it, such as a composite resource. */
  readonly controller: string | undefined;
}

/**
 * Deleting a composite resource with `--cascade=orphan` takes the owner off what it composed. The label that is left keeps
 * `matchControllerRef` from choosing among the orphans of other composite resources.
 */
export function controllerOf(metadata: {
  readonly ownerReferences?: unknown;
  readonly labels?: unknown;
}): string | undefined {
  const owners = metadata.ownerReferences;
  const owner: unknown = Array.isArray(owners)
    ? owners.find((other) => isObject(other) && other.controller)
    : undefined;
  if (isObject(owner)) return asText(owner.uid ?? `${asText(owner.kind)}/${asText(owner.name)}`);
  const composite = isObject(metadata.labels) ? metadata.labels["crossplane.io/composite"] : undefined;
  return composite ? `orphans of ${asText(composite)}` : undefined;
}

/** `matches` is sorted. */
export type Lookup =
  { readonly suffix: "Ref" | "Selector"; readonly matches: readonly Address[]; readonly missing?: string } | undefined;

/** Crossplane's precedence: the value, then the reference, then the selector, unless a policy says `Always`. */
export function activeOf({
  value,
  ref,
  selector,
}: Referring): { ref: ObjectRef } | { selector: ObjectSelector } | undefined {
  if (selector?.policy?.resolve === "Always") return { selector };
  if (ref && (value === undefined || ref.policy?.resolve === "Always")) return { ref };
  return selector && !ref && value === undefined ? { selector } : undefined;
}

const nameIn = (address: Address): string => address.slice(address.lastIndexOf("/") + 1);

/** The objects of one set of manifests, as references see them. Each index is built when it is first needed. */
export class Directory<Entry extends Referent = Referent> {
  readonly #byAddress = new Map<Address, Entry>();
  readonly #aliases = new Map<Address, Address>();
  readonly #byKind = new Map<string, Entry[]>();
  readonly #labels = new Map<string, LabelIndex<Address>>();
  readonly #selected = new Map<string, readonly Address[]>();
  readonly #names = new Map<
    string,
    { readonly addresses: ReadonlyMap<string, Address>; readonly sorted: SortedTexts }
  >();
  readonly #candidates = new Map<string, ReadonlyMap<string | undefined, Address[]>>();
  #addresses: AddressResolver | undefined;

  constructor(entries: Iterable<Entry>) {
    for (const entry of entries) {
      this.#byAddress.set(entry.address, entry);
      if (entry.alias !== undefined) this.#aliases.set(entry.alias, entry.address);
      append(this.#byKind, entry.kind, entry);
    }
  }

  get(address: Address): Entry | undefined {
    return this.#byAddress.get(address);
  }

  /** Undefined when the field has its own value. `missing` says what is wrong when a required target is not there. */
  lookUp(from: Referent, kinds: readonly string[], referring: Referring): Lookup {
    const active = activeOf(referring);
    if (!active) return undefined;
    const { namespace = from.namespace, policy } = "ref" in active ? active.ref : active.selector;
    const required = policy?.resolution !== "Optional";
    if ("ref" in active) {
      const wanted = kinds.map((kind) => addressOf(kind, active.ref.name, namespace));
      const matches = wanted.flatMap((address) =>
        this.#byAddress.has(address) ? address : (this.#aliases.get(address) ?? []),
      );
      if (matches.length === 1) return { suffix: "Ref", matches };
      if (matches.length > 1)
        return { suffix: "Ref", matches: [], missing: `could mean ${matches.join(" or ")}. Give its kind.` };
      if (!required) return { suffix: "Ref", matches };
      const meant = this.#suggestName(kinds, active.ref.name);
      const missing = `${from.address} -> ${wanted.join(" or ")}, which is not ${inTheFiles()}. ${meant ? `Did you mean "${meant}"?` : "Add it, or give the value itself."}`;
      return { suffix: "Ref", matches, missing };
    }
    const { matchLabels = {}, matchControllerRef } = active.selector;
    const matches = this.#select(kinds, [
      termOf("namespace", namespace),
      ...labelTerms(matchLabels),
      ...(matchControllerRef ? [termOf("controller", from.controller)] : []),
    ]);
    const wanted = Object.entries(matchLabels)
      .map(([key, value]) => `${key}=${value}`)
      .join(",");
    const missing = `${from.address} -> a ${kinds.join(" or ")} with the labels {${wanted}}, and there is none ${inTheFiles()}. Add it, or give the value itself.`;
    return { suffix: "Selector", matches, missing: required && matches.length === 0 ? missing : undefined };
  }

  /** The address that a text means. A short form prefers the object's own namespace. */
  resolve(
    from: Referent,
    text: string,
    alternative: string,
  ): { readonly address: Address } | { readonly error: string } {
    if (this.#byAddress.has(text)) return { address: text };
    const nearby = text.replace("/", `/${from.namespace}/`);
    if (this.#byAddress.has(nearby)) return { address: nearby };
    this.#addresses ??= new AddressResolver([...this.#byAddress.keys()]);
    const all = this.#addresses.candidatesFor(text);
    const byNamespace =
      all.length > 1 ? cached(this.#candidates, text.toLowerCase(), () => this.#byNamespace(all)) : undefined;
    const candidates = byNamespace?.get(from.namespace) ?? all;
    if (candidates.length > 1) return { error: describeAmbiguity(text, candidates) };
    if (candidates[0] !== undefined) return { address: candidates[0] };
    const meant = this.#addresses.suggest(text);
    return {
      error: `${from.address} -> ${text}, which is not ${inTheFiles()}. ${meant ? `Did you mean "${meant}"?` : `Add it, or ${alternative}.`}`,
    };
  }

  #byNamespace(addresses: readonly Address[]): Map<string | undefined, Address[]> {
    const groups = new Map<string | undefined, Address[]>();
    for (const address of addresses) append(groups, this.#byAddress.get(address)?.namespace, address);
    return groups;
  }

  #ofKinds(kinds: readonly string[]): Entry[] {
    return kinds.flatMap((kind) => this.#byKind.get(kind) ?? []);
  }

  #select(kinds: readonly string[], terms: readonly string[]): readonly Address[] {
    const index = cached(this.#labels, kinds.join(), () => {
      const built = new LabelIndex<Address>();
      for (const { address, namespace, controller, labels } of this.#ofKinds(kinds))
        built.add(address, [termOf("namespace", namespace), termOf("controller", controller), ...labelTerms(labels)]);
      return built;
    });
    return cached(this.#selected, termOf(kinds, terms), () => index.find(terms).sort());
  }

  /** The address of an object of that name in another namespace, or else the nearest name. */
  #suggestName(kinds: readonly string[], name: string): string | undefined {
    const { addresses, sorted } = cached(this.#names, kinds.join(), () => {
      const entries = this.#ofKinds(kinds).reverse();
      const byName = new Map(entries.map(({ address }) => [nameIn(address), address]));
      return { addresses: byName, sorted: new SortedTexts(byName.keys()) };
    });
    return addresses.get(name) ?? sorted.closestTo(name);
  }
}
