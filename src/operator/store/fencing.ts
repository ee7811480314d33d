import type { Address } from "../../model/address.ts";
import type { ResourceRecord } from "../../model/record.ts";
import { type Fence, problemOfFence } from "../../model/transfer.ts";
import { UserError } from "../../model/user-error.ts";
import { objectAddressOf } from "./packing.ts";
import type { RecordEditor } from "./record-editor.ts";

/** The uid of the object that a record is for, if there is such an object. */
export type FindObject = (record: ResourceRecord) => Promise<string | undefined>;

export function fencedError(address: Address, fence: Fence): UserError {
  return new UserError(`The operator does not manage ${address} now: ${problemOfFence(address, fence).cause}.`);
}

/** The record without what it knows of AWS. */
export function stubOf(record: ResourceRecord, fence: Fence): ResourceRecord {
  const blank = { external: undefined, transferId: undefined, failures: {}, history: [] };
  return { ...record, ...blank, status: { conditions: [] }, fence };
}

/**
 * Stops the operator's work on some records, and on the deposed instances of those that are objects' own. Returns them
 * all in their final form. `mayReplace` says which earlier fences give way.
 */
export async function fenceRecords(
  editor: RecordEditor,
  records: readonly ResourceRecord[],
  fence: Fence,
  mayReplace: (earlier: Fence) => boolean,
): Promise<ResourceRecord[]> {
  const named = new Set(records.map(({ address }) => address));
  const fenced: ResourceRecord[] = [];
  const fenceOne = async ({ address }: ResourceRecord): Promise<void> => {
    const result = await editor.edit(address, (record) => {
      if (!record?.fence || mayReplace(record.fence)) return record && { ...record, fence };
      if (named.has(address)) throw fencedError(address, record.fence);
      return record;
    });
    if (result?.fence && mayReplace(result.fence)) fenced.push(result);
  };
  await editor.each(records, fenceOne);
  // Until its own record was fenced, an object could still depose its resource.
  const all = await editor.list();
  await editor.each(
    all.filter(({ address }) => !named.has(address) && named.has(objectAddressOf(address))),
    fenceOne,
  );
  return fenced.sort((a, b) => (a.address < b.address ? -1 : 1));
}

/** Lifts the fences for which `isOurs` is true. */
export async function unfenceRecords(editor: RecordEditor, isOurs: (fence: Fence) => boolean): Promise<number> {
  const hasOurs = ({ fence }: ResourceRecord): boolean => fence !== undefined && isOurs(fence);
  const records = (await editor.list()).filter(hasOurs);
  await editor.each(records, ({ address }) =>
    editor.edit(address, (record) => (record && hasOurs(record) ? { ...record, fence: undefined } : record)),
  );
  return records.length;
}

/**
 * Drops a fenced record. An object that is still there would create its resource again, so it is held by a stub until
 * it is deleted.
 */
export async function dropRecord(
  editor: RecordEditor,
  fenced: ResourceRecord,
  uid: string | undefined,
  successor?: Address,
): Promise<void> {
  await editor.edit(fenced.address, (record) => {
    if (!record?.fence) return record;
    return uid === undefined ? undefined : stubOf(record, { type: "forgotten", uid, successor });
  });
}
