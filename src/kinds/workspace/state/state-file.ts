import { readFileSync } from "node:fs";
import { isObject, type Json } from "../../../model/json.ts";
import { hclEscaped } from "../../../model/redaction/printed-forms.ts";

export interface State {
  readonly lineage?: string;
  readonly serial: number;
  /** The addresses of its managed resources, without keys, which may be secret. An encrypted file shows none, and is taken to have some. */
  readonly resources: readonly string[];
  /** The id of each instance of those, by its address. */
  readonly instances: Readonly<Record<string, Json>>;
  readonly outputs: Readonly<Record<string, { readonly value: Json; readonly sensitive?: boolean }>>;
}

export const ENCRYPTED = "(encrypted)";

export const NO_STATE: State = { serial: 0, resources: [], instances: {}, outputs: {} };

/** The key that `for_each` gives a resource or a module. */
export const INSTANCE_KEY = /\["(?:[^"\\]|\\.)*"\]/g;

export function withoutKeys(address: string): string {
  return address.replace(INSTANCE_KEY, "").replace(/\[\d+\]/g, "");
}

interface StoredResource {
  readonly mode: string;
  readonly module?: string;
  readonly type: string;
  readonly name: string;
  readonly instances?: readonly { index_key?: string | number; deposed?: string; attributes?: { id?: Json } }[];
}

const addressOf = ({ module, type, name }: StoredResource): string => [module, type, name].filter(Boolean).join(".");

function instancesOf(resource: StoredResource): [string, Json][] {
  return (resource.instances ?? []).map(({ index_key: key, deposed, attributes }) => {
    const index = key === undefined ? "" : `[${typeof key === "string" ? `"${hclEscaped(key)}"` : key}]`;
    return [`${addressOf(resource)}${index}${deposed ? " (deposed)" : ""}`, attributes?.id ?? null];
  });
}

/** Undefined for anything but a whole state, such as a file that is being written. */
export function parseState(text: string | undefined): State | undefined {
  try {
    const parsed = JSON.parse(text ?? "");
    if (!isObject(parsed) || typeof parsed.serial !== "number") return undefined;
    const all: StoredResource[] = Array.isArray(parsed.resources) ? parsed.resources : [];
    const managed = all.filter(({ mode, instances }) => mode === "managed" && instances?.length);
    const isEncrypted = "encrypted_data" in parsed;
    return {
      lineage: String(parsed.lineage),
      serial: parsed.serial,
      resources: isEncrypted ? [ENCRYPTED] : [...new Set(managed.map(addressOf).map(withoutKeys))],
      instances: isEncrypted ? { [ENCRYPTED]: null } : Object.fromEntries(managed.flatMap(instancesOf)),
      outputs: (parsed.outputs ?? {}) as State["outputs"],
    };
  } catch {
    return undefined;
  }
}

export function isEmpty({ resources, outputs }: State): boolean {
  return resources.length === 0 && Object.keys(outputs).length === 0;
}

export function readIfThere(path: string): string | undefined {
  try {
    return readFileSync(path, "utf8");
  } catch (error) {
    if (isObject(error) && error.code === "ENOENT") return undefined;
    throw error;
  }
}

/** What OpenTofu has written, unless that is incomplete or older than what is stored. */
export function newerState(file: string, stored: string | undefined): string | undefined {
  const written = readIfThere(file);
  const [found, known] = [parseState(written), parseState(stored)];
  return found && (found.lineage !== known?.lineage || found.serial >= (known?.serial ?? 0)) ? written : stored;
}
