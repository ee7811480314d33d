import type { ApplyResult } from "../engine/apply.ts";
import { Values } from "../engine/graph/values.ts";
import type { StackPlan } from "../engine/plan.ts";
import type { Runtime } from "../engine/runtime.ts";
import { type Diagnostic, SILENT } from "../manifests/diagnostic.ts";
import type { Loaded } from "../manifests/load.ts";
import type { Source } from "../manifests/sources.ts";
import { fill, isSecretSlot, partsOf } from "../manifests/templates.ts";
import { isObject, type Json, leavesOf } from "../model/json.ts";
import { checkOutput } from "../model/outputs.ts";
import type { Resource } from "../model/resource.ts";
import type { Store } from "../model/store.ts";
import { parseValuePath, valueAt } from "../model/values.ts";

/** What the programs export, by name, in a manifest's notation. */
export type Exports = ReadonlyMap<string, Json>;

type OutputCheck = Loaded["checkOutput"];

/** What is wrong with the first output in a value that its resource cannot have. */
function misspellingIn(value: Json, check: OutputCheck): string | undefined {
  return leavesOf(value)
    .flatMap((text) => partsOf(text, [], SILENT))
    .flatMap((part) => (typeof part === "string" || isSecretSlot(part) ? [] : (check(part.target, part.path) ?? [])))
    .at(0);
}

export function exportsIn(
  sources: readonly Source[],
  check: OutputCheck,
): { exports: Exports; diagnostics: Diagnostic[] } {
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
      const misspelling = "value" in one ? misspellingIn(one.value, check) : undefined;
      if ("problem" in one) warn(one.problem);
      else if (misspelling !== undefined) warn(misspelling);
      else if (exports.has(one.name)) warn("another program exports the same name. Rename one of them.");
      else exports.set(one.name, one.value);
    }
  return { exports, diagnostics };
}

/** The misspellings that only AWS's schemas show. The plan has loaded those. */
export function exportWarnings(
  { kinds }: Runtime,
  { resources, exports }: { readonly resources: readonly Resource[]; readonly exports?: Exports },
  { observed }: StackPlan,
): string[] {
  const byAddress = new Map(resources.map((resource) => [resource.address, resource]));
  const check: OutputCheck = (from, path) => {
    const source = byAddress.get(from);
    const live = observed.get(from);
    // AWS returns some properties that their schemas leave out.
    const isReturned =
      live && "atProvider" in live && valueAt(live.atProvider, parseValuePath(path) ?? []) !== undefined;
    if (!source || isReturned) return undefined;
    const shape = kinds.require(source.kind).outputsOf?.(source.spec);
    return shape && checkOutput(shape, from, path);
  };
  return [...(exports ?? [])].flatMap(([name, value]) => {
    const misspelling = misspellingIn(value, check);
    return misspelling === undefined ? [] : `the export ${name} will be null: ${misspelling}`;
  });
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
