// What an export has of one claim, and what it shows that the claim does not have.

import { cached } from "../../model/collections.ts";
import type { JsonObject } from "../../model/json.ts";
import type { Problem } from "../../model/step.ts";
import { GIVE_EXPORT, type Identity, type Wanted } from "./identity.ts";
import { type LiveComposite, type LiveObjects, resourceRefsOf } from "./live-objects.ts";
import { nameOf, type ObjectName, typeOf } from "./metadata.ts";

export class ExportedClaim {
  /** Set if the export cannot be matched with what is rendered. */
  problem: Problem | undefined;
  readonly #root: LiveComposite | undefined;
  readonly #objects: LiveObjects;
  /** These two are by the id of a composite resource. */
  readonly #composed = new Map<string, ReadonlyMap<string, JsonObject>>();
  readonly #kindsLeftOut = new Map<string, ReadonlySet<string> | undefined>();
  readonly #ownersLeftOut = new Map<string, readonly ObjectName[]>();
  /** The id of the nested composite resource that each of those owners has been taken for. */
  readonly #takenOwners = new Map<ObjectName, string>();

  constructor(root: LiveComposite | undefined, objects: LiveObjects) {
    this.#root = root;
    this.#objects = objects;
  }

  /** A composite resource's resources, by their names in the Composition. */
  composedBy({ id, live }: Identity): ReadonlyMap<string, JsonObject> {
    const root = this.#root;
    return root && live ? cached(this.#composed, id, () => this.#objects.composedBy(root, live)) : new Map();
  }

  find(id: string, parent: Identity, key: string, wanted: Wanted): LiveComposite | undefined {
    const object = this.composedBy(parent).get(key);
    if (object && typeOf(object) === wanted.type) return { ...nameOf(object), object };
    return wanted.isComposite && !this.hasAll(parent, wanted.kind) ? this.#findAsOwner(id, wanted) : undefined;
  }

  /** Whether a composite resource is shown to have no resource of a kind, or of any, beyond those in the export. */
  hasAll(composite: Identity, kind?: string): boolean {
    if (!composite.live) return composite.parent !== undefined && this.hasAll(composite.parent);
    const leftOut = cached(this.#kindsLeftOut, composite.id, () => this.#kindsLeftOutOf(composite));
    return leftOut !== undefined && (kind === undefined ? leftOut.size === 0 : !leftOut.has(kind));
  }

  /** Undefined if the export does not list the composite resource's resources. */
  #kindsLeftOutOf(composite: Identity): Set<string> | undefined {
    const keyOf = ({ kind, name }: ObjectName): string => `${kind}/${name}`;
    const exported = new Set([...this.composedBy(composite).values()].map((object) => keyOf(nameOf(object))));
    const refs = resourceRefsOf(composite.live?.object);
    return refs && new Set(refs.filter((ref) => !exported.has(keyOf(ref))).map(({ kind }) => kind));
  }

  /** A nested composite resource that is not in the export, but that what it has composed names as its owner. */
  #findAsOwner(id: string, { kind, name }: Wanted): LiveComposite | undefined {
    const all = cached(this.#ownersLeftOut, kind, () => this.#ownersLeftOutOf(kind));
    const owners = typeof name === "string" ? all.filter((owner) => owner.name === name) : all;
    const [owner] = owners;
    if (!owner) return undefined;
    if (owners.length === 1 && cached(this.#takenOwners, owner, () => id) === id) return owner;
    const cause = `the export has resources of a nested ${kind}, and does not show which of the claim's it is`;
    this.problem = { cause, remedy: GIVE_EXPORT };
    return undefined;
  }

  #ownersLeftOutOf(kind: string): ObjectName[] {
    const root = this.#root;
    if (!root) return [];
    const isLeftOut = (owner: ObjectName): boolean => !this.#objects.has({ ...owner, namespace: root.namespace });
    return this.#objects.ownersIn(root, kind).filter((owner) => owner.name !== root.name && isLeftOut(owner));
  }
}
