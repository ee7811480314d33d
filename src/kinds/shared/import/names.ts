import { digestOf } from "../../../model/json.ts";

export interface Nameable {
  readonly kind: string;
  /** Unique within the kind. */
  readonly id: string;
  /** What a person would call it. */
  readonly label: string;
}

/** What Kubernetes accepts: a DNS subdomain. The command line takes capitals and underscores too. */
export const OBJECT_NAME = /^[a-z\d]([a-z\d-]*[a-z\d])?(\.[a-z\d]([a-z\d-]*[a-z\d])?)*$/;
/** Kubernetes allows 253 characters, and a suffix may have to follow. */
const LONGEST = 240;

function objectNameOf({ kind, label }: Nameable): string {
  if (label.length <= LONGEST && OBJECT_NAME.test(label)) return label;
  const plain = label.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
  const name = plain.replace(/[^a-z\d]+/g, "-").slice(0, LONGEST);
  return name.replace(/^-|-$/g, "") || kind.slice(kind.indexOf(".") + 1).toLowerCase();
}

export const nameKey = (kind: string, id: string): string => `${kind} ${id}`;

/** Kubernetes names, by `nameKey`. Resources with the same name get a suffix from their ids, so that no name depends on an order. */
export function objectNamesOf(resources: readonly Nameable[]): Map<string, string> {
  const sameNamed = new Map<string, Nameable[]>();
  for (const resource of resources) {
    const key = nameKey(resource.kind, objectNameOf(resource));
    sameNamed.set(key, [...(sameNamed.get(key) ?? []), resource]);
  }
  const names = new Map<string, string>();
  for (const group of sameNamed.values()) {
    const exact = group.length === 1 ? group : group.filter((resource) => resource.label === objectNameOf(resource));
    for (const resource of group) {
      const suffix = exact.length === 1 && exact[0] === resource ? "" : `-${digestOf(resource.id).slice(0, 8)}`;
      names.set(nameKey(resource.kind, resource.id), objectNameOf(resource) + suffix);
    }
  }
  return names;
}
