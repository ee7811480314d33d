import { checkMove } from "../../engine/edit-records.ts";
import { guardedRecord } from "../../engine/lifecycle/deletion-guard.ts";
import { readdressed } from "../../engine/readdress.ts";
import { exportWorkspaceState } from "../../kinds/workspace/kind.ts";
import { WORKSPACE } from "../../kinds/workspace/spec.ts";
import type { Address } from "../../model/address.ts";
import type { ResourceRecord } from "../../model/record.ts";
import type { Fence } from "../../model/transfer.ts";
import { UserError } from "../../model/user-error.ts";
import { dropRecord, type FindObject, fencedError, fenceRecords, unfenceRecords } from "./fencing.ts";
import { keptStates } from "./kept-states.ts";
import { objectAddressOf } from "./packing.ts";
import { checkNotRunning, type RecordEditor } from "./record-editor.ts";

// `forget` and `move` for the operator's records. Each fences first and drops last, so running it again finishes it.

export interface Forgotten {
  /** Where each Workspace's state is kept. It has every address that was forgotten. */
  readonly notes: Map<Address, string | undefined>;
  /** Those whose objects are still there. */
  readonly held: Address[];
}

export async function forgetInCluster(
  editor: RecordEditor,
  findObject: FindObject,
  records: readonly ResourceRecord[],
): Promise<Forgotten> {
  const uids = new Map<Address, string | undefined>();
  // Whatever can be refused is tried before anything is changed.
  await editor.each(records, async (record) => {
    if (!record.fence) checkNotRunning(record);
    uids.set(record.address, await findObject(record));
  });
  const fenced = await fenceRecords(editor, records, { type: "leaving" }, () => true);
  const notes: Forgotten["notes"] = new Map(fenced.map(({ address }) => [address, undefined]));
  // A state that has moved on is out of date here, and must not be offered to a later Workspace.
  const movedOn = new Set(records.flatMap(({ address, fence }) => (fence?.type === "moved" ? address : [])));
  await editor.each(fenced, async (record) => {
    const { address, kind, external } = record;
    if (kind === WORKSPACE && !movedOn.has(address))
      notes.set(address, await exportWorkspaceState(keptStates(editor.secrets).keep, address, external?.privateState));
    await dropRecord(editor, record, uids.get(address) ?? uids.get(objectAddressOf(address)));
  });
  const isHeld = (address: Address): boolean => address === objectAddressOf(address) && uids.get(address) !== undefined;
  return { notes, held: [...notes.keys()].filter(isHeld) };
}

/** Whether the record at the new address is already the moved one. Throws if it is anything else that counts. */
function hasArrived(moving: ResourceRecord, to: Address, occupant: ResourceRecord | undefined): boolean {
  if (occupant?.fence?.type === "forgotten") return false;
  if (occupant?.fence) throw fencedError(to, occupant.fence);
  checkMove(moving, to, occupant);
  return occupant?.external !== undefined;
}

/** Returns whether the old object is still there. */
export async function moveInCluster(
  editor: RecordEditor,
  findObject: FindObject,
  all: readonly ResourceRecord[],
  old: ResourceRecord,
  to: Address,
): Promise<boolean> {
  const from = old.address;
  if (objectAddressOf(from) !== from)
    throw new UserError(`${from} is deposed, and moves with ${objectAddressOf(from)}.`);
  const isOurs = (fence: Fence): boolean => fence.type === "leaving" && fence.successor === to;
  if (old.fence?.type === "forgotten" && old.fence.successor === to) return true;
  // An interrupted move goes on to its first write, so that a refusal lifts its fences.
  if (!old.fence)
    hasArrived(
      old,
      to,
      all.find(({ address }) => address === to),
    );
  const uid = await findObject(old);

  const fenced = await fenceRecords(editor, [old], { type: "leaving", successor: to }, isOurs);
  const main = fenced.find(({ address }) => address === from);
  if (!main) throw new UserError(`The operator has removed ${from} meanwhile.`);
  const addresses = new Map([[from, to]]);
  const write = (record: ResourceRecord): Promise<unknown> => {
    const moved = { ...readdressed(record, addresses), fence: undefined };
    // As after any rename in a cluster, the new object may delete the resource only once it has managed it.
    const next = record === main ? guardedRecord(moved, editor.secrets.clock.now()) : moved;
    return editor.edit(next.address, (occupant) => (hasArrived(record, next.address, occupant) ? occupant : next));
  };
  try {
    // The object's own record goes first, since only that one can be refused.
    await write(main);
  } catch (error) {
    // After a failed call to Kubernetes the write may have been made, and the fences must stay.
    const occupant = (await editor.list()).find(({ address }) => address === to);
    const isTaken = occupant?.fence ?? (occupant?.external && occupant.external.intentId !== main.external?.intentId);
    if (isTaken) await unfenceRecords(editor, isOurs);
    throw error;
  }
  await editor.each(fenced, async (record) => {
    if (record !== main) await write(record);
    await dropRecord(editor, record, uid, to);
  });
  return uid !== undefined;
}
