import { YAMLException } from "js-yaml";
import { isObject } from "../model/json.ts";
import {
  describeExcess,
  FILE_LIMIT,
  formatCount,
  MOST_OBJECTS,
  OBJECT_LIMIT,
  type Size,
  subtractSize,
  tooManyValues,
} from "../model/limits.ts";
import type { Problem } from "../model/step.ts";
import { messageOf } from "../model/user-error.ts";
import type { Input, ValueSource } from "../model/values.ts";
import { type Diagnostic, type ErrorReason, type FieldPath, formatPath } from "./diagnostic.ts";
import { LineFinder } from "./lines.ts";
import type { Described, Source } from "./sources.ts";
import { countMatches, DOCUMENT_MARKER, parseYaml, partStarts, seemsLargerThan } from "./yaml.ts";

/** One Kubernetes object, or what should be one, and the way back to its text. */
export interface Document {
  readonly value: unknown;
  /** True if a constructor made it. */
  readonly isFromProgram?: boolean;
  readonly composed?: Composed;
  /** `file:line`. */
  source(): string;
  diagnose(severity: Diagnostic["severity"], path: FieldPath, message: string, reason?: ErrorReason): Diagnostic;
}

/** What a document has beside its value, if a Composition rendered it. Its `metadata.name` is that of its address. */
export interface Composed {
  /** The name that Crossplane gives it. References use that, and so does AWS unless it has an external name. */
  readonly objectName: string;
  /** True if the API server would drop a field that the kind lacks, instead of refusing the object. */
  readonly dropsUnknownFields: boolean;
  readonly inputs: readonly (Omit<Input, "field" | "formatError"> & { readonly at: FieldPath })[];
  /** Why it must not be created or changed. */
  readonly problem?: Problem;
  /** Why its name may be that of another claim's resource. */
  readonly nameDoubt?: Problem;
  /** The same resource, rendered with other values for its inputs. */
  withValues(values: ValueSource): Document;
}

/** The parser needs far more memory than its result does, so a document has a limit below that of its file. */
const DOCUMENT_VALUES = 500_000;
const LIST_VALUES = 2_000_000;
const VALUES_PER_ITEM = 1000;
const VALUES_PER_CHARACTER = 10;

/** How many more values the files may come to. It is shared, so that many small files of aliases cannot add up. */
export interface AliasAllowance {
  values: number;
}

export const newAliasAllowance = (): AliasAllowance => ({ values: OBJECT_LIMIT.values });

/** In these, a key with no value is a mistake, such as an empty template variable, and is kept so as to be reported. */
const TEXT_MAPS = new Set(["annotations", "labels", "matchLabels", "tags"]);

/** Copies a value without its nulls: to Kubernetes, `tags:` with nothing after it is no `tags` at all. */
function pruned(value: unknown, keepNulls = false): unknown {
  if (Array.isArray(value)) return value.map((item) => pruned(item));
  if (!isObject(value)) return value;
  const members = Object.entries(value).filter(([, member]) => keepNulls || member !== null);
  return Object.fromEntries(members.map(([key, member]) => [key, pruned(member, TEXT_MAPS.has(key))]));
}

export const isSecret = ({ apiVersion, kind }: Readonly<Record<string, unknown>>): boolean =>
  apiVersion === "v1" && kind === "Secret";

export function withoutNulls(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(withoutNulls);
  if (!isObject(value)) return value;
  return Object.fromEntries(
    Object.entries(value).flatMap(([key, member]) => (member === null ? [] : [[key, withoutNulls(member)]])),
  );
}

