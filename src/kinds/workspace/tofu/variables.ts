import { readdirSync } from "node:fs";
import { join } from "node:path";
import { Failure } from "../../../model/failure.ts";
import { partitionOptions } from "../arguments.ts";
import { variablesIn } from "../secrets/secret-values.ts";
import type { WorkspaceSpec } from "../spec.ts";
import { readIfThere } from "../state/state-file.ts";

const VARIABLE_OPTIONS = ["var", "var-file"];
const AUTOMATIC_FILE = /^(terraform|.*\.auto)\.tfvars(\.json)?$/;
/** Linux's limit on one environment variable, less room for its name. */
const LONGEST_VALUE = 128 * 1024 - 64;
/** Terraform, and OpenTofu before 1.9, take no variables in the commands where they have no use for them. */
const REFUSAL = /flag provided but not defined: -var|Can't set variables when applying a saved plan/;

export interface Variables {
  /** Each is `NAME=VALUE`. */
  readonly vars: readonly string[];
  /** `-var` and `-var-file`. Each outranks `vars`, and those before it. */
  readonly options: readonly string[];
}

export const NO_VARIABLES: Variables = { vars: [], options: [] };

export function variablesOf({ vars, varFiles, arguments: { plan } }: WorkspaceSpec, scratch: string): Variables {
  const files = varFiles.map(({ name }) => `-var-file=${join(scratch, name)}`);
  return { vars, options: [...files, ...partitionOptions(plan, VARIABLE_OPTIONS)[0]] };
}

/** Splits a user's arguments into those that may hold a secret, and those that may go on a command line. */
export function partitionValues(words: readonly string[]): [string[], string[]] {
  return partitionOptions(words, [...VARIABLE_OPTIONS, "backend-config"]);
}

export function refusesVariables(output: string): boolean {
  return REFUSAL.test(output);
}

/** OpenTofu splits `TF_CLI_ARGS` into words itself, with a shell's quoting. It expands nothing. */
function quoted(words: readonly string[]): string {
  return words.map((word) => `'${word.replaceAll("'", `'"'"'`)}'`).join(" ");
}

function fits(text: string): boolean {
  return Buffer.byteLength(text) <= LONGEST_VALUE;
}

/** `vars` as `TF_VAR_` variables. Undefined if a file that OpenTofu loads by itself would then outrank one. */
function asVariables(vars: readonly string[], entry: string): NodeJS.ProcessEnv | undefined {
  const files = readdirSync(entry).filter((name) => AUTOMATIC_FILE.test(name));
  const inFiles = files.flatMap((name) => variablesIn(readIfThere(join(entry, name)) ?? ""));
  const pairs = vars.map((pair) => pair.split(/=(.*)/s, 2));
  if (pairs.some(([name = "", value = ""]) => inFiles.includes(name) || !fits(name + value))) return undefined;
  return Object.fromEntries(pairs.map(([name, value]) => [`TF_VAR_${name}`, value]));
}

/**
 * Gives variables and then `values` to a command, such as `state pull`, through `TF_CLI_ARGS_state_pull`, since every user
 * of the machine can read a command line. `TF_VAR_` is only for `vars` that do not fit there, as it hides a misspelt name.
 */
export function asEnvironment(
  command: string,
  { vars, options }: Variables,
  values: readonly string[],
  entry: string,
): NodeJS.ProcessEnv {
  const name = `TF_CLI_ARGS_${command.replace(/[ -]/g, "_")}`;
  const all = quoted([...vars.map((pair) => `-var=${pair}`), ...options, ...values]);
  if (fits(all)) return all ? { [name]: all } : {};
  const rest = quoted([...options, ...values]);
  const variables = fits(rest) && asVariables(vars, entry);
  if (variables) return { ...variables, [name]: rest };
  throw new Failure({
    class: "permanent",
    message: "Its vars and -var arguments come to more than 128 KiB",
    remedy: "Move the large values to varmap or varFiles.",
  });
}
