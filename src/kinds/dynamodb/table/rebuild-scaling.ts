// AWS adds an index to a provisioned global table only if the writes of its other indexes are autoscaled (S10). That is
// checked before an index is dropped for a rebuild.
import type { Need, Neighbours } from "../../../model/links.ts";
import type { Problem } from "../../../model/step.ts";
import { definitionDigestOf } from "../../appautoscaling/rebuilt-index.ts";
import { replicaKey, scalingResourceId, writeScalingKey } from "../../shared/link-keys.ts";
import type { LiveTable } from "./live.ts";
import { named, type TableSpec } from "./spec.ts";

export function rebuildsIndexOfGlobalTable(
  declared: Pick<TableSpec, "attributes" | "globalIndexes">,
  live: LiveTable,
): boolean {
  const isRedefined = (index: TableSpec["globalIndexes"][number]): boolean => {
    const [found, digest] = [named(live.globalIndexes, index.name), definitionDigestOf(index, declared.attributes)];
    return found !== undefined && digest !== undefined && digest !== definitionDigestOf(found, live.attributes);
  };
  return live.replicas.length > 0 && declared.globalIndexes.some(isRedefined);
}

interface GlobalTable extends Pick<LiveTable, "name" | "region" | "writeScaled"> {
  /** Whether it is on-demand now, so that nothing scales yet. */
  readonly isOnDemand: boolean;
  readonly replicaRegions: readonly string[];
}

/** What keeps an index from being dropped for a rebuild: a refusal, or declared scaling to wait for. */
export interface RebuildObstacles {
  readonly problem?: Problem;
  readonly needs?: readonly Need[];
}

const REMEDY = "Declare a write Target and Policy for each of those, or make the table PAY_PER_REQUEST.";

const causeFor = (indexes: readonly string[]): string =>
  `a provisioned global table can rebuild an index only if the writes of its other indexes are autoscaled, and those of ${indexes.join(", ")} are not`;

/** For a table that is to be provisioned. `staying` are the indexes that are neither dropped nor rebuilt. */
export function rebuildObstacles(
  { name, region, writeScaled, isOnDemand, replicaRegions }: GlobalTable,
  staying: readonly string[],
  neighbours: Neighbours,
): RebuildObstacles {
  const isRemoving = (key: string): boolean => neighbours(key)[0]?.disposition === "removing";
  // Where Auto Scaling cannot be asked, DynamoDB's own answer will have to tell.
  const scaled = isOnDemand ? [] : writeScaled && "answer" in writeScaled ? writeScaled.answer : undefined;
  if (!scaled || replicaRegions.every((other) => isRemoving(replicaKey(other, name)))) return {};
  const keyOf = (index: string): string => writeScalingKey(region, scalingResourceId(name, index));
  const unscaled = staying.filter(
    (index) => !scaled.includes(scalingResourceId(name, index)) || isRemoving(keyOf(index)),
  );
  const undeclared = unscaled.filter((index) => !neighbours(keyOf(index)).some(({ assured }) => assured));
  if (undeclared.length > 0) return { problem: { cause: causeFor(undeclared), remedy: REMEDY } };
  // The scaling waits for the switch, so the switch must be planned with the index still there.
  if (isOnDemand && unscaled.length > 0)
    return { problem: { cause: causeFor(unscaled), remedy: "It is planned once the table is provisioned." } };
  return { needs: unscaled.map((index) => ({ keys: [keyOf(index)], cause: causeFor([index]), remedy: REMEDY })) };
}
