import { readdirSync, statSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import type { Diagnostic } from "../manifests/diagnostic.ts";
import { readSources, type Source } from "../manifests/sources.ts";
import { digestOf } from "../model/json.ts";
import { isProgram, runProgram } from "../program/run.ts";
import type { Settings } from "./settings.ts";

/** What a program might import or read. */
const PROGRAM_INPUT = /\.([cm]?[jt]s|json|ya?ml)$/;

/** A program is run only when it is named itself, never because it lies in a folder. */
export async function gatherSources(
  { file = [], described }: Settings,
  signal?: AbortSignal,
): Promise<{ sources: Source[]; diagnostics: Diagnostic[] }> {
  const { sources, diagnostics } = readSources(file.filter((path) => !isProgram(path)));
  for (const path of new Map(file.filter(isProgram).map((program) => [resolve(program), program])).values()) {
    const result = await runProgram(path, signal);
    if ("failure" in result) diagnostics.push(result.failure);
    else sources.push({ file: path, text: "", described: result.described });
  }
  return { sources: described ? [...sources, { file: "", text: "", described }] : sources, diagnostics };
}

function stampsIn(folder: string): unknown[] {
  try {
    return readdirSync(folder, { withFileTypes: true })
      .filter(({ name }) => !name.startsWith(".") && name !== "node_modules")
      .flatMap((entry) => {
        const path = join(folder, entry.name);
        if (entry.isDirectory()) return stampsIn(path);
        const stats = PROGRAM_INPUT.test(path) ? statSync(path, { throwIfNoEntry: false }) : undefined;
        return stats ? [path, stats.size, stats.mtimeMs] : [];
      });
  } catch {
    return [];
  }
}

/**
 * Changes when the input may have. Manifests are compared by content, so that editors, Git and mounted volumes all work
 * alike. What a program reads is not known, so its whole folder counts.
 */
export function stampOfSources({ file = [] }: Settings): string {
  return digestOf([
    readSources(file.filter((path) => !isProgram(path))),
    file.filter(isProgram).map((path) => stampsIn(dirname(path))),
  ]);
}
