import { labelTerms, termOf } from "../../manifests/label-index.ts";
import type { ParsedObject } from "../../manifests/parse-object.ts";
import { Directory, type Lookup, type Referent, type Referring } from "../../manifests/references.ts";
import type { Address } from "../../model/address.ts";
import { AddressIndex, cached } from "../../model/collections.ts";
import { sameJson } from "../../model/json.ts";
import type { Dependents, Track } from "../objects/dependents.ts";

/** Stands for every namespace, and the cluster's scope too. */
const ANYWHERE = "*";
/** Every object has this term. */
const ANY_OBJECT = "object";

const keyOf = (namespace: string | undefined, term: string): string => `objects ${namespace ?? ""} ${term}`;
const nameTermOf = (text: string): string => `name ${text.slice(text.lastIndexOf("/") + 1).toLowerCase()}`;

/** The keys that a reference or selector can find it under. */
function keysOf({ address, namespace, labels, controller }: Referent): string[] {
  const terms = [ANY_OBJECT, nameTermOf(address)];
  return [
    ...terms.map((term) => keyOf(ANYWHERE, term)),
    ...[...terms, termOf("controller", controller), ...labelTerms(labels)].map((term) => keyOf(namespace, term)),
  ];
}

/** The parsed objects of one shard, indexed by name and label. It reports each change to the objects that it affects. */
export class ObjectIndex {
  readonly #dependents: Dependents;
  readonly #objects = new Map<Address, ParsedObject>();
  readonly #byKey = new AddressIndex();
  readonly #directories = new Map<string, Directory>();

  constructor(dependents: Dependents) {
    this.#dependents = dependents;
  }

  get(address: Address): ParsedObject | undefined {
    return this.#objects.get(address);
  }

  set(address: Address, object: ParsedObject | undefined): void {
    const [before, now] = [this.#byKey.keysOf(address), object ? keysOf(object) : []];
    if (object) this.#objects.set(address, object);
    else this.#objects.delete(address);
    this.#dependents.changed(address);
    if (sameJson(before, now)) return;
    this.#byKey.set(address, now);
    for (const key of new Set([...before, ...now])) this.#dependents.changed(key);
    this.#directories.clear();
  }

  count(key: string): number {
    return this.#byKey.count(key);
  }

  directoryOf(keys: readonly string[]): Directory {
    const members = (): Referent[] =>
      keys.flatMap((key) => this.#byKey.get(key).flatMap((address) => this.get(address) ?? []));
    return cached(this.#directories, keys.join(), () => new Directory(members()));
  }
}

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
    return cached(this.#objects, address, () => this.#index.get(address));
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
