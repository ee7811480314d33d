import { digestOf } from "../../../model/json.ts";

export interface Nameable {
  readonly kind: string;
  /** Unique within the kind. */
  readonly id: string;
  /** What a person would call it. */
  readonly label: string;
}

const OBJECT_NAME = /^[a-z\d]([a-z\d-]*[a-z\d])?(\.[a-z\d]([a-z\d-]*[a-z\d])?)*$/;
/** Kubernetes allows 253 characters, and a suffix may have to follow. */
const LONGEST = 240;

function tidied({ kind, label }: Nameable): string {
  if (label.length <= LONGEST && OBJECT_NAME.test(label)) return label;
  const plain = label.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
  const name = plain.replace(/[^a-z\d]+/g, "-").slice(0, LONGEST);
  return name.replace(/^-|-$/g, "") || kind.slice(kind.indexOf(".") + 1).toLowerCase();
}

export const nameKey = (kind: string, id: string): string => `${kind} ${id}`;

/** Kubernetes names, by `nameKey`. Namesakes get a suffix from their ids, so that no name depends on an order. */
export function objectNamesOf(things: readonly Nameable[]): Map<string, string> {
  const namesakes = new Map<string, Nameable[]>();
  for (const thing of things) {
    const key = nameKey(thing.kind, tidied(thing));
    namesakes.set(key, [...(namesakes.get(key) ?? []), thing]);
  }
  const names = new Map<string, string>();
  for (const group of namesakes.values()) {
    const exact = group.length === 1 ? group : group.filter((thing) => thing.label === tidied(thing));
    for (const thing of group) {
      const suffix = exact.length === 1 && exact[0] === thing ? "" : `-${digestOf(thing.id).slice(0, 8)}`;
      names.set(nameKey(thing.kind, thing.id), tidied(thing) + suffix);
    }
  }
  return names;
}
