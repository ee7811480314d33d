import type { Need } from "../../../model/links.ts";
import type { Change, Problem } from "../../../model/step.ts";
import { indexSideEffect } from "../../appautoscaling/side-effects.ts";
import { fieldsOf, globalIndexPath, indexValue } from "./fields.ts";
import { indexDifferences, retypings } from "./immutables.ts";
import type { LiveIndex } from "./live.ts";
import type { PlanBuilder } from "./plan-builder.ts";
import { type RebuildObstacles, rebuildObstacles } from "./rebuild-scaling.ts";
import { definitionsOf, globalIndexRequest, hasCapacity } from "./requests.ts";
import { attributesOf, type BillingMode, type GlobalIndex, named } from "./spec.ts";

/** AWS's default quota, which an account can have raised. */
export const INDEX_LIMIT = 20;

export interface IndexWork {
  readonly drop: readonly {
    readonly index: LiveIndex;
    readonly changes: readonly Change[];
    readonly rebuild: boolean;
    readonly needs?: readonly Need[];
  }[];
  /** With the values of `initProvider`, which apply to a new index as to a new table. */
  readonly create: readonly GlobalIndex[];
  /** The live indexes that stay, ours or not. */
  readonly keep: readonly LiveIndex[];
}

export const dropStepId = (name: string): string => `index:${name}:delete`;

function whyUnbuildable(
  builder: PlanBuilder,
  index: GlobalIndex,
  mode: BillingMode,
  staying: readonly LiveIndex[],
): Problem | undefined {
  const { live, request } = builder;
  if (!index.keys || !index.projection) {
    return { cause: `index ${index.name} cannot be built without keys and a projection`, remedy: "Declare them." };
  }
  if (mode === "PROVISIONED" && !hasCapacity(index)) {
    const remedy = "Set its read and write capacity, in forProvider or initProvider.";
    return { cause: `index ${index.name} cannot be built on a provisioned table without capacity`, remedy };
  }
  const retyped = new Set(retypings(index.keys, request.spec, live).map((change) => change.path));
  const clash = staying.find((other) =>
    retypings(other.keys, request.spec, live).some(({ path }) => retyped.has(path)),
  );
  if (!clash) return undefined;
  return {
    cause: `index ${index.name} needs a key attribute that index ${clash.name}, which is not ours, uses with another type`,
    remedy: `Use the same type, or declare ${clash.name} too.`,
  };
}

function obstaclesTo(
  { live, request }: PlanBuilder,
  mode: BillingMode,
  staying: readonly LiveIndex[],
): RebuildObstacles {
  if (mode !== "PROVISIONED") return {};
  const [replicaRegions, names] = [live.replicas.map(({ region }) => region), staying.map(({ name }) => name)];
  const table = { ...live, isOnDemand: live.billingMode === "PAY_PER_REQUEST", replicaRegions };
  return rebuildObstacles(table, names, request.neighbours);
}

/** Which global indexes go, come and stay. Only those that we declared ever go. */
export function sortIndexes(builder: PlanBuilder, mode: BillingMode): IndexWork {
  const { live, comparison } = builder;
  const { spec, initial } = builder.request;
  const present = live.globalIndexes.filter((index) => index.status !== "DELETING");
  const removed = present.filter((index) => comparison.removed(globalIndexPath(index.name)));
  const foreign = present.filter((index) => !removed.includes(index) && !named(spec.globalIndexes, index.name));

  const drop: IndexWork["drop"][number][] = removed.map((index) => {
    const from = indexValue({ name: index.name, keys: index.keys, projection: index.projection });
    return { index, changes: [{ path: globalIndexPath(index.name), from, to: null }], rebuild: false };
  });
  const toBuild = spec.globalIndexes.flatMap((declared) => {
    const index = named(present, declared.name);
    const changes = index ? indexDifferences(globalIndexPath(index.name), declared, index, spec, live) : [];
    if (index && changes.length === 0) return [];
    const complete = named(initial.globalIndexes, declared.name) ?? declared;
    return { index, changes, complete, unbuildable: whyUnbuildable(builder, complete, mode, foreign) };
  });
  const leaving = [...removed, ...toBuild.flatMap(({ index, unbuildable }) => (index && !unbuildable ? index : []))];
  const obstacles = obstaclesTo(
    builder,
    mode,
    present.filter((index) => !leaving.includes(index)),
  );
  const create: GlobalIndex[] = [];
  for (const { index, changes, complete, unbuildable } of toBuild) {
    // An index is never dropped for a rebuild that could not be finished.
    const problem = unbuildable ?? (index && obstacles.problem);
    if (problem) {
      builder.refuse(
        problem,
        index ? changes : [{ path: globalIndexPath(complete.name), from: null, to: indexValue(complete) }],
      );
      continue;
    }
    if (index) drop.push({ index, changes, rebuild: true, needs: obstacles.needs });
    create.push(complete);
  }
  return { drop, create, keep: present.filter((index) => !drop.some((dropped) => dropped.index === index)) };
}

/** One index to a call (D8). */
export function planIndexDeletions(builder: PlanBuilder, { drop }: IndexWork, afterBilling: boolean): void {
  for (const { index, changes, rebuild, needs } of drop) {
    builder.update(
      { GlobalSecondaryIndexUpdates: [{ Delete: { IndexName: index.name } }] },
      {
        id: dropStepId(index.name),
        summary: `delete index ${index.name}${rebuild ? " in order to rebuild it" : ""}`,
        changes,
        needs,
        after: rebuild && afterBilling ? ["billing"] : [],
        loses: rebuild ? `index ${index.name} until it is rebuilt` : `index ${index.name}`,
      },
    );
  }
}

export function planIndexCreations(builder: PlanBuilder, { drop, create }: IndexWork, mode: BillingMode): void {
  const { live } = builder;
  const { spec } = builder.request;
  const crowded = live.globalIndexes.length + create.length > INDEX_LIMIT;
  const declaredPaths = [...fieldsOf(spec).keys()];
  for (const index of create) {
    const path = globalIndexPath(index.name);
    const keyAttributes = attributesOf(index.keys);
    const holdsOldType = (old: LiveIndex): boolean =>
      attributesOf(old.keys).some(
        (name) => keyAttributes.includes(name) && live.attributes[name] !== spec.attributes[name],
      );
    const inTheWay = drop.filter(({ index: old }) => crowded || old.name === index.name || holdsOldType(old));
    const types = {
      ...live.attributes,
      ...Object.fromEntries(keyAttributes.map((name) => [name, spec.attributes[name] ?? "S"])),
    };
    builder.update(
      {
        AttributeDefinitions: definitionsOf(Object.keys(types), types),
        GlobalSecondaryIndexUpdates: [{ Create: globalIndexRequest(index, mode) }],
      },
      {
        id: `index:${index.name}:create`,
        summary: `create index ${index.name}`,
        changes: [{ path, from: null, to: indexValue(index) }],
        claims: declaredPaths.filter((declared) => declared === path || declared.startsWith(`${path}.`)),
        ...indexSideEffect(
          index.name,
          live.region,
          mode === "PROVISIONED" ? live.replicas.map(({ region }) => region) : [],
        ),
        after: ["billing", ...inTheWay.map((dropped) => dropStepId(dropped.index.name))],
      },
    );
  }
}
