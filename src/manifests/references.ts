import type * as z from "zod";
import { type Address, addressOf, candidatesFor } from "../model/address.ts";
import { closestTo } from "../model/suggest.ts";
import type { objectRef, objectSelector } from "./field-schemas.ts";

export type ObjectRef = z.infer<typeof objectRef>;
export type ObjectSelector = z.infer<typeof objectSelector>;

/** A field `x`, with its `xRef` and `xSelector`. */
export interface Referring {
  readonly value: string | undefined;
  readonly ref: ObjectRef | undefined;
  readonly selector: ObjectSelector | undefined;
}

/** What a reference can tell of an object without translating it. */
export interface Referent {
  readonly address: Address;
  readonly kind: string;
  readonly namespace: string | undefined;
  readonly labels: Readonly<Record<string, string>>;
  /** The object that controls it, such as a composite resource. */
  readonly controller: string | undefined;
}

export type Lookup =
  { readonly suffix: "Ref" | "Selector"; readonly matches: readonly Address[]; readonly missing?: string } | undefined;

/** Crossplane's precedence: the value, then the reference, then the selector, unless a policy says `Always`. */
function activeOf({ value, ref, selector }: Referring): { ref: ObjectRef } | { selector: ObjectSelector } | undefined {
  if (selector?.policy?.resolve === "Always") return { selector };
  if (ref && (value === undefined || ref.policy?.resolve === "Always")) return { ref };
  return selector && !ref && value === undefined ? { selector } : undefined;
}

/** The objects of one set of manifests, as references see them. */
export class Directory<Entry extends Referent = Referent> {
  readonly #byAddress = new Map<Address, Entry>();
  readonly #byKind = new Map<string, Entry[]>();

  constructor(entries: Iterable<Entry>) {
    for (const entry of entries) {
      this.#byAddress.set(entry.address, entry);
      const ofKind = this.#byKind.get(entry.kind);
      if (ofKind) ofKind.push(entry);
      else this.#byKind.set(entry.kind, [entry]);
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
    const ofKind = (): Entry[] => kinds.flatMap((kind) => this.#byKind.get(kind) ?? []);
    if ("ref" in active) {
      const wanted = kinds.map((kind) => addressOf(kind, active.ref.name, namespace));
      const matches = wanted.filter((address) => this.#byAddress.has(address));
      if (matches.length === 1) return { suffix: "Ref", matches };
      if (matches.length > 1)
        return { suffix: "Ref", matches: [], missing: `could mean ${matches.join(" or ")}. Give its kind.` };
      const known = ofKind().map((other) => other.address);
      const meant =
        known.find((other) => other.endsWith(`/${active.ref.name}`)) ??
        closestTo(
          active.ref.name,
          known.map((other) => other.slice(other.lastIndexOf("/") + 1)),
        );
      const missing = `${from.address} -> ${wanted.join(" or ")}, which is not in the files. ${meant ? `Did you mean "${meant}"?` : "Add it, or give the value itself."}`;
      return { suffix: "Ref", matches: [], missing: required ? missing : undefined };
    }
    const { matchLabels = {}, matchControllerRef } = active.selector;
    const labels = Object.entries(matchLabels);
    const matches = ofKind()
      .filter((other) => other.namespace === namespace && labels.every(([key, value]) => other.labels[key] === value))
      .filter((other) => !matchControllerRef || other.controller === from.controller)
      .map((other) => other.address)
      .sort();
    const wanted = labels.map(([key, value]) => `${key}=${value}`).join(",");
    const missing = `${from.address} -> a ${kinds.join(" or ")} with the labels {${wanted}}, and there is none in the files. Add it, or give the value itself.`;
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
    const known = [...this.#byAddress.keys()];
    const all = candidatesFor(text, known);
    const near = all.filter((address) => this.#byAddress.get(address)?.namespace === from.namespace);
    const [address, ...others] = near.length > 0 ? near : all;
    if (address !== undefined && others.length === 0) return { address };
    if (address !== undefined)
      return { error: `"${text}" could mean ${[address, ...others].join(" or ")}. Give the full address.` };
    const meant = closestTo(text, known);
    return {
      error: `${from.address} -> ${text}, which is not in the files. ${meant ? `Did you mean "${meant}"?` : `Add it, or ${alternative}.`}`,
    };
  }
}
