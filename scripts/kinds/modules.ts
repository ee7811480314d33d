import { existsSync } from "node:fs";
import { fileURLToPath } from "node:url";
import type { Definition } from "../../src/kinds/definition.ts";
import { KIND_FOLDERS } from "../../src/kinds/index.ts";

/** One folder's `definition.ts`. */
export interface KindModule {
  /** Within `src/kinds`. */
  readonly folder: string;
  readonly definitions: readonly Definition[];
}

async function importFolder(folder: string): Promise<KindModule> {
  const path = fileURLToPath(new URL(`../../src/kinds/${folder}/definition.ts`, import.meta.url));
  if (!existsSync(path)) throw new Error(`src/kinds/index.ts lists ${folder}, which has no definition.ts`);
  const { default: exported } = (await import(/* @vite-ignore */ path)) as { default?: Definition | Definition[] };
  const definitions = [exported ?? []].flat();
  if (!definitions[0]?.dialects)
    throw new Error(`src/kinds/${folder}/definition.ts must export its definition as the default`);
  return { folder, definitions };
}

/** Refuses what a copied folder is likely to have left wrong. */
export function checkModules(modules: readonly KindModule[]): void {
  const folders = new Map<string, string>();
  for (const { folder, definitions } of modules) {
    for (const { name, dialects } of definitions) {
      const [own] = dialects;
      if (own?.family !== "evenkeel") throw new Error(`The first dialect of ${name} must be in evenkeel's own group`);
      const stray = dialects.find(({ target }) => target !== name);
      if (stray) throw new Error(`${name}, in ${folder}, has a dialect whose target is ${stray.target}`);
      for (const key of [name, ...dialects.map(({ apiVersion, kind }) => `${kind} in ${apiVersion}`)]) {
        if (folders.has(key)) throw new Error(`${key} is defined in both ${folders.get(key)} and ${folder}`);
        folders.set(key, folder);
      }
    }
  }
}

/** It does not go through the generated index, which may be out of date. */
export async function loadKindModules(): Promise<KindModule[]> {
  const modules: KindModule[] = [];
  for (const folder of KIND_FOLDERS) modules.push(await importFolder(folder));
  checkModules(modules);
  return modules;
}
