import { isProviderBacked } from "../../kinds/catalogue/provider-facts.ts";
import { InvalidInput } from "../../manifests/diagnostic.ts";
import type { Loaded } from "../../manifests/load.ts";
import { abridged } from "../../model/collections.ts";
import type { Settings } from "../settings.ts";
import { storedRecords } from "../state/stored.ts";

/** A renamed object is no longer at an address in the state, so without `--serve` it is skipped and its resource looks removed. */
export async function refusePruningSkipped(options: Settings, loaded: Loaded): Promise<void> {
  const skipped = new Set(
    loaded.skippedKinds.filter(({ servable }) => servable).map(({ group, kind }) => `${group.split(".")[0]}.${kind}`),
  );
  if (!options.prune || skipped.size === 0) return;
  const declared = new Set([...loaded.resources.map(({ address }) => address), ...loaded.skippedAddresses]);
  const pruned = (await storedRecords(options)).filter(
    (record) =>
      isProviderBacked(record) && skipped.has(record.kind) && !declared.has(record.address) && !record.replacedBy,
  );
  if (pruned.length === 0) return;
  const kinds = [...new Set(pruned.map(({ kind }) => kind))];
  const serve = kinds.map((kind) => `--serve ${kind}`).join(" ");
  const skip = kinds.map((kind) => `--serve '!${kind}'`).join(" ");
  throw new InvalidInput(
    `--prune would remove ${abridged(pruned.map(({ address }) => address))}, but a skipped object of the same kind may be its new name. ` +
      `Nothing was done. Pass ${serve} to read those objects, or ${skip} to skip them and prune.`,
    loaded.diagnostics,
  );
}
