import type { ParsedObject } from "../../manifests/parse-object.ts";
import { Directory, type Lookup, type Referent, type Referring } from "../../manifests/references.ts";

/** A namespaced object sees its own namespace and what is cluster-scoped, unless a `Ref` or `Selector` names another. */
export class TenantDirectory extends Directory<ParsedObject> {
  readonly #members = new Map<string | undefined, ParsedObject[]>();
  readonly #views = new Map<string, Directory<ParsedObject>>();

  constructor(objects: readonly ParsedObject[]) {
    super(objects);
    for (const object of objects)
      if (!this.#members.get(object.namespace)?.push(object)) this.#members.set(object.namespace, [object]);
  }

  override lookUp(from: Referent, kinds: readonly string[], referring: Referring): Lookup {
    const { ref, selector } = referring;
    if (from.namespace === undefined || ref?.namespace !== undefined || selector?.namespace !== undefined)
      return super.lookUp(from, kinds, referring);
    return ref || selector ? this.#viewOf(from.namespace).lookUp(from, kinds, referring) : undefined;
  }

  override resolve(from: Referent, text: string, alternative: string): ReturnType<Directory["resolve"]> {
    if (from.namespace === undefined) return super.resolve(from, text, alternative);
    const found = this.#viewOf(from.namespace).resolve(from, text, alternative);
    const [, namespace, name] = text.split("/");
    return "error" in found && name !== undefined && namespace !== from.namespace
      ? { error: `"${text}" is not in the object's own namespace. Name one that is, or ${alternative}.` }
      : found;
  }

  #viewOf(namespace: string): Directory<ParsedObject> {
    const view =
      this.#views.get(namespace) ??
      new Directory([namespace, undefined].flatMap((key) => this.#members.get(key) ?? []));
    this.#views.set(namespace, view);
    return view;
  }
}
