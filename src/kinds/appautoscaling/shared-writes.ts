import { sameJson } from "../../model/json.ts";
import type { Neighbours } from "../../model/links.ts";
import type { Change, Problem } from "../../model/step.ts";
import type { Fields } from "../shared/comparison.ts";
import type { ScaledTable } from "./scaled.ts";
import { isSharedByReplicas, managersOf, type Scaling } from "./side-effects.ts";

/**
 * A change to a global table's write scaling reaches every region (D30). Where another manifest declares another value
 * for it, the two would undo each other at every check.
 */
export function regionConflictOf<Spec extends Scaling>(
  { spec, neighbours }: { readonly spec: Spec; readonly neighbours: Neighbours },
  table: ScaledTable | undefined,
  changes: readonly Change[],
  fieldsOf: (other: Spec) => Fields,
): Problem | undefined {
  const regions = isSharedByReplicas(spec) ? (table?.replicas ?? []) : [];
  for (const other of regions.flatMap((region) => managersOf({ ...spec, region }, neighbours))) {
    // A Cloud Control resource has a spec of another shape.
    const isComparable = other.disposition === "managed" && (other.spec as Partial<Spec>).dimension !== undefined;
    const change =
      isComparable && changes.find(({ path, to }) => !sameJson(fieldsOf(other.spec as Spec).get(path) ?? to, to));
    if (!change) continue;
    return {
      cause: `DynamoDB keeps write scaling the same in every region, and ${other.address} declares another ${change.path}`,
      remedy: "Declare it in one region only, or with the same values in each.",
    };
  }
  return undefined;
}
