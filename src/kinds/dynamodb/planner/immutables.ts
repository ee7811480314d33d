import { sameJson } from "../../../model/json.ts";
import type { Change } from "../../../model/step.ts";
import { fieldsFrom } from "../../shared/comparison.ts";
import { attributeTypePath, indexValue, keyEntries, localIndexPath, structureEntries } from "../table/fields.ts";
import { attributesOf, type Index, type Keys, named, type TableSpec } from "../table/spec.ts";
import type { PlannerInput } from "./input.ts";

// What AWS cannot change in place (D10).

function differences(
  prefix: string,
  wanted: ReturnType<typeof keyEntries>,
  live: ReturnType<typeof keyEntries>,
): Change[] {
  const found = fieldsFrom(live);
  return [...fieldsFrom(wanted)]
    .map(([path, to]) => ({ path: prefix + path, from: found.get(path) ?? null, to }))
    .filter(({ from, to }) => !sameJson(from, to));
}

/** The key attributes whose declared type is not their live one. AWS would accept the change and ignore it. */
export function retypings(keys: Keys | undefined, spec: TableSpec, live: TableSpec): Change[] {
  return attributesOf(keys).flatMap((name) => {
    const [from, to] = [live.attributes[name], spec.attributes[name]];
    return from && to && from !== to ? { path: attributeTypePath(name), from, to } : [];
  });
}

/** The changes that need an index to be rebuilt. */
export function indexDifferences(
  path: string,
  wanted: Index,
  found: Index,
  spec: TableSpec,
  live: TableSpec,
): Change[] {
  return [
    ...differences(`${path}.`, structureEntries(wanted), structureEntries(found)),
    ...retypings(found.keys, spec, live),
  ];
}

/** The changes that need the whole table to be replaced. */
export function replacementChanges({ spec, live, comparison }: PlannerInput): Change[] {
  const declaredIndexes = spec.localIndexes.flatMap((wanted): Change[] => {
    const [path, found] = [localIndexPath(wanted.name), named(live.localIndexes, wanted.name)];
    return found ? indexDifferences(path, wanted, found, spec, live) : [{ path, from: null, to: indexValue(wanted) }];
  });
  const removedIndexes = live.localIndexes
    .map((index): Change => ({ path: localIndexPath(index.name), from: indexValue(index), to: null }))
    .filter(({ path }) => comparison.removed(path));
  const changes = [
    ...differences("", keyEntries(spec.keys), keyEntries(live.keys)),
    ...retypings(spec.keys && live.keys, spec, live),
    ...declaredIndexes,
    ...removedIndexes,
  ];
  return [...new Map(changes.map((change) => [change.path, change])).values()];
}
