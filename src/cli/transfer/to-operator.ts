import { imported, readdressed } from "../../engine/readdress.ts";
import type { Address } from "../../model/address.ts";
import { abridged } from "../../model/collections.ts";
import type { ResourceRecord } from "../../model/record.ts";
import type { Transfer } from "../../model/transfer.ts";
import { UserError } from "../../model/user-error.ts";
import { objectAddressOf } from "../../operator/store/packing.ts";
import { checkNotRunning } from "../../operator/store/record-editor.ts";
import { checkVacant, reserve, withdraw } from "../../operator/store/transfer.ts";
import { describeSeal } from "../../stores/opening.ts";
import type { StateExport } from "../../stores/transfer.ts";
import { addressesInCluster, checkOperator, newTransfer, resumed, type Sides } from "./sides.ts";

// From a state to an operator. The state is sealed before the operator hears of the move, and unsealed after it has let go.

function transferOf(sides: Sides, namespace: string | undefined): Transfer {
  const { state, stateName, operator } = sides;
  if (!state.seal) return newTransfer(sides, "operator", namespace);
  const { left, awaited } = state.seal;
  if (left && !awaited && left.operator === operator.editor.stackId) return resumed(left, namespace);
  throw new UserError(describeSeal(stateName, state.seal));
}

function checkDistinct(records: readonly ResourceRecord[]): void {
  const seen = new Set<Address>();
  const repeated = records.flatMap(({ address }) => (seen.has(address) || !seen.add(address) ? address : []));
  if (repeated.length > 0)
    throw new UserError(`Two records would become ${abridged(repeated)}. Rename one, or choose another --namespace.`);
}

export async function exportToOperator(sides: Sides, namespace: string | undefined): Promise<StateExport> {
  const { state, operator } = sides;
  const transfer = transferOf(sides, namespace);
  const own = (await state.list()).map(({ record }) => record);
  if (own.length === 0)
    throw new UserError(`There are no resources in the state ${sides.stateName}, so there is nothing to move.`);
  own.forEach(checkNotRunning);
  const objects = own.map(({ address, manifest }) => ({ address: objectAddressOf(address), manifest }));
  const addresses = await addressesInCluster(objects, transfer.namespace);
  const records = own.map((record) => imported(readdressed(record, addresses), state.stackId, transfer));
  checkDistinct(records);
  const arrival = { transfer, records, earlierTransfers: new Set(own.map(({ transferId }) => transferId)) };
  checkVacant(await operator.editor.list(), arrival);

  await state.setSeal({ left: transfer });
  await reserve(operator.editor, arrival);
  return { stackId: state.stackId, records, transfer };
}

export async function undoExportToOperator({ state, operator }: Sides, transfer: Transfer): Promise<void> {
  checkOperator(transfer, operator);
  await withdraw(operator.editor, operator.findObject, transfer);
  await state.setSeal(undefined);
}
