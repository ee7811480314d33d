// What Crossplane has already made, as `kubectl get -o yaml` shows it. Any of the claims, the composite resources and the
// composed resources may be missing, since people export only some kinds.

import { append, cached } from "../../model/collections.ts";
import { isObject, type JsonObject, mappingIn } from "../../model/json.ts";
import {
  annotationOf,
  CLAIM_NAME_LABEL,
  CLAIM_NAMESPACE_LABEL,
  COMPOSITE_LABEL,
  crossplaneSpecOf,
  labelOf,
  nameOf,
  type ObjectName,
  ownerOf,
  RESOURCE_NAME,
  textIn,
} from "./metadata.ts";

/** A composite resource that exists. Its object is missing where only what it has composed was exported. */
export interface LiveComposite extends ObjectName {
  readonly object?: JsonObject;
}

const keyOf = ({ kind, namespace = "", name }: ObjectName): string => `${kind}/${namespace}/${name}`;

type Root = Pick<ObjectName, "name" | "namespace">;
const familyKey = ({ namespace = "", name }: Root): string => `${namespace}/${name}`;
const ownerKey = (root: Root, { kind, name }: ObjectName): string => `${familyKey(root)} ${kind}/${name}`;

export function resourceRefsOf(composite: JsonObject | undefined): ObjectName[] | undefined {
  const { resourceRefs } = crossplaneSpecOf(composite);
  if (!Array.isArray(resourceRefs)) return undefined;
  return resourceRefs.map((ref) => ({ kind: textIn(ref, "kind") ?? "", name: textIn(ref, "name") ?? "" }));
}

export class LiveObjects {
  readonly #byName = new Map<string, JsonObject>();
  /** By the label that names the outermost composite resource. */
  readonly #families = new Map<string, JsonObject[]>();
  /** By that label, and the kind and name of the owner. */
  readonly #owned = new Map<string, JsonObject[]>();
  /** The names of composite resources, by the namespace and name of their claims. */
  readonly #claimed = new Map<string, Set<string>>();

  constructor(objects: readonly JsonObject[]) {
    for (const object of objects) {
      const name = nameOf(object);
      this.#byName.set(keyOf(name), object);
      const owner = ownerOf(object);
      const family = owner && labelOf(object, COMPOSITE_LABEL);
      if (owner && family !== undefined) {
        // A cluster-scoped composite resource composes in any namespace, and a namespaced one only in its own.
        for (const namespace of new Set([undefined, name.namespace])) {
          const root = { name: family, namespace };
          append(this.#families, familyKey(root), object);
          append(this.#owned, ownerKey(root, owner), object);
        }
      }
      const { claimRef } = mappingIn(object, "spec");
      const claim = textIn(claimRef, "name") ?? labelOf(object, CLAIM_NAME_LABEL);
      const namespace = textIn(claimRef, "namespace") ?? labelOf(object, CLAIM_NAMESPACE_LABEL);
      if (claim) cached(this.#claimed, `${namespace}/${claim}`, () => new Set()).add(family ?? name.name);
    }
  }

  /** All that a composite resource has composed, at any depth. */
  familyOf(root: Root): readonly JsonObject[] {
    return this.#families.get(familyKey(root)) ?? [];
  }

  has(name: ObjectName): boolean {
    return this.#byName.has(keyOf(name));
  }

  composite(name: ObjectName): LiveComposite | undefined {
    const object = this.#byName.get(keyOf(name));
    if (object) return { ...nameOf(object), object };
    const owner = this.ownersIn(name, name.kind).find((one) => one.name === name.name);
    return owner && { ...name, uid: owner.uid };
  }

  /** The composite resources of a kind that are seen to own something in a family. */
  ownersIn(root: ObjectName, kind: string): ObjectName[] {
    const owners = this.familyOf(root).flatMap((object) => ownerOf(object) ?? []);
    return [...new Map(owners.filter((owner) => owner.kind === kind).map((owner) => [owner.name, owner])).values()];
  }

  /** `kind` is that of the composite resource. Claims of different kinds may share a name. */
  compositeOf(claim: ObjectName, declared: unknown, kind: string): LiveComposite | undefined {
    const boundTo = (object: unknown): string | undefined => textIn(mappingIn(object, "spec").resourceRef, "name");
    const bound = boundTo(this.#byName.get(keyOf(claim))) ?? boundTo(declared);
    if (bound !== undefined) return this.composite({ kind, name: bound }) ?? { kind, name: bound };
    const names = [...(this.#claimed.get(`${claim.namespace}/${claim.name}`) ?? [])];
    const [found] = names.flatMap((name) => this.composite({ kind, name }) ?? []);
    if (found) return found;
    // One that composes only other composite resources owns no managed resource, so nothing shows its kind.
    const unseen = names.filter((name) => !this.familyOf({ name }).some((one) => ownerOf(one)?.name === name));
    const [only] = unseen.filter((name) => this.familyOf({ name }).length > 0);
    return only !== undefined && unseen.length === 1 ? { kind, name: only } : undefined;
  }

  /** What a composite resource has composed, by the names in its Composition. An unnamed resource goes by its position. */
  composedBy(root: ObjectName, composite: LiveComposite): Map<string, JsonObject> {
    const positions = new Map(resourceRefsOf(composite.object)?.map((ref, at) => [keyOf(ref), at]));
    const composed = new Map<string, JsonObject>();
    for (const object of this.#owned.get(ownerKey(root, composite)) ?? []) {
      const position = positions.get(keyOf({ ...nameOf(object), namespace: undefined })) ?? -1;
      composed.set(annotationOf(object, RESOURCE_NAME) ?? String(position), object);
    }
    return composed;
  }
}

export const hasStatus = (object: JsonObject | undefined): boolean => isObject(object?.status);
