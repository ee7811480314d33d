import { imported, readdressed, withoutNamespace } from "../../engine/readdress.ts";
import type { Address } from "../../model/address.ts";
import { abridged, append } from "../../model/collections.ts";
import type { ResourceRecord } from "../../model/record.ts";
import { recordsIn } from "../../model/store.ts";
import type { Fence, Seal, Transfer } from "../../model/transfer.ts";
import { UserError } from "../../model/user-error.ts";
import { fencedError, fenceRecords, unfenceRecords } from "../../operator/store/fencing.ts";
import { objectAddressOf } from "../../operator/store/packing.ts";
import { checkNotRunning } from "../../operator/store/record-editor.ts";
import { isAwaited } from "../../operator/store/transfer.ts";
import { describeSeal, type StateWriter } from "../../stores/opening.ts";
import type { StateExport } from "../../stores/transfer.ts";
import {
  addressesInCluster,
  checkOperator,
  checkUnchanged,
  type Declared,
  type Moved,
  newTransfer,
  resumed,
  type Sides,
} from "./sides.ts";

// From an operator to a state. The state is sealed until it has every record, so that an apply after a kill creates no duplicate.

const isOf = (fence: Fence, { id }: Transfer): boolean => fence.type === "moved" && fence.transfer.id === id;

/** The state must be empty, or be one whose resources went to this operator. */
async function transferOf(sides: Sides, namespace: string | undefined): Promise<Transfer> {
  const { state, stateName, operator } = sides;
  const { seal } = state;
  if (!seal && (await state.list()).length > 0)
    throw new UserError(
      `A move never overwrites, and the state ${stateName} holds resources. Choose a --state that is empty.`,
    );
  const earlier = seal?.awaited ?? seal?.left;
  const isUnfinished = seal?.isUndoing || (seal?.left && !seal.isReserved);
  if (seal && (isUnfinished || earlier?.operator !== operator.editor.stackId))
    throw new UserError(describeSeal(stateName, seal));
  return seal?.awaited
    ? resumed(seal.awaited, namespace)
    : newTransfer(sides, "state", namespace ?? seal?.left?.namespace);
}

/** The import unseals the state, whose old files would then create whatever has stayed with the operator. */
function checkNoneStays(all: readonly ResourceRecord[], moving: ReadonlySet<Address>, { left }: Seal = {}): void {
  if (!left) return;
  const stays = ({ address, fence, transferId }: ResourceRecord): boolean =>
    !fence && transferId === left.id && !moving.has(objectAddressOf(address));
  const staying = all.filter((record) => stays(record) || isAwaited(record, left));
  if (staying.some(({ fence }) => fence))
    throw new UserError('The move from this state has not ended. "evenkeel state undo-move" cancels it.');
  if (staying.length > 0)
    throw new UserError(
      `${abridged(staying.map(({ address }) => address))} came from this state, and would stay with the operator. ` +
        "Give their manifests too, or choose another --state.",
    );
}

/** Which records move, and what the addresses of their objects become. */
export interface Selection {
  /** Without these, all the records move and keep their addresses. */
  readonly declared?: readonly Declared[];
  readonly namespace?: string;
}

/**
 * Marks the records that a manifest with no namespace may be for. Among those of one kind and name, that is the one in
 * `usual`, or else the only one.
 */
export function withOptionalNamespaces(
  records: readonly ResourceRecord[],
  given: string | undefined,
  usual: string | undefined,
): ResourceRecord[] {
  const namesakes = new Map<Address, ResourceRecord[]>();
  for (const record of records) if (!record.replacedBy) append(namesakes, withoutNamespace(record), record);
  return records.map((record) => {
    const { namespace } = record.manifest.metadata;
    if (namespace === undefined || record.replacedBy) return record;
    const isOnly = given === undefined && namesakes.get(withoutNamespace(record))?.length === 1;
    return isOnly || namespace === usual ? { ...record, mayOmitNamespace: true } : record;
  });
}

async function addressesOf(declared: readonly Declared[], namespace: string): Promise<Map<Address, Address>> {
  const inCluster = await addressesInCluster(declared, namespace);
  return new Map(declared.map(({ address }) => [inCluster.get(address) ?? address, address]));
}