const SYNTAX_HINTS: readonly (readonly [RegExp, string])[] = [
  [/^[ \t]*```/m, ". Remove the Markdown fence around it"],
  [/\u00a0/, ". The file has no-break spaces: replace them with ordinary ones"],
  [/\{\{/, ". If it is a template, render it first"],
];

/** The parser's reasons that quote the text, which may be a password without quotes. */
const QUOTING_REASON = /(alias|tag|handle|characters)(?: ["!]|: ).*/s;

/** `firstLine` is that of the part that was being read. */
function syntaxError({ file, text }: Source, error: unknown, firstLine: number): Diagnostic {
  if (!(error instanceof YAMLException)) return { severity: "error", file, message: messageOf(error) };
  const line = firstLine + (error.mark?.line ?? 0);
  const hint = SYNTAX_HINTS.find(([sign]) => sign.test(text))?.[1] ?? "";
  return {
    severity: "error",
    file,
    line,
    message: `not valid YAML: ${error.reason.replace(QUOTING_REASON, "$1. Quote a value that begins with * or !")}${hint}`,
  };
}

/** Fields are named as the program has them. */
function describedDocument({ value, file, line, fieldsAt = [] }: Described): Document {
  const own = (path: FieldPath): FieldPath =>
    fieldsAt.every((key, depth) => path[depth] === key) ? path.slice(fieldsAt.length) : path;
  return {
    value: pruned(JSON.parse(JSON.stringify(value ?? null))),
    isFromProgram: fieldsAt.length > 0,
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

interface Parsed {
  readonly documents: Document[];
  readonly diagnostics: Diagnostic[];
}

/** A program's values may share parts or contain themselves, so each is measured before it is copied. */
function parseDescribed(described: readonly Described[]): Parsed {
  const documents: Document[] = [];
  const left = { ...FILE_LIMIT };
  for (const one of described) {
    const excess = subtractSize(one.value, left);
    if (excess || documents.length === MOST_OBJECTS) {
      const problem = excess ? describeExcess(excess, FILE_LIMIT) : TOO_MANY_OBJECTS;
      const message = excess?.of === "levels" ? `${problem}.` : `with this, what is declared ${problem}. Split it.`;
      return { documents: [], diagnostics: [{ severity: "error", file: one.file, line: one.line, message }] };
    }
    documents.push(describedDocument(one));
  }
  return { documents, diagnostics: [] };
}

const TOO_MANY_OBJECTS = `has more than ${formatCount(MOST_OBJECTS)} objects`;
const SPLIT = "Split it into several files.";

/** How many values each document in a part of a file may have. */
function mostValuesIn(text: string): number {
  const objects = text.length > DOCUMENT_VALUES ? countMatches(text, /\bapiVersion["']?\s*:/g, MOST_OBJECTS) : 1;
  return Math.min(LIST_VALUES, Math.max(DOCUMENT_VALUES, objects * VALUES_PER_ITEM));
}

const tooLarge = (most: number): string =>
  `this document ${tooManyValues(most)}. Make it smaller, or split a List into documents with "---".`;

/** Subtracts a document's size from the allowances, or says which limit it is over. It must come before any copy is made. */
function checkExpansion(value: unknown, most: number, file: Size, aliases: AliasAllowance): string | undefined {
  const allowed = Math.min(most, file.values, aliases.values);
  const left = { values: allowed, characters: file.characters };
  const excess = subtractSize(value, left);
  if (excess?.of === "levels") return `with its aliases, this document ${describeExcess(excess, FILE_LIMIT)}.`;
  if (excess?.of === "characters" || (excess && allowed === file.values))
    return `with its aliases, the file ${describeExcess(excess, FILE_LIMIT)}. ${SPLIT}`;
  if (excess)
    return allowed === most ? `with its aliases, ${tooLarge(most)}` : "its aliases expand too far. Use fewer of them.";
  for (const limiter of [file, aliases]) limiter.values -= allowed - left.values;
  file.characters = left.characters;
  return undefined;
}

/** The objects in a YAML or JSON file. Lists are opened, and empty documents left out. */
export function parseDocuments(source: Source, aliases = newAliasAllowance()): Parsed {
  if (source.described) return parseDescribed(source.described);
  const { file, text } = source;
  const refuse = (message: string, line?: number): Parsed => ({
    documents: [],
    diagnostics: [{ severity: "error", file, line, message }],
  });
  if (countMatches(text, DOCUMENT_MARKER, MOST_OBJECTS) > MOST_OBJECTS) return refuse(`${TOO_MANY_OBJECTS}. ${SPLIT}`);
  const starts = partStarts(text);
  if (starts.length > 2 && seemsLargerThan(text, FILE_LIMIT.values))
    return refuse(`${tooManyValues(FILE_LIMIT.values)}. ${SPLIT}`);
  const lines = new LineFinder(text, starts);
  const documents: Document[] = [];

  const add = (value: unknown, lineOf: (path: FieldPath) => number, base: FieldPath): void => {
    if (value === null || value === undefined) return;
    const list = isObject(value) && typeof value.kind === "string" && value.kind.endsWith("List") && value.items;
    const items = Array.isArray(value) ? value : Array.isArray(list) ? list : undefined;
    if (documents.length + (items?.length ?? 1) > MOST_OBJECTS)
      throw new Error(`the file ${TOO_MANY_OBJECTS}. ${SPLIT}`);
    if (items) {
      for (const [at, item] of items.entries()) add(item, lineOf, list ? [...base, "items", at] : [...base, at]);
      return;
    }
    documents.push({
      value: pruned(value),
      source: () => `${file}:${lineOf(base)}`,
      diagnose: (severity, path, message) => {
        const line = lineOf([...base, ...path]);
        return { severity, file, line, field: formatPath(path) || undefined, message };
      },
    });
  };

  const left = { ...FILE_LIMIT };
  for (const [part, start] of starts.entries()) {
    const piece = text.slice(start, starts[part + 1]);
    const most = mostValuesIn(piece);
    if (seemsLargerThan(piece, most)) return refuse(tooLarge(most), lines.firstLineOf(part));
    aliases.values += VALUES_PER_CHARACTER * piece.length;
    try {
      for (const [index, value] of parseYaml(piece, most).entries()) {
        const lineOf = (path: FieldPath): number => lines.lineOf(part, index, path);
        const problem = checkExpansion(value, most, left, aliases);
        if (problem !== undefined) return refuse(problem, lineOf([]));
        add(value, lineOf, []);
      }
    } catch (error) {
      return { documents: [], diagnostics: [syntaxError(source, error, lines.firstLineOf(part))] };
    }
  }
  return { documents, diagnostics: [] };
}
