import { imported, readdressed } from "../../engine/readdress.ts";
import type { Address } from "../../model/address.ts";
import { abridged } from "../../model/collections.ts";
import type { ResourceRecord } from "../../model/record.ts";
import type { Fence, Seal, Transfer } from "../../model/transfer.ts";
import { UserError } from "../../model/user-error.ts";
import { fencedError, fenceRecords, unfenceRecords } from "../../operator/store/fencing.ts";
import { objectAddressOf } from "../../operator/store/packing.ts";
import { checkNotRunning } from "../../operator/store/record-editor.ts";
import { isAwaited } from "../../operator/store/transfer.ts";
import { describeSeal } from "../../stores/opening.ts";
import type { StateExport } from "../../stores/transfer.ts";
import { addressesInCluster, checkOperator, type Declared, newTransfer, resumed, type Sides } from "./sides.ts";

// From an operator to a state. The state is sealed until the import, so that an apply meanwhile creates no duplicate.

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
  if (seal && (seal.isUndoing || earlier?.operator !== operator.editor.stackId))
    throw new UserError(describeSeal(stateName, seal));
  return seal?.awaited ? resumed(seal.awaited, namespace) : newTransfer(sides, "state", namespace);
}

/** The import unseals the state, whose old files would then create whatever has stayed with the operator. */
function checkNoneStays(all: readonly ResourceRecord[], moving: ReadonlySet<Address>, { left }: Seal = {}): void {
  if (!left) return;
  const stays = ({ address, fence, transferId }: ResourceRecord): boolean =>
    !fence && transferId === left.id && !moving.has(objectAddressOf(address));
  const staying = all.filter((record) => stays(record) || isAwaited(record, left));
  if (staying.some(({ fence }) => fence))
    throw new UserError('The move from this state has not been imported. "evenkeel state undo-move" cancels it.');
  if (staying.length > 0)
    throw new UserError(
      `${abridged(staying.map(({ address }) => address))} came from this state, and would stay with the operator. ` +
        "Give their manifests too, or choose another --state.",
    );
}

/** The manifests say which resources move, and which addresses they get. */
export async function exportToState(
  sides: Sides,
  declared: readonly Declared[],
  namespace: string | undefined,
): Promise<StateExport> {
  const { state, operator } = sides;
  const { editor } = operator;
  const transfer = await transferOf(sides, namespace);
  const inCluster = await addressesInCluster(declared, transfer.namespace);
  const addresses = new Map(declared.map(({ address }) => [inCluster.get(address) ?? address, address]));
  const all = await editor.list();
  const own = all.filter(({ address }) => addresses.has(address));
  const found = new Set(own.map(({ address }) => address));
  const lacking = [...addresses.keys()].filter((address) => !found.has(address));
  if (lacking.length > 0)
    throw new UserError(
      `The operator has no record of ${abridged(lacking)}. Check --namespace, or leave those manifests out.`,
    );
  // The second case is a state that was lost before its import.
  const mayReplace = (fence: Fence): boolean =>
    isOf(fence, transfer) || (fence.type === "moved" && fence.transfer.to === transfer.to && !state.seal?.left);
  for (const record of own) {
    if (!record.fence) checkNotRunning(record);
    else if (!mayReplace(record.fence)) throw fencedError(record.address, record.fence);
  }
  checkNoneStays(all, found, state.seal);

  await state.setSeal({ ...state.seal, awaited: transfer });
  const fenced = await fenceRecords(editor, own, { type: "moved", transfer }, mayReplace);
  const records = fenced.map((record) => imported(readdressed(record, addresses), editor.stackId, transfer));
  return { stackId: editor.stackId, records, transfer };
}

export async function undoExportToState({ state, operator }: Sides, transfer: Transfer): Promise<void> {
  checkOperator(transfer, operator);
  const left = state.seal?.left;
  // No import may succeed once the operator has any of them back.
  await state.setSeal({ left, awaited: transfer, isUndoing: true });
  await unfenceRecords(operator.editor, (fence) => isOf(fence, transfer));
  // An import that was interrupted has left some records.
  for (const { record, revision } of left ? [] : await state.list()) await state.remove(record.address, revision);
  await state.setSeal(left && { left });
}
