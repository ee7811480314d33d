import type { ApplyResult } from "../engine/apply.ts";
import { Values } from "../engine/graph/values.ts";
import { type Diagnostic, SILENT } from "../manifests/diagnostic.ts";
import type { Source } from "../manifests/sources.ts";
import { fill, partsOf } from "../manifests/templates.ts";
import { isObject, type Json } from "../model/json.ts";
import type { Store } from "../model/store.ts";

/** What the programs export, by name, in a manifest's notation. */
export type Exports = ReadonlyMap<string, Json>;

export function exportsIn(sources: readonly Source[]): { exports: Exports; diagnostics: Diagnostic[] } {
  const exports = new Map<string, Json>();
  const diagnostics: Diagnostic[] = [];
  for (const { file, exported = [] } of sources)
    for (const one of exported) {
      const warn = (problem: string): void =>
        void diagnostics.push({
          severity: "warning",
          file: file || "(program)",
          message: `the export ${one.name} is not shown: ${problem}`,
        });
      if ("problem" in one) warn(one.problem);
      else if (exports.has(one.name)) warn("another program exports the same name. Rename one of them.");
      else exports.set(one.name, one.value);
    }
  return { exports, diagnostics };
}

export interface Outputs {
  /** Null stands for a value that there is not. */
  readonly values: Readonly<Record<string, Json>>;
  /** One for each value that a settled resource does not have, which is likely to be a misspelling. */
  readonly warnings: readonly string[];
}

/** The values come from the stored records, in which whatever is sensitive has been concealed. */
export async function outputsOf(exports: Exports, store: Store, { outcomes }: ApplyResult): Promise<Outputs> {
  const stored = exports.size === 0 || store.lost?.aborted ? [] : await store.list();
  const values = new Values(new Map(stored.map(({ record }) => [record.address, record])));
  const warnings: string[] = [];
  const resolved = (value: Json | undefined, name: string): Json => {
    if (Array.isArray(value)) return value.map((item) => resolved(item, name));
    if (isObject(value))
      return Object.fromEntries(Object.entries(value).map(([key, member]) => [key, resolved(member as Json, name)]));
    if (typeof value !== "string") return value ?? null;
    let isWhole = true;
    const filled = fill({ at: [], parts: partsOf(value, [], SILENT) }, ({ target: from, path }) => {
      const found = values.shownAt(from, path);
      isWhole &&= found !== undefined;
      if (found === undefined && outcomes.get(from)?.type === "settled") {
        const { cause, remedy } = values.lackOf({ from, path, field: `The output ${name}`, formatError: String });
        warnings.push(`${cause}. ${remedy}`);
      }
      return found;
    });
    return isWhole ? filled : null;
  };
  return { values: Object.fromEntries([...exports].map(([name, value]) => [name, resolved(value, name)])), warnings };
}
