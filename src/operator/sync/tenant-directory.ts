import { labelTerms, termOf } from "../../manifests/label-index.ts";
import type { ParsedObject } from "../../manifests/parse-object.ts";
import { Directory, type Lookup, type Referent, type Referring } from "../../manifests/references.ts";
import type { Address } from "../../model/address.ts";
import { cached } from "../../model/collections.ts";
import type { Track } from "../objects/dependents.ts";
import { ANY_OBJECT, ANYWHERE, keyOf, nameTermOf, type ObjectIndex } from "./object-index.ts";

/**
 * The other objects, as one object's references see them. A namespaced object sees its own namespace and what is
 * cluster-scoped, unless a `Ref` or `Selector` names another namespace. Each search goes through just the objects that
 * could match, and its answer never changes. Only a search that fails goes through more, to suggest a name.
 */
export class TenantDirectory extends Directory<ParsedObject> {
  readonly #index: ObjectIndex;
  readonly #track: Track;
  readonly #objects = new Map<Address, ParsedObject | undefined>();
  readonly #candidates = new Map<string, Directory>();

  constructor(index: ObjectIndex, track: Track) {
    super([]);
    this.#index = index;
    this.#track = track;
  }

  override get(address: Address): ParsedObject | undefined {
    this.#track(address);
    return cached(this.#objects, address, () => this.#index.parsedAt(address)?.object);
  }

  override lookUp(from: Referent, kinds: readonly string[], referring: Referring): Lookup {
    const { ref, selector } = referring;
    // The directory itself is empty, so this only tells which of the two is in force.
    const suffix = super.lookUp(from, kinds, referring)?.suffix;
    if (suffix === "Selector" && selector) {
      const { namespace = from.namespace, matchLabels = {}, matchControllerRef } = selector;
      const owner = matchControllerRef ? [termOf("controller", from.controller)] : [];
      const keys = [...labelTerms(matchLabels), ...owner, ANY_OBJECT].map((term) => keyOf(namespace, term));
      const rarest = cached(this.#candidates, keys.join(), () =>
        this.#among(keys.sort((a, b) => this.#index.count(a) - this.#index.count(b)).slice(0, 1)),
      );
      return rarest.lookUp(from, kinds, referring);
    }
    if (!suffix || !ref) return undefined;
    const named = this.#among([keyOf(ref.namespace ?? from.namespace, nameTermOf(ref.name))]);
    const found = named.lookUp(from, kinds, referring);
    if (found?.missing === undefined) return found;
    const visible = this.#visibleFrom(ref.namespace === undefined ? from.namespace : undefined, ANY_OBJECT);
    return this.#index.directoryOf(visible).lookUp(from, kinds, referring);
  }

  override resolve(from: Referent, text: string, alternative: string): ReturnType<Directory["resolve"]> {
    const term = text.includes("*") ? ANY_OBJECT : nameTermOf(text);
    const found = this.#among(this.#visibleFrom(from.namespace, term)).resolve(from, text, alternative);
    if ("address" in found) return found;
    const [, namespace, name] = text.split("/");
    if (from.namespace !== undefined && name !== undefined && namespace !== from.namespace)
      return { error: `"${text}" is not in the object's own namespace. Name one that is, or ${alternative}.` };
    return this.#index.directoryOf(this.#visibleFrom(from.namespace, ANY_OBJECT)).resolve(from, text, alternative);
  }

  #visibleFrom(namespace: string | undefined, term: string): string[] {
    return (namespace === undefined ? [ANYWHERE] : [namespace, undefined]).map((scope) => keyOf(scope, term));
  }

  #among(keys: readonly string[]): Directory {
    for (const key of keys) this.#track(key);
    return cached(this.#candidates, keys.join(), () => this.#index.directoryOf(keys));
  }
}
