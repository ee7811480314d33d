import { readdirSync, readFileSync, statSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import type { Diagnostic } from "../../manifests/diagnostic.ts";
import { Exclusions } from "../../manifests/exclusions.ts";
import { describeFile, describeProgram, PROJECT_FILE } from "../../manifests/other-tools.ts";
import { readSources, type Source } from "../../manifests/sources.ts";
import { digestOf } from "../../model/json.ts";
import { isProgram, type ProgramResult, runProgram } from "../../program/run.ts";
import { PROJECT_FILE_NAME } from "../project/schema.ts";
import { isSavedPlan } from "../saved-plan/format.ts";
import type { Settings } from "../settings.ts";

/** What a program might import or read. */
const PROGRAM_INPUT = /\.([cm]?[jt]s|json|ya?ml)$/;

function inputsIn(root: string, exclusions: Exclusions, folder = root): string[] {
  try {
    return readdirSync(folder, { withFileTypes: true })
      .filter(({ name }) => !name.startsWith(".") && name !== "node_modules")
      .flatMap((entry) => {
        const path = join(folder, entry.name);
        if (exclusions.excludes(root, path)) return [];
        if (entry.isDirectory()) return inputsIn(root, exclusions, path);
        return PROGRAM_INPUT.test(path) ? [path] : [];
      });
  } catch {
    return [];
  }
}

/** Empty if it cannot be read. */
function textOf(path: string): string {
  try {
    return statSync(path).isFile() ? readFileSync(path, "utf8") : "";
  } catch {
    return "";
  }
}

const IMPORTS_EVENKEEL = /(from |require\(|import\()["']evenkeel["'/]/;

function seemsToDeclare(path: string): boolean {
  const text = textOf(path);
  return IMPORTS_EVENKEEL.test(text) && /\bnew [A-Za-z]/.test(text) && !text.includes("defineKind");
}

/** Says what a folder is, if it is another tool's project. */
function describeFolder(folder: string): Pick<Diagnostic, "file" | "message">[] {
  try {
    const name = readdirSync(folder)
      .sort()
      .find((entry) => PROJECT_FILE.test(entry));
    const message = name && describeFile(name);
    return message ? [{ file: join(folder, name), message }] : [];
  } catch {
    return [];
  }
}

/** Another tool's program is not run, unless it may reach evenkeel through a file of its own. */
async function resultOf(file: string, signal?: AbortSignal): Promise<ProgramResult> {
  const text = textOf(file);
  const message = IMPORTS_EVENKEEL.test(text) ? undefined : describeProgram(text);
  if (message === undefined) return runProgram(file, signal);
  const result = /["']\.\.?\//.test(text) ? await runProgram(file, signal) : undefined;
  return result && "described" in result && result.described.length > 0
    ? result
    : { failure: { severity: "error", file, message } };
}

/** Someone who expects `-f .` to run the folder's program must not have all its resources pruned. */
function passedOver({ file = [], described, prune, exclude }: Settings, sources: readonly Source[]): Diagnostic[] {
  if (described || file.some(isProgram) || sources.some(({ text }) => text.includes("forProvider"))) return [];
  const exclusions = new Exclusions(prune ? [] : exclude);
  const program = file
    .flatMap((path) => inputsIn(path, exclusions))
    .filter(isProgram)
    .find(seemsToDeclare);
  const message = "was not run, since a program must be named itself with -f.";
  if (program !== undefined) return [{ severity: prune ? "error" : "warning", file: program, message }];
  return file.flatMap(describeFolder).map((found) => ({ severity: "warning", ...found }));
}

/** A program is run only when it is named itself, never because it lies in a folder. */
export async function gatherSources(
  settings: Settings,
  exclusions: Exclusions,
  signal?: AbortSignal,
): Promise<{ sources: Source[]; diagnostics: Diagnostic[] }> {
  const { file = [], described, exported } = settings;
  const { sources: all, diagnostics } = readSources(
    file.filter((path) => !isProgram(path)),
    exclusions,
  );
  // With `-f .`, a plan is saved beside the manifests.
  const sources = all.filter(({ inFolder, text }) => !(inFolder && isSavedPlan(text)));
  diagnostics.push(...passedOver(settings, sources));
  for (const path of new Map(file.filter(isProgram).map((program) => [resolve(program), program])).values()) {
    const result = await resultOf(path, signal);
    if ("failure" in result) diagnostics.push(result.failure);
    else if (result.described.length === 0 && textOf(path).includes("defineKind"))
      diagnostics.push({
        severity: "warning",
        file: path,
        message: "defines a kind, and declares no resource. Give it to --plugin.",
      });
    else sources.push({ file: path, text: "", ...result });
  }
  return { sources: described ? [...sources, { file: "", text: "", described, exported }] : sources, diagnostics };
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
export function stampOfSources({ file = [], exclude, project }: Settings): string {
  const exclusions = new Exclusions(exclude);
  return digestOf([
    project && textOf(PROJECT_FILE_NAME),
    readSources(
      file.filter((path) => !isProgram(path)),
      exclusions,
    ),
    file.filter(isProgram).map((path) => inputsIn(dirname(path), exclusions).map(stampOf)),
  ]);
}
