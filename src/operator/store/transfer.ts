import { heldClaimOf } from "../../engine/graph/claims.ts";
import { isAsImported } from "../../engine/readdress.ts";
import type { Address } from "../../model/address.ts";
import { abridged } from "../../model/collections.ts";
import type { ResourceRecord } from "../../model/record.ts";
import { type Fence, problemOfFence, type Transfer } from "../../model/transfer.ts";
import { UserError } from "../../model/user-error.ts";
import { stubOf } from "./fencing.ts";
import type { RecordEditor } from "./record-editor.ts";

// The operator's side of a move that brings resources to it. The import reserves every address, and then fills each.

export const isAwaited = (record: ResourceRecord | undefined, { id }: Transfer): boolean =>
  record?.fence?.type === "awaited" && record.fence.transfer.id === id;

const byAddress = (records: readonly ResourceRecord[]): Map<Address, ResourceRecord> =>
  new Map(records.map((record) => [record.address, record]));

const keysOf = (record: ResourceRecord): string[] =>
  [record.external?.intentId, heldClaimOf(record)].filter((key) => key !== undefined);

/** What is arriving, in the form in which the operator is to store it. */
export interface Arrival {
  readonly transfer: Transfer;
  readonly records: readonly ResourceRecord[];
  /** The moves that brought these records to their source. What those left behind may be overwritten. */
  readonly earlierTransfers: ReadonlySet<string | undefined>;
}

function alreadyManaged(holder: Address, incoming: Address): UserError {
  return new UserError(
    `The operator already manages the resource of ${incoming}, as ${holder}. ` +
      `To replace its record with this one, first run "evenkeel forget --cluster ${holder}".`,
  );
}

function checkOccupant(arrival: Arrival, incoming: ResourceRecord, occupant: ResourceRecord | undefined): void {
  const { address } = incoming;
  if (!occupant || occupant.transferId === arrival.transfer.id || isAwaited(occupant, arrival.transfer)) return;
  const { fence } = occupant;
  if (fence) {
    if (fence.type === "forgotten" || (fence.type === "moved" && arrival.earlierTransfers.has(fence.transfer.id)))
      return;
    throw new UserError(
      `The operator has a record of ${address}, and ${problemOfFence(address, fence).cause}. ` +
        `Choose another --namespace, or run "evenkeel forget --cluster ${address}" if that no longer applies.`,
    );
  }
  if (!occupant.external) return;
  if (keysOf(occupant).some((key) => keysOf(incoming).includes(key))) throw alreadyManaged(address, address);
  throw new UserError(
    `The operator already has another resource as ${address}: ${occupant.external.externalName ?? "one that it is creating"}. ` +
      "If that is a duplicate, made because the object was applied before the move, delete the object, which deletes " +
      "the duplicate. Otherwise choose another --namespace.",
  );
}

/** Throws if the operator has anything else at these addresses, or has these resources at others. */
export function checkVacant(existing: readonly ResourceRecord[], arrival: Arrival): void {
  const [occupants, incoming] = [byAddress(existing), byAddress(arrival.records)];
  const others = existing.filter(({ address, fence }) => !fence && !incoming.has(address));
  const holders = new Map(others.flatMap((record) => keysOf(record).map((key) => [key, record.address] as const)));
  for (const record of arrival.records) {
    checkOccupant(arrival, record, occupants.get(record.address));
    const holder = keysOf(record).flatMap((key) => holders.get(key) ?? [])[0];
    if (holder !== undefined) throw alreadyManaged(holder, record.address);
  }
}

/** From then on, an object at one of these addresses waits for the import, and creates nothing. */
export async function reserve(editor: RecordEditor, arrival: Arrival): Promise<void> {
  const { transfer, records } = arrival;
  await editor.each(records, (record) =>
    editor.edit(record.address, (occupant) => {
      checkOccupant(arrival, record, occupant);
      return occupant?.transferId === transfer.id ? occupant : stubOf(record, { type: "awaited", transfer });
    }),
  );
}

/** Fills the reservations. Returns how many records were written. */
export async function receive(
  editor: RecordEditor,
  transfer: Transfer,
  records: readonly ResourceRecord[],
): Promise<number> {
  const isDue = (address: Address, occupant: ResourceRecord | undefined): boolean => {
    if (isAwaited(occupant, transfer)) return true;
    if (occupant?.transferId === transfer.id) return false;
    throw new UserError(
      `These resources were moved to the operator earlier, and its record of ${address} has been removed since.`,
    );
  };
  const occupants = byAddress(await editor.list());
  const due = records.filter(({ address }) => isDue(address, occupants.get(address)));
  await editor.each(due, (record) =>
    editor.edit(record.address, (occupant) => (isDue(record.address, occupant) ? record : occupant)),
  );
  return due.length;
}

/** Turns the imported records into reservations again, unless the operator has begun to work with any. Returns them all. */
export async function withdraw(editor: RecordEditor, transfer: Transfer): Promise<ResourceRecord[]> {
  const isOurs = (record: ResourceRecord): boolean => record.transferId === transfer.id || isAwaited(record, transfer);
  const check = (records: readonly ResourceRecord[]): void => {
    const used = records.filter((record) => !isAwaited(record, transfer) && (record.fence || !isAsImported(record)));
    if (used.length === 0) return;
    throw new UserError(
      `The move cannot be undone, because the operator has taken over ${abridged(used.map(({ address }) => address))}. ` +
        'Finish the import if it was interrupted. To move them back, import an "evenkeel state export --cluster".',
    );
  };
  const records = (await editor.list()).filter(isOurs);
  check(records);
  const fence: Fence = { type: "awaited", transfer };
  await editor.each(records, ({ address }) =>
    editor.edit(address, (record) => {
      if (!record || !isOurs(record)) return record;
      check([record]);
      return stubOf(record, fence);
    }),
  );
  return records;
}

/** Writes the records that the operator lacks. Returns how many those were. */
export async function restore(editor: RecordEditor, records: readonly ResourceRecord[]): Promise<number> {
  const isVacant = (occupant: ResourceRecord | undefined): boolean => !occupant?.external && !occupant?.fence;
  const existing = await editor.list();
  const [occupants, held] = [byAddress(existing), new Set(existing.flatMap(keysOf))];
  const missing = records.filter(
    (record) =>
      (record.external || record.fence) &&
      isVacant(occupants.get(record.address)) &&
      !keysOf(record).some((key) => held.has(key)) &&
      // A deposed instance is restored only with its successor, without which it may be in use again.
      (record.replacedBy === undefined || isVacant(occupants.get(record.replacedBy))),
  );
  await editor.each(missing, (record) =>
    editor.edit(record.address, (occupant) => (isVacant(occupant) ? record : occupant)),
  );
  return missing.length;
}
