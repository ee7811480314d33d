import type { Address } from "../../model/address.ts";
import { systemRandom } from "../../model/random.ts";
import type { StateMetadata } from "../../model/store.ts";
import { MOST_TOMBSTONES } from "../opening.ts";
import { explained } from "./client.ts";
import type { Meta } from "./meta.ts";
import type { Partition } from "./partition.ts";

const TOMBSTONE = "removed#";

export function writeTombstone(items: Partition, address: Address): Promise<void> {
  return items.put(TOMBSTONE + address, { id: systemRandom.id(), removedAt: Date.now() });
}

export async function pruneTombstones(items: Partition, kept = MOST_TOMBSTONES): Promise<void> {
  const found = await items.startingWith(TOMBSTONE, "#key, #removedAt");
  const newestFirst = found.toSorted((a, b) => Number(b.removedAt?.N) - Number(a.removedAt?.N));
  for (const { key } of newestFirst.slice(kept)) if (key?.S) await items.delete(key.S);
}

export async function readMetadata(items: Partition, meta: Meta | undefined): Promise<StateMetadata> {
  try {
    const found = meta ? await items.startingWith(TOMBSTONE) : [];
    const tombstones = new Map(found.map(({ key, id }) => [key?.S?.slice(TOMBSTONE.length) ?? "", id?.S ?? ""]));
    return { planKey: meta?.planKey, tombstones };
  } catch (error) {
    throw explained(items.name, "read", error);
  }
}
