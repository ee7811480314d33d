import { readFileSync } from "node:fs";
import { isObject, type Json } from "../../model/json.ts";

export interface State {
  readonly lineage?: string;
  readonly serial: number;
  /** The addresses of its managed resources. An encrypted file shows none, and is taken to have some. */
  readonly resources: readonly string[];
  readonly outputs: Readonly<Record<string, { readonly value: Json; readonly sensitive?: boolean }>>;
}

export const NO_STATE: State = { serial: 0, resources: [], outputs: {} };

/** Undefined for anything but a whole state, such as a file that is being written. */
export function parseState(text: string | undefined): State | undefined {
  try {
    const parsed = JSON.parse(text ?? "");
    if (!isObject(parsed) || typeof parsed.serial !== "number") return undefined;
    const listed = (Array.isArray(parsed.resources) ? parsed.resources : [])
      .filter(({ mode, instances }) => mode === "managed" && instances?.length > 0)
      .map(({ module, type, name }) => [module, type, name].filter(Boolean).join("."));
    const resources = "encrypted_data" in parsed ? ["(encrypted)"] : listed;
    return {
      lineage: String(parsed.lineage),
      serial: parsed.serial,
      resources,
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

/** What the tool has written, unless that is torn or older than what is stored. */
export function newerState(file: string, stored: string | undefined): string | undefined {
  const written = readIfThere(file);
  const [found, known] = [parseState(written), parseState(stored)];
  return found && (found.lineage !== known?.lineage || found.serial >= (known?.serial ?? 0)) ? written : stored;
}
