import { resolve } from "node:path";
import { formatDiagnostic } from "../../manifests/diagnostic.ts";
import { UserError } from "../../model/user-error.ts";
import type { CustomKind } from "../../program/custom-kind.ts";
import { pluginKindOf } from "../../program/symbols.ts";
import type { Settings } from "../settings.ts";

async function kindsIn(path: string): Promise<CustomKind[]> {
  const { diagnosticOf, importModule } = await import("../../program/modules.ts");
  const exported = await importModule(resolve(path)).catch((error: unknown) => {
    throw new UserError(`Cannot load the plugin ${path}.\n${formatDiagnostic(diagnosticOf(error, path))}`);
  });
  const kinds = [exported.default, ...Object.values(exported)]
    .flat()
    .filter((value): value is CustomKind => pluginKindOf(value) !== undefined);
  if (kinds.length === 0) throw new UserError(`The plugin ${path} exports no kind. Export what defineKind returns.`);
  return kinds;
}

export async function customKindsOf({
  plugin = [],
  kinds = [],
}: Pick<Settings, "plugin" | "kinds">): Promise<CustomKind[]> {
  if (!kinds.every(pluginKindOf)) throw new UserError("kinds takes only what defineKind returns.");
  return [...new Set([...kinds, ...(await Promise.all(plugin.map(kindsIn))).flat()])];
}
