import { readdirSync, readFileSync, statSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import type { Diagnostic } from "../manifests/diagnostic.ts";
import { readSources, type Source } from "../manifests/sources.ts";
import { digestOf } from "../model/json.ts";
import { isProgram, runProgram } from "../program/run.ts";
import type { Settings } from "./settings.ts";

/** What a program might import or read. */
const PROGRAM_INPUT = /\.([cm]?[jt]s|json|ya?ml)$/;

function inputsIn(folder: string): string[] {
  try {
    return readdirSync(folder, { withFileTypes: true })
      .filter(({ name }) => !name.startsWith(".") && name !== "node_modules")
      .flatMap((entry) => {
        const path = join(folder, entry.name);
        if (entry.isDirectory()) return inputsIn(path);
        return PROGRAM_INPUT.test(path) ? [path] : [];
      });
  } catch {
    return [];
  }
}

function seemsToDeclare(path: string): boolean {
  try {
    const text = statSync(path).isFile() ? readFileSync(path, "utf8") : "";
    return (
      /(from |require\()["']evenkeel["'/]/.test(text) && /\bnew [A-Za-z]/.test(text) && !text.includes("defineKind")
    );
  } catch {
    return false;
  }
}

/** Someone who expects `-f .` to run the folder's program must not have all its resources pruned. */
function passedOver({ file = [], described, prune }: Settings, sources: readonly Source[]): Diagnostic[] {
  if (described || file.some(isProgram) || sources.some(({ text }) => text.includes("forProvider"))) return [];
  const program = file.flatMap(inputsIn).filter(isProgram).find(seemsToDeclare);
  const message = "was not run, since a program must be named itself with -f.";
  return program === undefined ? [] : [{ severity: prune ? "error" : "warning", file: program, message }];
}

/** A program is run only when it is named itself, never because it lies in a folder. */
export async function gatherSources(
  settings: Settings,
  signal?: AbortSignal,
): Promise<{ sources: Source[]; diagnostics: Diagnostic[] }> {
  const { file = [], described } = settings;
  const { sources, diagnostics } = readSources(file.filter((path) => !isProgram(path)));
  diagnostics.push(...passedOver(settings, sources));
  for (const path of new Map(file.filter(isProgram).map((program) => [resolve(program), program])).values()) {
    const result = await runProgram(path, signal);
    if ("failure" in result) diagnostics.push(result.failure);
    else sources.push({ file: path, text: "", described: result.described });
  }
  return { sources: described ? [...sources, { file: "", text: "", described }] : sources, diagnostics };
}

function stampOf(path: string): unknown {
  try {
    const { size, mtimeMs } = statSync(path);
    return [path, size, mtimeMs];
  } catch {
    return path;
  }
}

/**
 * Changes when the input may have. Manifests are compared by content, so that editors, Git and mounted volumes all work
 * alike. What a program reads is not known, so its whole folder counts.
 */
export function stampOfSources({ file = [] }: Settings): string {
  return digestOf([
    readSources(file.filter((path) => !isProgram(path))),
    file.filter(isProgram).map((path) => inputsIn(dirname(path)).map(stampOf)),
  ]);
}
