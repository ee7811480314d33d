import * as z from "zod";
import { asText, isObject, sameJson } from "../model/json.ts";
import type { ResourceRecord } from "../model/record.ts";
import { decodeRecord, encodeRecord } from "../model/record-format.ts";
import { type Store, StoreError } from "../model/store.ts";
import { messageOf } from "../model/user-error.ts";
import { FORMAT_VERSION, newerFormat, SEALED_FORMAT_VERSION } from "./opening.ts";
import { STACK_NAME } from "./state-url.ts";

const KIND = "evenkeel-state";

/** Release 0.1.0 refuses this kind. It would otherwise import the records, and become their second manager. */
const OPERATOR_KIND = "evenkeel-operator-state";

const flagsSchema = z
  .object({
    state: z.string(),
    kubeconfig: z.string(),
    context: z.string(),
    operatorNamespace: z.string(),
    namespace: z.string(),
  })
  .partial();

/** The flags of an export that say where the two sides of a move are. */
export type ExportFlags = z.infer<typeof flagsSchema>;

/** A whole stack, in a form that is the same for every store. */
export interface StateExport {
  readonly stackId: string;
  readonly records: readonly ResourceRecord[];
  /** The operator whose records these are. */
  readonly operator?: string;
  /** For a sealed state, the operator that has its resources. */
  readonly managedBy?: string;
  readonly flags?: ExportFlags;
}

const formatOf = (managedBy: string | undefined): number => (managedBy ? SEALED_FORMAT_VERSION : FORMAT_VERSION);

export function exportOf({ stackId, records, operator, managedBy, flags }: StateExport): object {
  const [kind, format] = [operator ? OPERATOR_KIND : KIND, formatOf(managedBy)];
  return { kind, format, stackId, operator, managedBy, flags, records: records.map(encodeRecord) };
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
  if (!isObject(value) || (value.kind !== KIND && value.kind !== OPERATOR_KIND))
    throw refusal('it was not written by "evenkeel state export"');
  const { format, stackId, records } = value;
  if (typeof format === "number" && format > SEALED_FORMAT_VERSION)
    throw newerFormat(file, format, SEALED_FORMAT_VERSION);
  const operator = value.kind === OPERATOR_KIND ? asText(value.operator || "an operator") : undefined;
  const managedBy = typeof value.managedBy === "string" ? value.managedBy : undefined;
  const { data: flags, error } = flagsSchema.optional().safeParse(value.flags);
  if (error) throw refusal("its flags are wrong");
  if (
    format !== formatOf(managedBy) ||
    typeof stackId !== "string" ||
    !STACK_NAME.test(stackId) ||
    !Array.isArray(records)
  )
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
  return { stackId, records: [...byAddress.values()], operator, managedBy, flags };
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
