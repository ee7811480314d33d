import {
  CORE_SCHEMA,
  floatCoreTag,
  intCoreTag,
  loadAll,
  mergeTag,
  NOT_RESOLVED,
  type ScalarTagDefinition,
  YAMLException,
} from "js-yaml";
import { DEEPEST, isObject } from "../model/json.ts";
import { messageOf } from "../model/user-error.ts";
import { type Diagnostic, type FieldPath, formatPath } from "./diagnostic.ts";
import { LineFinder } from "./lines.ts";
import type { Described, Source } from "./sources.ts";

/** One Kubernetes object, or what should be one, and the way back to its text. */
export interface Document {
  readonly value: unknown;
  /** `file:line`. */
  source(): string;
  diagnose(severity: Diagnostic["severity"], path: FieldPath, message: string): Diagnostic;
}

/** An unquoted account id would lose its leading zeros, and name another account. No number is written that way. */
function sparingAccountIds(tag: ScalarTagDefinition<number>): ScalarTagDefinition<number> {
  return {
    ...tag,
    resolve: (source, ...rest) => (/^0\d{11}$/.test(source) ? NOT_RESOLVED : tag.resolve(source, ...rest)),
  };
}

// YAML 1.2, since 1.1 reads the attribute type N as false.
const SCHEMA = CORE_SCHEMA.withTags(mergeTag, sparingAccountIds(intCoreTag), sparingAccountIds(floatCoreTag));
/** Far above real use, and low enough that a file of nested aliases is refused at once. */
const MOST_VALUES = 20_000_000;
/** In these, a key with no value is a slip, such as an empty template variable, and is kept so as to be reported. */
const TEXT_MAPS = new Set(["annotations", "labels", "matchLabels", "tags"]);

/** Copies a value without its nulls: to Kubernetes, `tags:` with nothing after it is no `tags` at all. */
function pruned(value: unknown, budget: { left: number }, depth = 0, keepNulls = false): unknown {
  if (--budget.left < 0 || depth > DEEPEST) throw new Error("its aliases expand too far, or refer to themselves");
  if (Array.isArray(value)) return value.map((item) => pruned(item, budget, depth + 1));
  if (!isObject(value)) return value;
  const members = Object.entries(value).filter(([, member]) => keepNulls || member !== null);
  return Object.fromEntries(
    members.map(([key, member]) => [key, pruned(member, budget, depth + 1, TEXT_MAPS.has(key))]),
  );
}

export function withoutNulls(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(withoutNulls);
  if (!isObject(value)) return value;
  return Object.fromEntries(
    Object.entries(value).flatMap(([key, member]) => (member === null ? [] : [[key, withoutNulls(member)]])),
  );
}

const SYNTAX_HINTS: readonly (readonly [RegExp, string])[] = [
  [/^\s*```/m, ". Remove the Markdown fence around it"],
  [/\u00a0/, ". The file has no-break spaces: replace them with ordinary ones"],
  [/\{\{/, ". If it is a template, render it first"],
];

function syntaxError({ file, text }: Source, error: unknown): Diagnostic {
  if (!(error instanceof YAMLException)) return { severity: "error", file, message: messageOf(error) };
  const line = error.mark && error.mark.line + 1;
  const hint = SYNTAX_HINTS.find(([sign]) => sign.test(text))?.[1] ?? "";
  return {
    severity: "error",
    file,
    line,
    message: `not valid YAML: ${error.reason.replace(/(alias|tag) ["!].*/, "$1. Quote a value that begins with * or !")}${hint}`,
  };
}

/** Fields are named as the program has them. */
function describedDocument({ value, file, line, fieldsAt = [] }: Described): Document {
  const own = (path: FieldPath): FieldPath =>
    fieldsAt.every((key, depth) => path[depth] === key) ? path.slice(fieldsAt.length) : path;
  return {
    value: pruned(JSON.parse(JSON.stringify(value ?? null)), { left: MOST_VALUES }),
    source: () => (line === undefined ? file : `${file}:${line}`),
    diagnose: (severity, path, message) => ({
      severity,
      file,
      line,
      field: formatPath(own(path)) || undefined,
      message,
    }),
  };
}

/** The objects in a YAML or JSON file. Lists are opened, and empty documents left out. */
export function parseDocuments(source: Source): { documents: Document[]; diagnostics: Diagnostic[] } {
  if (source.described) return { documents: source.described.map(describedDocument), diagnostics: [] };
  const { file, text } = source;
  const lines = new LineFinder(text);
  const documents: Document[] = [];

  const add = (value: unknown, index: number, base: FieldPath): void => {
    if (value === null || value === undefined) return;
    const list = isObject(value) && typeof value.kind === "string" && value.kind.endsWith("List") && value.items;
    const items = Array.isArray(value) ? value : Array.isArray(list) ? list : undefined;
    if (items) {
      for (const [at, item] of items.entries()) add(item, index, list ? [...base, "items", at] : [...base, at]);
      return;
    }
    documents.push({
      value,
      source: () => `${file}:${lines.lineOf(index, base)}`,
      diagnose: (severity, path, message) => {
        const line = lines.lineOf(index, [...base, ...path]);
        return { severity, file, line, field: formatPath(path) || undefined, message };
      },
    });
  };

  try {
    const budget = { left: Math.min(MOST_VALUES, 100_000 + 50 * text.length) };
    for (const [index, value] of loadAll(text, { schema: SCHEMA }).entries()) add(pruned(value, budget), index, []);
    return { documents, diagnostics: [] };
  } catch (error) {
    return { documents: [], diagnostics: [syntaxError(source, error)] };
  }
}