/** The move that an earlier run has finished, if this is the same again. */
async function finishedMove(
  { state }: Sides,
  all: readonly ResourceRecord[],
  { declared }: Selection,
): Promise<Moved | undefined> {
  if (state.seal || (!declared && all.some(({ fence }) => !fence))) return undefined;
  const records = await recordsIn(state);
  const held = new Map(records.map(({ address, transferId }) => [address, transferId]));
  if (declared?.some(({ address }) => held.get(address) === undefined)) return undefined;
  const ids = new Set(held.values());
  const [transfer] = all.flatMap(({ fence }) =>
    fence?.type === "moved" && ids.has(fence.transfer.id) ? fence.transfer : [],
  );
  return transfer && { transfer, records, written: 0 };
}

async function replaceRecords(state: StateWriter, records: readonly ResourceRecord[]): Promise<void> {
  const revisions = new Map((await state.list()).map(({ record, revision }) => [record.address, revision]));
  for (const record of records) {
    await state.put(record, revisions.get(record.address));
    revisions.delete(record.address);
  }
  for (const [address, revision] of revisions) await state.remove(address, revision);
}

export async function moveToState(sides: Sides, exported: StateExport, selection: Selection): Promise<Moved> {
  const { state, operator } = sides;
  const { editor } = operator;
  const { declared, namespace } = selection;
  const all = await editor.list();
  const finished = await finishedMove(sides, all, selection);
  if (finished) return finished;

  const transfer = await transferOf(sides, namespace);
  const addresses = declared && (await addressesOf(declared, transfer.namespace));
  const isFree = ({ fence }: ResourceRecord): boolean => !fence || isOf(fence, transfer);
  const wanted = new Set(
    addresses?.keys() ?? [...exported.records, ...all].filter(isFree).map(({ address }) => address),
  );
  const isMoving = ({ address }: ResourceRecord): boolean => wanted.has(objectAddressOf(address));
  const own = all.filter(isMoving);
  // The second case is a state that was lost after its import had begun.
  const mayReplace = (fence: Fence): boolean =>
    isOf(fence, transfer) || (fence.type === "moved" && fence.transfer.to === transfer.to && !state.seal?.left);
  const objects = own.filter(({ address }) => address === objectAddressOf(address));
  for (const { address, fence } of objects) if (fence && !mayReplace(fence)) throw fencedError(address, fence);
  for (const record of own) if (!record.fence) checkNotRunning(record);
  checkUnchanged(exported.records.filter(isMoving), own, operator.name);
  const found = new Set(own.map(({ address }) => address));
  const lacking = [...wanted].filter((address) => !found.has(address));
  if (lacking.length > 0)
    throw new UserError(
      `The operator has no record of ${abridged(lacking)}. Check --namespace, or leave those manifests out.`,
    );
  if (objects.length === 0) throw new UserError("The operator manages no resources, so there is nothing to move.");
  checkNoneStays(all, found, state.seal);

  // An interrupted run may have stopped other records, which no state would then hold.
  const strays = all.filter((record) => record.fence && isOf(record.fence, transfer) && !isMoving(record));
  if (strays.length > 0)
    throw new UserError(
      `A move that includes ${abridged(strays.map(({ address }) => address))} has begun. ` +
        'Run that again, or cancel it with "evenkeel state undo-move".',
    );

  await state.setSeal({ ...state.seal, awaited: transfer });
  const fenced = await fenceRecords(editor, objects, { type: "moved", transfer }, mayReplace);
  const taken = fenced.map((record) => imported(record, editor.stackId, transfer));
  const records = addresses
    ? taken.map((record) => readdressed(record, addresses))
    : withOptionalNamespaces(taken, namespace, transfer.namespace);
  await replaceRecords(state, records);
  await state.setSeal(undefined);
  return { transfer, records, written: records.length };
}

export async function undoMoveToState({ state, operator }: Sides, transfer: Transfer): Promise<void> {
  checkOperator(transfer, operator);
  const { left, isReserved } = state.seal ?? {};
  // No import may succeed once the operator has any of them back.
  await state.setSeal({ ...state.seal, isUndoing: true });
  await unfenceRecords(operator.editor, (fence) => isOf(fence, transfer));
  // An import that was interrupted has left some records.
  if (!left) await replaceRecords(state, []);
  await state.setSeal(left && { left, isReserved });
}
