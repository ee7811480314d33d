import { OWNER_TAG } from "../../../model/kind.ts";
import type { Draft } from "./draft.ts";
import { globalIndexPath, replicaPath } from "./fields.ts";
import { replicaOwner } from "./plan-replicas.ts";

/** Says which replicas, indexes and tags are someone else's, and whose, where that is known. */
export function noteWhatIsLeftAlone({ live, comparison, request, notes }: Draft): void {
  const isForeign = (path: string): boolean => !comparison.declares(path) && !comparison.removed(path);
  for (const { region } of live.replicas) {
    const owner = replicaOwner(live, region, request.neighbours);
    if (owner?.fate === "managed" || isForeign(replicaPath(region))) {
      notes.push(`the replica in ${region} is left alone, for ${owner?.address ?? "whoever added it"}`);
    }
  }
  const indexes = live.globalIndexes.map(({ name }) => name).filter((name) => isForeign(globalIndexPath(name)));
  const tags = Object.keys(live.tags ?? {}).filter((key) => key !== OWNER_TAG && isForeign(`tags.${key}`));
  if (indexes.length > 0) notes.push(`these indexes are left alone, for whoever added them: ${indexes.join(", ")}`);
  if (tags.length > 0) notes.push(`these tags are left alone, for whoever added them: ${tags.sort().join(", ")}`);
}
