import { realpathSync } from "node:fs";
import { relative } from "node:path";
import { WORKSPACE } from "../../kinds/workspace/spec.ts";
import { namesBelow } from "../../manifests/exclusions.ts";
import type { Loaded } from "../../manifests/load.ts";
import { shellQuoted } from "../../model/text.ts";
import { UserError } from "../../model/user-error.ts";
import { isProgram } from "../../program/run.ts";
import { givenFlagsOf, type Settings } from "../settings.ts";
import type { PlanInputs, SavedPlan } from "./format.ts";

// An apply that is given no manifests takes the plan's. A pull request may have made that plan, so it can only name
// plain manifests in the working folder.

export function inputsOf(options: Settings): PlanInputs {
  const { file = [], plugin, described, kinds, compose, prune, adopt } = options;
  const portable = (path: string): string => relative(".", path).replaceAll("\\", "/") || ".";
  return {
    files: described || kinds ? [] : file.map(portable),
    plugins: plugin?.map(portable),
    // The apply reads the project file for itself.
    exclude: givenFlagsOf(options).exclude,
    serve: givenFlagsOf(options).serve,
    compose,
    prune,
    adopt,
  };
}

/** As a person would type them. */
export function flagsOf({
  files,
  plugins = [],
  exclude = [],
  serve = [],
  compose,
  prune,
  adopt = [],
}: PlanInputs): string {
  const each = (flag: string, values: readonly string[]): string[] =>
    values.map((value) => `${flag} ${shellQuoted(value)}`);
  return [
    ...each("-f", files),
    ...each("--plugin", plugins),
    ...each("--exclude", exclude),
    ...each("--serve", serve),
    ...(compose ? ["--compose"] : []),
    ...(prune ? ["--prune"] : []),
    ...each("--adopt", adopt),
  ].join(" ");
}

function obstacleIn(path: string): string | undefined {
  if (path === "-") return "standard input";
  if (isProgram(path)) return `the program ${path}`;
  try {
    const isInside = namesBelow(realpathSync.native("."), realpathSync.native(path)) !== undefined;
    return isInside ? undefined : `${path}, which is outside the working folder`;
  } catch {
    return `${path}, which is not here`;
  }
}

function refusal({ plan }: Settings, { inputs }: SavedPlan, source: string): UserError {
  const remedy = inputs.files.length > 0 ? `pass ${flagsOf(inputs)}` : "give apply the same input";
  return new UserError(`Nothing was changed: the plan ${plan} was made from ${source}. To apply it, ${remedy}.`);
}

/** The settings, with the plan's manifests and the flags that chose among them. */
export function withInputsOf<Given extends Settings>(saved: SavedPlan, options: Given): Given {
  const { files, plugins = [], exclude = [], serve = [], compose, prune, adopt = [] } = saved.inputs;
  const obstacle =
    files.length === 0
      ? "input that is in no file"
      : plugins.length > 0 && !options.plugin
        ? "the kinds of a plugin"
        : files.map(obstacleIn).find(Boolean);
  if (obstacle) throw refusal(options, saved, obstacle);
  return {
    ...options,
    file: files,
    exclude: [...(options.exclude ?? []), ...exclude],
    serve: [...(options.serve ?? []), ...serve],
    compose: options.compose ?? compose,
    prune: options.prune ?? prune,
    adopt: options.adopt ?? adopt,
  };
}

/** Planning a Workspace runs its code, so only the user can name its file. */
export function refuseWorkspaces(saved: SavedPlan, options: Settings, { resources }: Loaded): void {
  const workspace = resources.find(({ kind }) => kind === WORKSPACE);
  if (workspace) throw refusal(options, saved, `${workspace.address}, which runs code`);
}
