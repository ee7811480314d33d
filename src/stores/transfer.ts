import { isObject, sameJson } from "../model/json.ts";
import type { ResourceRecord } from "../model/record.ts";
import { decodeRecord, encodeRecord } from "../model/record-format.ts";
import { type Store, StoreError } from "../model/store.ts";
import { messageOf } from "../model/user-error.ts";
import { newerFormat } from "./opening.ts";
import { STACK_NAME } from "./state-url.ts";

const KIND = "evenkeel-state";
/** Covers the envelope and the records in it. */
const FORMAT_VERSION = 1;

/** A whole stack, in a form that is the same for every store. */
interface StateExport {
  readonly stackId: string;
  readonly records: readonly ResourceRecord[];
}

export function exportOf(stackId: string, records: readonly ResourceRecord[]): object {
  return { kind: KIND, format: FORMAT_VERSION, stackId, records: records.map(encodeRecord) };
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
  if (typeof format === "number" && format > FORMAT_VERSION) throw newerFormat(file, format, FORMAT_VERSION);
  if (format !== FORMAT_VERSION || typeof stackId !== "string" || !STACK_NAME.test(stackId) || !Array.isArray(records))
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
  return { stackId, records: [...byAddress.values()] };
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
