import { StoreError } from "../../model/store.ts";
import type { Seal } from "../../model/transfer.ts";
import { FORMAT_VERSION, newerFormat, parseSeal, RESTORE, SEALED_FORMAT_VERSION } from "../opening.ts";
import type { Partition } from "./partition.ts";
import { HEAD } from "./records.ts";

const KEY = "meta";

export interface Meta {
  /** The name in the URL, unless an import brought another. */
  readonly stackId: string;
  readonly instanceId: string;
  readonly seal?: Seal;
  readonly planKey?: string;
}

export async function hasRecords(items: Partition): Promise<boolean> {
  return (await items.startingWith(HEAD, "#key")).length > 0;
}

/** Undefined for a stack that has no state yet. Refuses one that is not ours to use. */
export async function readMeta(items: Partition): Promise<Meta | undefined> {
  const first = await items.get(KEY);
  if (!first && !(await hasRecords(items))) return undefined;
  // A writer may have begun the state between those two reads.
  const item = first ?? (await items.get(KEY));
  const [format, stackId, instanceId = ""] = [Number(item?.format?.N), item?.stackId?.S, item?.instanceId?.S];
  if (format > SEALED_FORMAT_VERSION) throw newerFormat(`The state ${items.name}`, format, SEALED_FORMAT_VERSION);
  const seal = format === SEALED_FORMAT_VERSION ? parseSeal(item?.seal?.S) : undefined;
  if ((seal || format === FORMAT_VERSION) && stackId && /^\w+$/.test(instanceId))
    return { stackId, instanceId, seal, planKey: item?.planKey?.S };
  throw new StoreError(`Cannot read the state ${items.name}: its "${KEY}" item is missing or malformed. ${RESTORE}`);
}

/** What has happened to the state, if it is no longer the one that was opened. */
export async function changeOfMeta(items: Partition, instanceId: string): Promise<string | undefined> {
  const item = await items.get(KEY);
  if (!item) return `its "${KEY}" item was deleted`;
  return item.instanceId?.S === instanceId ? undefined : "it was replaced by another";
}

export async function writeMeta(items: Partition, meta: Meta, previous: Meta | undefined): Promise<void> {
  const expected = previous ? "#instanceId = :previous" : "attribute_not_exists(#key)";
  await items.put(
    KEY,
    {
      ...meta,
      format: meta.seal ? SEALED_FORMAT_VERSION : FORMAT_VERSION,
      seal: meta.seal && JSON.stringify(meta.seal),
    },
    {
      expression: `${expected} OR #instanceId = :next`,
      values: { previous: previous?.instanceId, next: meta.instanceId },
    },
  );
}
