import pLimit from "p-limit";
import { failedCondition, type Partition } from "./partition.ts";
import { addressOf, CHUNK, chunkKeysOf, HEAD } from "./records.ts";

const AT_ONCE = 16;

/** Stamps every record with the new epoch, so that a write which an earlier holder has already sent is refused. */
export async function fence(items: Partition, epoch: number): Promise<void> {
  const heads = await items.startingWith(HEAD, "#key");
  const stamp = (key: string): Promise<void> =>
    items
      .update(key, "SET #epoch = :epoch", { expression: "#epoch <= :epoch", values: { epoch } })
      .catch((error: unknown) => {
        // It has just been removed.
        if (!failedCondition(error)) throw error;
      });
  const limit = pLimit(AT_ONCE);
  // After a failure, the stamps that are still queued are not sent.
  await limit.map(heads, (head) => stamp(HEAD + addressOf(head))).finally(limit.clearQueue);
}

/** Deletes the chunks that earlier holders left with no head. The records must have been fenced. */
export async function sweep(items: Partition, epoch: number): Promise<void> {
  const heads = await items.startingWith(HEAD, "#key, #revision");
  const used = new Set(heads.flatMap((head) => chunkKeysOf(head.revision?.S)));
  const recorded = new Set(heads.map(addressOf));
  for (const { key, epoch: written, firstOf } of await items.startingWith(CHUNK, "#key, #epoch, #firstOf")) {
    // Nothing can fence a record that does not exist yet, so its head may still arrive.
    const awaited = firstOf?.S !== undefined && !recorded.has(firstOf.S);
    if (key?.S && !used.has(key.S) && !awaited && Number(written?.N) < epoch) await items.delete(key.S);
  }
}
