import { EXTERNAL_NAME } from "../../manifests/annotations.ts";
import { append } from "../../model/collections.ts";
import type { Kind } from "../../model/kind.ts";
import type { ExternalResource } from "../../model/record.ts";
import type { Resource } from "../../model/resource.ts";
import { isKnown } from "../../model/values.ts";
import type { ManagedObject } from "../objects/managed-object.ts";

/** An object that stays and holds nothing. It is set aside, so the engine cannot see what it claims. */
export interface Newcomer {
  readonly object: ManagedObject;
  readonly kind: Kind;
  /** Undefined when it is invalid. */
  readonly resource: Resource | undefined;
  /** Whether it will be taken up in a moment, with no one's help. */
  readonly isOnItsWay: boolean;
}

/** Stands for every namespace, and for a name that is not known yet. */
const ANY = "*";

/** Finds the newcomer that may be the new name of an object that is being deleted. */
export class Heirs {
  /** By kind, the namespace whose deletions they may hold up, and what they name. */
  readonly #index = new Map<string, Newcomer[]>();
  readonly #kinds = new Map<string, Kind>();

  constructor(newcomers: readonly Newcomer[]) {
    // Those that are on their way come first, so that the first under a key is the one that counts.
    for (const newcomer of newcomers.toSorted((a, b) => Number(b.isOnItsWay) - Number(a.isOnItsWay))) {
      const { object, kind, resource, isOnItsWay } = newcomer;
      const identity = resource && kind.identify(resource.spec).name;
      const isNamed = identity !== undefined && isKnown(identity);
      const name = isNamed
        ? `identity ${identity}`
        : `name ${object.written.metadata.annotations?.[EXTERNAL_NAME] ?? object.name}`;
      // One namespace's mistake must not hold up another's deletion.
      const near = object.namespace === undefined ? [ANY] : [object.namespace, ""];
      const unique = resource && kind.identify(resource.spec).uniqueName?.text;
      this.#kinds.set(kind.name, kind);
      for (const key of unique === undefined ? [name] : [name, `unique ${unique}`])
        for (const scope of isOnItsWay ? [ANY] : near) append(this.#index, `${kind.name} ${scope} ${key}`, newcomer);
      for (const scope of isOnItsWay && !isNamed ? near : [])
        append(this.#index, `${kind.name} ${scope} ${ANY}`, newcomer);
    }
  }

  /** A resource that is to be kept waits only for a newcomer that is on its way. */
  of(
    { namespace = "" }: ManagedObject,
    kind: string,
    external: ExternalResource,
    isKept: boolean,
  ): ManagedObject | undefined {
    const unique = this.#kinds.get(kind)?.identify(external.spec).uniqueName?.text;
    const names = [`identity ${external.identity}`, `name ${external.externalName}`, `unique ${unique}`, ANY];
    return [namespace, ANY]
      .flatMap((scope) => names.flatMap((name) => this.#index.get(`${kind} ${scope} ${name}`)?.[0] ?? []))
      .find(({ isOnItsWay }) => isOnItsWay || !isKept)?.object;
  }
}
