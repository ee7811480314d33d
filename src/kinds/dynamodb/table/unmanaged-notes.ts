import { foreignMemberNotes } from "../../shared/foreign-members.ts";
import { globalIndexPath, localIndexPath, replicaPath } from "./fields.ts";
import type { PlanBuilder } from "./plan-builder.ts";
import { replicaManager, replicaOwner } from "./plan-replicas.ts";

/** Says which replicas and indexes are someone else's, and whose, where that is known. */
export function noteWhatIsLeftAlone({ live, comparison, request, notes }: PlanBuilder): void {
  const isForeign = (path: string): boolean => !comparison.declares(path) && !comparison.removed(path);
  for (const { region } of live.replicas) {
    const owner = replicaOwner(live, region, request.neighbours);
    if (owner?.disposition === "managed" || isForeign(replicaPath(region))) {
      const manager = replicaManager(live, region, request.neighbours);
      notes.push(`the replica in ${region} is left alone, for ${manager?.address ?? "whoever added it"}`);
    }
  }
  const indexes = [
    ...live.globalIndexes.filter(({ name }) => isForeign(globalIndexPath(name))),
    ...live.localIndexes.filter(({ name }) => isForeign(localIndexPath(name))),
  ];
  notes.push(
    ...foreignMemberNotes(
      "indexes",
      indexes.map(({ name }) => name),
    ),
  );
  if (live.isStronglyConsistent && request.initial.replicas.length > 0 && !request.initial.strongConsistency)
    notes.push("the replicas' consistencyMode is STRONG, and cannot be changed to EVENTUAL");
}
