import { isObject, sameJson } from "../model/json.ts";
import type { ResourceRecord } from "../model/record.ts";
import { decodeRecord, encodeRecord } from "../model/record-format.ts";
import { type Store, StoreError } from "../model/store.ts";
import { type Transfer, transferSchema } from "../model/transfer.ts";
import { messageOf } from "../model/user-error.ts";
import { FORMAT_VERSION, newerFormat, SEALED_FORMAT_VERSION, type StateWriter } from "./opening.ts";
import { STACK_NAME } from "./state-url.ts";

const KIND = "evenkeel-state";

/** A whole stack, in a form that is the same for every store. */
export interface StateExport {
  readonly stackId: string;
  readonly records: readonly ResourceRecord[];
  /** For a move. The records are then in the form in which the destination is to store them. */
  readonly transfer?: Transfer;
  /** For a backup of resources that an operator manages. */
  readonly managedBy?: string;
}

/** A release that knows neither of the optional members would import the records as a second manager's. */
export function exportOf({ stackId, records, transfer, managedBy }: StateExport): object {
  const format = transfer || managedBy ? SEALED_FORMAT_VERSION : FORMAT_VERSION;
  return { kind: KIND, format, stackId, transfer, managedBy, records: records.map(encodeRecord) };
}

function jsonOf(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    // The parser's message quotes the text, which may hold secrets.
    return undefined;
  }
}

export function parseExport(text: string, file: string): StateExport {
  const refusal = (cause: string): StoreError => new StoreError(`Cannot import ${file}: ${cause}.`);
  const value = jsonOf(text);
  if (value === undefined) throw refusal("it is not JSON, or was cut short");
  if (!isObject(value) || value.kind !== KIND) throw refusal('it was not written by "evenkeel state export"');
  const { format, stackId, records } = value;
  if (typeof format === "number" && format > SEALED_FORMAT_VERSION)
    throw newerFormat(file, format, SEALED_FORMAT_VERSION);
  const transfer = transferSchema.safeParse(value.transfer).data;
  const managedBy = typeof value.managedBy === "string" ? value.managedBy : undefined;
  const expected = transfer || managedBy ? SEALED_FORMAT_VERSION : FORMAT_VERSION;
  if (format !== expected || typeof stackId !== "string" || !STACK_NAME.test(stackId) || !Array.isArray(records))
    throw refusal("its format, stackId or records are missing or wrong");
  const byAddress = new Map<string, ResourceRecord>();
  for (const [at, record] of (records as unknown[]).entries()) {
    const address = isObject(record) && typeof record.address === "string" ? record.address : `entry ${at + 1}`;
    if (byAddress.has(address)) throw refusal(`it holds ${address} twice`);
    try {
      byAddress.set(address, decodeRecord(record, address));
    } catch (error) {
      throw refusal(messageOf(error));
    }
  }
  return { stackId, records: [...byAddress.values()], transfer, managedBy };
}

/** The store may hold nothing but a part of this same export. Returns how many records were written. */
export async function importInto(store: Store, { stackId, records }: StateExport, state: string): Promise<number> {
  const refusal = (cause: string): StoreError =>
    new StoreError(`The state ${state} ${cause}. An import never overwrites: choose a --state that is empty.`);
  if (store.stackId !== stackId) throw refusal(`holds stack "${store.stackId}", and the export is of "${stackId}"`);
  const missing = new Map(records.map((record) => [record.address, record]));
  for (const { record } of await store.list()) {
    if (!sameJson(record, missing.get(record.address)))
      throw refusal(
        `holds ${record.address}, which ${missing.has(record.address) ? "differs" : "is not"} in the export`,
      );
    missing.delete(record.address);
  }
  for (const record of missing.values()) await store.put(record, undefined);
  return missing.size;
}

/** Replaces the records of the state that a move's export has sealed, and unseals it. Returns how many were written. */
export async function finishMoveInto(
  store: StateWriter,
  transfer: Transfer,
  records: readonly ResourceRecord[],
  state: string,
): Promise<number> {
  const stored = new Map((await store.list()).map((entry) => [entry.record.address, entry]));
  if (store.seal?.awaited?.id !== transfer.id || store.seal.isUndoing) {
    if (!store.seal && [...stored.values()].some(({ record }) => record.transferId === transfer.id)) return 0;
    throw new StoreError(
      `The state ${state} does not wait for this export, which was made for ${transfer.to}. ` +
        "Check --state. If the move was undone, export again.",
    );
  }
  for (const record of records) {
    await store.put(record, stored.get(record.address)?.revision);
    stored.delete(record.address);
  }
  for (const [address, { revision }] of stored) await store.remove(address, revision);
  await store.setSeal(undefined);
  return records.length;
}
