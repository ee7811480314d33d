// Asking the provider for its schema takes seconds and 200 MB, so each build is asked once. Each type has a file of its
// own, since a run needs few of them.

import { existsSync, mkdirSync, mkdtempSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { cached } from "../../../model/collections.ts";
import type { ProviderSchemas, Schema } from "../../../tfplugin/schema.ts";

/** Takes a resource type, `provider` or `providerMeta`. */
export type SchemaLookup = (name: string) => Schema | undefined;

/** Part of the folder's name. It changes with the shape of `Schema`. */
const FORMAT = 1;

/** The folder appears whole or not at all. Another process may be first, and the cache may be read-only. */
function store(folder: string, schemas: ReadonlyMap<string, Schema>): void {
  let draft: string | undefined;
  try {
    mkdirSync(dirname(folder), { recursive: true });
    draft = mkdtempSync(`${folder}-`);
    for (const [name, schema] of schemas) writeFileSync(join(draft, `${name}.json`), JSON.stringify(schema));
    renameSync(draft, folder);
  } catch {
    if (draft) rmSync(draft, { recursive: true, force: true });
  }
}

function folderOf(cacheFolder: string, cacheKey: string): string {
  return join(cacheFolder, "provider-schemas", `${cacheKey}-${FORMAT}`);
}

/** Undefined if this build has not been asked yet. */
export function cachedSchemas(cacheFolder: string, cacheKey: string): SchemaLookup | undefined {
  const folder = folderOf(cacheFolder, cacheKey);
  if (!existsSync(folder)) return undefined;
  const read = new Map<string, Schema | undefined>();
  return (name) =>
    cached(read, name, () => {
      const file = join(folder, `${name}.json`);
      return existsSync(file) ? (JSON.parse(readFileSync(file, "utf8")) as Schema) : undefined;
    });
}

export async function loadSchemas(
  cacheFolder: string,
  cacheKey: string,
  ask: () => Promise<ProviderSchemas>,
): Promise<SchemaLookup> {
  const known = cachedSchemas(cacheFolder, cacheKey);
  if (known) return known;
  const { provider, providerMeta, resources } = await ask();
  const all = new Map([...resources, ["provider", provider], ["providerMeta", providerMeta]]);
  store(folderOf(cacheFolder, cacheKey), all);
  return cachedSchemas(cacheFolder, cacheKey) ?? ((name) => all.get(name));
}
