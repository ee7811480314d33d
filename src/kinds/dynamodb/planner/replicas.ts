import type { Need } from "../../../model/links.ts";
import { replicaKey } from "../../shared/link-keys.ts";
import type { PlannerInput } from "./input.ts";

export const removalStepId = (region: string): string => `replica:${region}:delete`;

export function replicaGone(table: string, region: string, remedy: string): Need {
  return { keys: [replicaKey(region, table)], gone: true, cause: `the table has a replica in ${region}`, remedy };
}

interface ReplicaRemovals {
  readonly regions: string[];
  /** The table's own steps that remove inline replicas. */
  readonly after: string[];
  /** The removals of TableReplicas. */
  readonly needs: Need[];
}

/** The replicas among these regions that this run removes, and how an operation waits until they have gone. */
export function replicaRemovals(
  { live, neighbours, inlineReplicas }: PlannerInput,
  among: readonly string[],
): ReplicaRemovals {
  const inline = (inlineReplicas?.removed ?? []).filter((region) => among.includes(region));
  const separate = among.filter((region) => neighbours(replicaKey(region, live.name))[0]?.disposition === "removing");
  return {
    regions: [...inline, ...separate],
    after: inline.map(removalStepId),
    needs: separate.map((region) => replicaGone(live.name, region, "Remove it.")),
  };
}
