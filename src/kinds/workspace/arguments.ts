import type { Report } from "../../manifests/dialect.ts";
import type { WorkspaceParameters } from "./parameters.ts";

export type Arguments = Readonly<Record<"init" | "plan" | "apply" | "destroy", readonly string[]>>;

/** These would move the state or the module where evenkeel cannot track it, or destroy without consent. */
const REFUSED = [
  "chdir",
  "state",
  "state-out",
  "backup",
  "from-module",
  "destroy",
  "migrate-state",
  "force-copy",
  "backend",
];
/** evenkeel sets these itself. */
const OURS = ["out", "json", "input", "auto-approve", "detailed-exitcode", "no-color"];
/** A saved plan takes none of these, so they go to the plan that is saved. */
const PLANNING = ["var", "var-file", "target", "exclude", "replace", "refresh", "refresh-only"];

/** Each option with the value that may follow it as an entry of its own. */
function optionsIn(list: readonly string[]): { name: string; words: string[]; at: number }[] {
  const options: ReturnType<typeof optionsIn> = [];
  for (const [at, word] of list.entries()) {
    const last = options.at(-1);
    const isValue = !word.startsWith("-") && last?.words.length === 1 && !last.words[0]?.includes("=");
    if (isValue) last.words.push(word);
    else options.push({ name: /^--?([^=]+)/.exec(word)?.[1] ?? "", words: [word], at });
  }
  return options;
}

/** The words of the options that have one of these names, and those of the rest. */
export function partitionOptions(list: readonly string[], names: readonly string[]): [string[], string[]] {
  const [named, rest]: [string[], string[]] = [[], []];
  for (const { name, words } of optionsIn(list)) (names.includes(name) ? named : rest).push(...words);
  return [named, rest];
}

export function readArguments(parameters: WorkspaceParameters, report: Report): Arguments {
  const read = (field: `${keyof Arguments}Args`): ReturnType<typeof optionsIn> =>
    optionsIn(parameters[field] ?? []).filter(({ name, at }) => {
      if (name === "") report.error([field, at], "is not an option. Start it with a hyphen.");
      if (REFUSED.includes(name))
        report.error([field, at], `-${name} is not supported, since evenkeel must keep track of the state. Remove it.`);
      if (OURS.includes(name)) report.warn([field, at], `is left out: evenkeel sets -${name} itself`);
      return !OURS.includes(name);
    });
  const wordsOf = (options: ReturnType<typeof optionsIn>): string[] => options.flatMap(({ words }) => words);
  const applying = read("applyArgs");
  return {
    init: wordsOf(read("initArgs")),
    plan: wordsOf([...read("planArgs"), ...applying.filter(({ name }) => PLANNING.includes(name))]),
    apply: wordsOf(applying.filter(({ name }) => !PLANNING.includes(name))),
    destroy: wordsOf(read("destroyArgs")),
  };
}
