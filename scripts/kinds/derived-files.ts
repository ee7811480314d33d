import type { Files } from "../typings/files.ts";
import { allChartKinds, chartKinds } from "./chart.ts";
import { loadKindModules } from "./modules.ts";
import { referencePages } from "./reference.ts";
import { sourceFiles } from "./sources.ts";

/** Every committed file that is made from the kinds' definitions, by its path from the root. */
export async function derivedFiles(): Promise<Files> {
  const modules = await loadKindModules();
  const definitions = modules.flatMap((module) => module.definitions);
  return {
    ...sourceFiles(modules),
    "charts/evenkeel/kinds.yaml": chartKinds(definitions),
    "charts/evenkeel/all-kinds.yaml": await allChartKinds(definitions),
    ...referencePages(definitions),
  };
}
