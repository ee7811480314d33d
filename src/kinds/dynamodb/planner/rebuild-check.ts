// AWS adds an index to a provisioned global table only if the writes of its other indexes are autoscaled (S10). That is
// checked before an index is dropped for a rebuild.
import type { Need } from "../../../model/links.ts";
import type { Problem } from "../../../model/step.ts";
import { definitionDigestOf } from "../../appautoscaling/rebuilt-index.ts";
import { replicaKey, scalingResourceId, writeScalingKey } from "../../shared/link-keys.ts";
import { named, type TableSpec } from "../table/spec.ts";
import type { PlannerInput } from "./input.ts";

/** Whether `checkRebuild` will need `writeScaled`, so that a kind reads it only then. */
export function rebuildsIndexOfGlobalTable(declared: TableSpec, live: TableSpec): boolean {
  const isRedefined = (index: TableSpec["globalIndexes"][number]): boolean => {
    const [found, digest] = [named(live.globalIndexes, index.name), definitionDigestOf(index, declared.attributes)];
    return found !== undefined && digest !== undefined && digest !== definitionDigestOf(found, live.attributes);
  };
  return live.replicas.length > 0 && declared.globalIndexes.some(isRedefined);
}

/** Why no index may be dropped for a rebuild, or the declared scaling that the drop must wait for. */
interface RebuildCheck {
  readonly problem?: Problem;
  readonly needs?: readonly Need[];
}

const REMEDY = "Declare a write Target and Policy for each of those, or make the table PAY_PER_REQUEST.";

const causeFor = (indexes: readonly string[]): string =>
  `a provisioned global table can rebuild an index only if the writes of its other indexes are autoscaled, and those of ${indexes.join(", ")} are not`;

/** For a table that is to be provisioned. `staying` are the indexes that are neither dropped nor rebuilt. */
export function checkRebuild({ live, neighbours }: PlannerInput, staying: readonly string[]): RebuildCheck {
  const { name, region, writeScaled, replicas } = live;
  // Nothing scales on a table that is still on-demand.
  const isOnDemand = live.billingMode === "PAY_PER_REQUEST";
  const isRemoving = (key: string): boolean => neighbours(key)[0]?.disposition === "removing";
  // If Auto Scaling cannot be read, the rebuild goes ahead and DynamoDB makes this check.
  const scaled = isOnDemand ? [] : writeScaled && "answer" in writeScaled ? writeScaled.answer : undefined;
  if (!scaled || replicas.every((replica) => isRemoving(replicaKey(replica.region, name)))) return {};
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
