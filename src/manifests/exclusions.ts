import { existsSync, statSync } from "node:fs";
import { isAbsolute, join, relative, sep } from "node:path";
import ignore, { type Ignore } from "ignore";
import { UserError } from "../model/user-error.ts";

/** A pattern becomes a regular expression, whose cost grows steeply with its stars. */
const MOST_STARS = 8;
const LONGEST_PATTERN = 1024;

/** Git matches case, and a path may be made of dots alone. */
const matcherOf = (patterns: readonly string[]): Ignore =>
  ignore({ ignoreCase: false, allowRelativePaths: true }).add(patterns);

/** What is wrong with a pattern. Git would ignore most of these in silence. */
export function checkPattern(pattern: string): string | undefined {
  if (pattern.length > LONGEST_PATTERN) return `may have at most ${LONGEST_PATTERN} characters`;
  if (/^!?\/?\s*$/.test(pattern)) return "is empty. Give a pattern, such as charts/";
  if (/[\r\n]/.test(pattern)) return "has a line break. Give each pattern by itself";
  if (pattern.startsWith("#")) return "would be a comment. Write \\# for a name that begins with #";
  if (/^!?\.\//.test(pattern)) return "begins with ./, which matches nothing. Begin it with / instead";
  if (/(^!?|\/)\.\.?(\/|$)/.test(pattern)) return "has . or .. for a folder, which matches nothing. Name the folder";
  if (pattern.split("*").length - 1 > MOST_STARS) return `may have at most ${MOST_STARS} stars`;
  const invalid = "is not a gitignore pattern. Use / between folders, and \\ only to escape a character";
  if (/(^|[^\\])\\$/.test(pattern)) return invalid;
  try {
    matcherOf([pattern.replace(/^!/, "")]).ignores("a");
    return undefined;
  } catch {
    return invalid;
  }
}

/** The names that lead from a folder to a path. Undefined if the path is outside it. */
export function namesBelow(folder: string, path: string): string[] | undefined {
  const route = relative(folder, path);
  const names = route.split(sep).filter(Boolean);
  return names[0] === ".." || isAbsolute(route) ? undefined : names;
}

export function isFolder(path: string): boolean {
  try {
    return statSync(path).isDirectory();
  } catch {
    return false;
  }
}

/** Patterns in gitignore syntax, for what is found in the folders that `-f` names. */
export class Exclusions {
  readonly #matcher: Ignore | undefined;
  /** What has been excluded so far, each with the text that the patterns saw. */
  readonly #excluded = new Map<string, string>();

  constructor(patterns: readonly string[] = []) {
    for (const pattern of patterns) {
      const problem = checkPattern(pattern);
      if (problem) throw new UserError(`--exclude ${JSON.stringify(pattern.slice(0, 80))} ${problem}.`);
    }
    this.#matcher = patterns.length > 0 ? matcherOf(patterns) : undefined;
  }

  /** The files and folders that have been excluded so far. */
  get paths(): string[] {
    return [...this.#excluded.keys()];
  }

  /** Whether to leave out a path that was found in the named `folder`. */
  excludes(folder: string, path: string): boolean {
    if (!this.#matcher) return false;
    const text =
      [...this.#prefixOf(folder), ...(namesBelow(folder, path) ?? [])].join("/") + (isFolder(path) ? "/" : "");
    if (!this.#matcher.ignores(text)) return false;
    this.#excluded.set(path, text);
    return true;
  }

  hasExcludedAny(pattern: string): boolean {
    const matcher = matcherOf([pattern]);
    return [...this.#excluded.values()].some((text) => matcher.ignores(text));
  }

  /** A pattern that leaves out a template of the named `folder`: its whole chart, if it is in one. It is safe in quotes. */
  patternForTemplate(folder: string, file: string): string {
    const names = namesBelow(folder, file) ?? [];
    const at = names.findIndex(
      (name, depth) => name === "templates" && existsSync(join(folder, ...names.slice(0, depth), "Chart.yaml")),
    );
    // The named folder itself cannot be excluded.
    const route = [...this.#prefixOf(folder), ...(at < 0 ? names : names.slice(0, Math.max(1, at)))].join("/");
    const anchor = /^[^!#].*\//.test(route) ? "" : "/";
    return `${anchor}${route.replace(/[*[\]\\'\r\n]| $/g, "?")}${at < 0 ? "" : "/"}`;
  }

  /** Paths are matched from the working folder, or from the named folder if that is outside it or is excluded itself. */
  #prefixOf(folder: string): string[] {
    const names = namesBelow(".", folder) ?? [];
    return names.length > 0 && this.#matcher?.ignores(`${names.join("/")}/`) ? [] : names;
  }
}
