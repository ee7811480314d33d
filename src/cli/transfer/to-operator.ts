import { imported, readdressed } from "../../engine/readdress.ts";
import type { Address } from "../../model/address.ts";
import { abridged } from "../../model/collections.ts";
import { digestOf } from "../../model/json.ts";
import type { ResourceRecord } from "../../model/record.ts";
import { recordsIn } from "../../model/store.ts";
import type { Transfer } from "../../model/transfer.ts";
import { UserError } from "../../model/user-error.ts";
import { dropRecord } from "../../operator/store/fencing.ts";
import { objectAddressOf } from "../../operator/store/packing.ts";
import { checkNotRunning } from "../../operator/store/record-editor.ts";
import { type Arrival, checkVacant, receive, reserve, withdraw } from "../../operator/store/transfer.ts";
import { describeSeal } from "../../stores/opening.ts";
import type { StateExport } from "../../stores/transfer.ts";
import type { OperatorAccess } from "../cluster.ts";
import {
  addressesInCluster,
  checkOperator,
  checkUnchanged,
  type Moved,
  newTransfer,
  resumed,
  type Sides,
} from "./sides.ts";

// From a state to an operator. The state is sealed before the operator hears of the move, and unsealed after it has given the records back.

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

async function arrivalOf({ stackId, records: own }: StateExport, transfer: Transfer): Promise<Arrival> {
  if (own.length === 0) throw new UserError(`There are no resources in ${transfer.from}, so there is nothing to move.`);
  own.forEach(checkNotRunning);
  const objects = own.map(({ address, manifest }) => ({ address: objectAddressOf(address), manifest }));
  const addresses = await addressesInCluster(objects, transfer.namespace);
  const records = own.map((record) => imported(readdressed(record, addresses), stackId, transfer));
  checkDistinct(records);
  return { transfer, records, earlierTransfers: new Set(own.map(({ transferId }) => transferId)) };
}

export async function moveToOperator(sides: Sides, exported: StateExport, namespace?: string): Promise<Moved> {
  const { state, operator } = sides;
  const transfer = transferOf(sides, namespace);
  const own = await recordsIn(state);
  checkUnchanged(exported.records, own, transfer.from);
  const arrival = await arrivalOf({ stackId: state.stackId, records: own }, transfer);
  // Reserving again would bring back the record of a resource that the operator has deleted since.
  if (!state.seal?.isReserved) {
    checkVacant(await operator.editor.list(), arrival);
    await state.setSeal({ left: transfer });
    await reserve(operator.editor, arrival);
    await state.setSeal({ left: transfer, isReserved: true });
  }
  return { ...arrival, written: await receive(operator.editor, transfer, arrival.records) };
}

/** For an export whose state is gone. */
export async function forceIntoOperator(
  operator: OperatorAccess,
  exported: StateExport,
  namespace?: string,
): Promise<Moved> {
  const fresh = newTransfer({ stateName: `of stack ${exported.stackId}`, operator }, "operator", namespace);
  // No seal remembers the id, so a second run must arrive at the same one.
  const transfer = { ...fresh, id: digestOf([exported.stackId, fresh.namespace]) };
  const arrival = await arrivalOf(exported, transfer);
  checkVacant(await operator.editor.list(), arrival);
  await reserve(operator.editor, arrival);
  return { ...arrival, written: await receive(operator.editor, transfer, arrival.records) };
}

export async function undoMoveToOperator({ state, operator }: Sides, transfer: Transfer): Promise<void> {
  checkOperator(transfer, operator);
  const { editor, findObject } = operator;
  // No reservation goes until all are reservations again, so that a refusal leaves an import that can be finished.
  const reserved = await withdraw(editor, transfer);
  await state.setSeal({ left: transfer });
  await editor.each(reserved, async (record) => dropRecord(editor, record, await findObject(record)));
  await state.setSeal(undefined);
}
