import type { Need } from "../../../model/links.ts";
import type { Change, Problem } from "../../../model/step.ts";
import { indexSideEffect } from "../../appautoscaling/side-effects.ts";
import { globalIndexPath, indexValue } from "../table/fields.ts";
import { attributesOf, type BillingMode, type GlobalIndex, type Index, named } from "../table/spec.ts";
import { type Operation, operation, type Refusal, refusal } from "./decisions.ts";
import { indexDifferences, retypings } from "./immutables.ts";
import type { CurrentIndex, PlannerInput } from "./input.ts";
import { hasCapacity, INDEX_LIMIT } from "./limits.ts";
import { checkRebuild } from "./rebuild-check.ts";

interface IndexDeletion {
  readonly index: CurrentIndex;
  readonly changes: readonly Change[];
  readonly isRebuild: boolean;
  readonly needs?: readonly Need[];
}

export interface IndexDiff {
  readonly drop: readonly IndexDeletion[];
  /** With their initial values, which apply to a new index as to a new table. */
  readonly create: readonly GlobalIndex[];
  /** The live indexes that stay, ours or not. */
  readonly keep: readonly CurrentIndex[];
  readonly refusals: readonly Refusal[];
}

export const dropStepId = (name: string): string => `index:${name}:delete`;

const additionOf = (index: GlobalIndex): Change => ({
  path: globalIndexPath(index.name),
  from: null,
  to: indexValue(index),
});

/** `unmanaged` are the indexes that stay as they are, and so keep the types of their key attributes. */
function whyUnbuildable(
  { live, spec, terms }: PlannerInput,
  index: GlobalIndex,
  mode: BillingMode,
  unmanaged: readonly Index[],
): Problem | undefined {
  if (!index.keys || !index.projection) {
    return { cause: `index ${index.name} cannot be built without keys and a projection`, remedy: "Declare them." };
  }
  if (mode === "PROVISIONED" && !hasCapacity(index)) {
    const remedy = `Set its read and write capacity, in ${terms.capacityIn}.`;
    return { cause: `index ${index.name} cannot be built on a provisioned table without capacity`, remedy };
  }
  const retyped = new Set(retypings(index.keys, spec, live).map((change) => change.path));
  const keepsOldType = ({ keys }: Index): boolean => retypings(keys, spec, live).some(({ path }) => retyped.has(path));
  if (keepsOldType(live)) {
    const cause = `index ${index.name} needs a key attribute that the table's own key has with another type`;
    return { cause, remedy: "Use the same type." };
  }
  const clash = unmanaged.find(keepsOldType);
  if (!clash) return undefined;
  return {
    cause: `index ${index.name} needs a key attribute that index ${clash.name}, which is not ours, uses with another type`,
    remedy: `Use the same type, or declare ${clash.name} too.`,
  };
}

/** Which global indexes go, come and stay. Only those that we declared ever go. */
export function diffIndexes(input: PlannerInput, mode: BillingMode): IndexDiff {
  const { live, spec, initial, comparison } = input;
  const present = live.globalIndexes.filter((index) => index.status !== "DELETING");
  const removed = present.filter((index) => comparison.removed(globalIndexPath(index.name)));
  const unmanaged = [
    ...present.filter((index) => !removed.includes(index) && !named(spec.globalIndexes, index.name)),
    ...live.localIndexes.filter((index) => !named(spec.localIndexes, index.name)),
  ];

  const drop = removed.map((index): IndexDeletion => {
    const from = indexValue({ name: index.name, keys: index.keys, projection: index.projection });
    return { index, changes: [{ path: globalIndexPath(index.name), from, to: null }], isRebuild: false };
  });
  const toBuild = spec.globalIndexes.flatMap((declared) => {
    const index = named(present, declared.name);
    const changes = index ? indexDifferences(globalIndexPath(index.name), declared, index, spec, live) : [];
    if (index && changes.length === 0) return [];
    const complete = named(initial.globalIndexes, declared.name) ?? declared;
    return { index, changes, complete, unbuildable: whyUnbuildable(input, complete, mode, unmanaged) };
  });
  const leaving = [...removed, ...toBuild.flatMap(({ index, unbuildable }) => (index && !unbuildable ? index : []))];
  const staying = present.filter((index) => !leaving.includes(index)).map(({ name }) => name);
  const rebuild = mode === "PROVISIONED" ? checkRebuild(input, staying) : {};

  const [create, refusals]: [GlobalIndex[], Refusal[]] = [[], []];
  for (const { index, changes, complete, unbuildable } of toBuild) {
    // An index is never dropped for a rebuild that could not be finished.
    const problem = unbuildable ?? (index && rebuild.problem);
    if (problem) {
      refusals.push(refusal(problem, index ? changes : [additionOf(complete)]));
      continue;
    }
    if (index) drop.push({ index, changes, isRebuild: true, needs: rebuild.needs });
    create.push(complete);
  }
  return { drop, create, refusals, keep: present.filter((index) => !drop.some((dropped) => dropped.index === index)) };
}

/** One index at a time (D8). */
export function planIndexDeletions({ drop }: IndexDiff, mode: BillingMode): Operation[] {
  return drop.map(({ index: { name }, changes, isRebuild, needs }) =>
    operation(
      { type: "deleteIndex", indexName: name },
      {
        id: dropStepId(name),
        summary: `delete index ${name}${isRebuild ? " in order to rebuild it" : ""}`,
        changes,
        needs,
        // Without capacity, the new index can be built only once the table is on-demand, and AWS may refuse that switch (D12).
        after: isRebuild && mode === "PAY_PER_REQUEST" ? ["billing"] : [],
        loses: isRebuild ? `index ${name} until it is rebuilt` : `index ${name}`,
      },
    ),
  );
}

export function planIndexCreations(
  { live, spec }: PlannerInput,
  { drop, create }: IndexDiff,
  mode: BillingMode,
): Operation[] {
  const needsRoom = live.globalIndexes.length + create.length > INDEX_LIMIT;
  const scaledReplicas = mode === "PROVISIONED" ? live.replicas.map(({ region }) => region) : [];
  return create.map((index) => {
    const keyAttributes = attributesOf(index.keys);
    const holdsOldType = (old: Index): boolean =>
      attributesOf(old.keys).some(
        (name) => keyAttributes.includes(name) && live.attributes[name] !== spec.attributes[name],
      );
    const blocking = drop.filter(({ index: old }) => needsRoom || old.name === index.name || holdsOldType(old));
    return operation(
      { type: "createIndex", index, mode },
      {
        id: `index:${index.name}:create`,
        summary: `create index ${index.name}`,
        changes: [additionOf(index)],
        ...indexSideEffect(index.name, live.region, scaledReplicas),
        after: ["billing", ...blocking.map((dropped) => dropStepId(dropped.index.name))],
      },
    );
  });
}
