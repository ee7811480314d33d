import { isObject, ownMember } from "../model/json.ts";

const ENTRY_NAMES = ["name", "regionName"];

function nameOf(entry: unknown): unknown {
  return isObject(entry) ? ENTRY_NAMES.map((key) => entry[key]).find((name) => name !== undefined) : undefined;
}

/** Crossplane pairs list entries by position. A named entry is paired by name, so that reordering does no harm. */
function mergeLists(declared: readonly unknown[], initial: readonly unknown[]): unknown[] {
  if (!initial.every(isObject)) return [...declared];
  const unpaired = new Set(initial);
  const named = new Map(initial.toReversed().map((entry) => [nameOf(entry), entry]));
  const merged = declared.map((entry, position) => {
    const name = nameOf(entry);
    const atPosition = initial[position];
    const byName = name === undefined ? undefined : named.get(name);
    const partner = byName ?? (name === undefined || nameOf(atPosition) === undefined ? atPosition : undefined);
    if (partner) unpaired.delete(partner);
    return fillGaps(entry, partner);
  });
  return [...merged, ...unpaired];
}

/** `forProvider` with its gaps filled from `initProvider`. Declared list entries keep their positions. */
export function fillGaps(declared: unknown, initial: unknown): unknown {
  if (declared === undefined) return initial;
  if (Array.isArray(declared) && Array.isArray(initial)) return mergeLists(declared, initial);
  if (!isObject(declared) || !isObject(initial)) return declared;
  const keys = new Set([...Object.keys(declared), ...Object.keys(initial)]);
  return Object.fromEntries([...keys].map((key) => [key, fillGaps(ownMember(declared, key), ownMember(initial, key))]));
}
