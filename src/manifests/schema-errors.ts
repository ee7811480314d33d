import * as z from "zod";
import { isObject, ownMember } from "../model/json.ts";
import { closestTo } from "../model/suggest.ts";
import type { ErrorReason, FieldPath } from "./diagnostic.ts";

export interface FieldError {
  readonly path: FieldPath;
  readonly message: string;
  readonly isUnknownField?: boolean;
  readonly reason?: ErrorReason;
}

const TYPE_NAMES: Readonly<Record<string, string>> = {
  string: "text",
  number: "a number",
  int: "a whole number",
  boolean: "true or false",
  array: "a list",
  object: "a mapping",
  record: "a mapping",
};

function unwrap(schema: z.core.$ZodType): z.core.$ZodType {
  if (schema instanceof z.ZodOptional) return unwrap(schema.unwrap());
  if (!(schema instanceof z.ZodPipe)) return schema;
  return unwrap(schema.in instanceof z.ZodTransform ? schema.out : schema.in);
}

function childOf(schema: z.core.$ZodType | undefined, key: string | number): z.core.$ZodType | undefined {
  const inner = schema && unwrap(schema);
  if (inner instanceof z.ZodArray) return typeof key === "number" ? inner.element : undefined;
  return inner instanceof z.ZodObject ? ownMember(inner.shape, String(key)) : undefined;
}

function fieldsOf(schema: z.core.$ZodType | undefined): string[] {
  const inner = schema && unwrap(schema);
  return inner instanceof z.ZodObject ? Object.keys(inner.shape) : [];
}

function unknownField(root: z.ZodType, path: FieldPath, key: string): string {
  const schemaAt = (at: FieldPath): z.core.$ZodType | undefined => at.reduce(childOf, root);
  const here = schemaAt(path);
  const fields = fieldsOf(here);
  const home = fields.find((field) => !field.endsWith("Ref") && childOf(childOf(here, field), key));
  const meant = closestTo(key, fields) ?? fields.find((field) => key.length > 3 && field.startsWith(key));
  if (meant) return `unknown field. Did you mean "${meant}"?`;
  if (home) return `unknown field here. It belongs under ${home}.`;
  if (path.length > 0 && childOf(schemaAt(path.slice(0, -1)), key))
    return "unknown field here. It belongs one level up.";
  return `unknown field. The fields here are ${fields.join(", ")}.`;
}

function describe(value: unknown): string {
  if (typeof value === "string") return `the text ${JSON.stringify(value.slice(0, 60))}`;
  if (Array.isArray(value)) return "a list";
  return isObject(value) ? "a mapping" : value === null ? "nothing" : String(value);
}

function wrongType(expected: string, value: unknown): string {
  if (value === undefined) return "is required";
  if (value === null && expected === "string") return 'has no value. Give it one, or "" for empty text, or remove it.';
  const problem = `expected ${TYPE_NAMES[expected] ?? expected}, but found ${describe(value)}.`;
  const scalar = typeof value === "number" || typeof value === "boolean";
  if (expected === "string" && scalar) return `${problem} Put it in quotes.`;
  const quoted = expected === "boolean" ? /^(true|false)$/ : expected === "number" ? /^-?\d+(\.\d+)?$/ : undefined;
  if (typeof value === "string" && quoted?.test(value)) return `${problem} Remove the quotes.`;
  if (expected === "array" && isObject(value))
    return `${problem} This apiVersion takes a list: start the entry with "- ".`;
  if (expected === "object" && Array.isArray(value))
    return `${problem} This apiVersion takes no list: remove the "- ".`;
  return problem;
}

function wrongChoice(choices: readonly string[], value: unknown): string {
  if (value === undefined) return `is required: one of ${choices.join(", ")}`;
  // A YAML 1.1 tool that rewrote the file has turned an unquoted N into false.
  if (value === false && choices.includes("N"))
    return 'found false, which is how older YAML tools read N. Write "N", in quotes.';
  const meant =
    typeof value === "string"
      ? (choices.find((c) => c === value.toUpperCase()) ?? closestTo(value, choices))
      : undefined;
  return `expected one of ${choices.join(", ")}, but found ${describe(value)}.${meant ? ` Did you mean ${meant}?` : ""}`;
}

const wording: z.core.$ZodErrorMap = (issue) => {
  switch (issue.code) {
    case "invalid_type":
      return wrongType(issue.expected, issue.input);
    case "invalid_value":
      return wrongChoice(issue.values.map(String).filter(Boolean), issue.input);
    case "too_small":
      return issue.origin === "string" ? "must not be empty" : `must be at least ${issue.minimum}`;
    case "too_big":
      return issue.origin === "array"
        ? `may have at most ${issue.maximum} entries`
        : `must be at most ${issue.maximum}`;
    default:
      return undefined;
  }
};

/** Parses with a schema. Every error says what is wrong in the user's terms, and a typo gets a suggestion. */
export function check<T>(
  schema: z.ZodType<T>,
  value: unknown,
): { readonly data: T } | { readonly errors: FieldError[] } {
  const result = schema.safeParse(value, { error: wording });
  if (result.success) return { data: result.data };
  const errors = result.error.issues.flatMap((issue): FieldError[] => {
    const path = issue.path.filter((key) => typeof key !== "symbol");
    if (issue.code !== "unrecognized_keys") return [{ path, message: issue.message }];
    return issue.keys.map((key) => ({
      path: [...path, key],
      message: unknownField(schema, path, key),
      isUnknownField: true,
    }));
  });
  return { errors };
}

const PROTO = "__proto__";

/** Where the input has that key and the output does not. What a schema passes on as it is has lost nothing. */
function droppedKeys(input: unknown, output: unknown): FieldPath[] {
  if (input === output || typeof input !== "object" || typeof output !== "object" || !input || !output) return [];
  // A block that is written as a list of one is parsed to that one.
  const isUnwrapped = Array.isArray(input) && !Array.isArray(output);
  return Object.entries(input).flatMap(([key, member]) => {
    if (key === PROTO && !Object.hasOwn(output, key)) return [[key]];
    const inner = droppedKeys(member, isUnwrapped ? output : Reflect.get(output, key));
    return inner.map((path) => [Array.isArray(input) ? Number(key) : key, ...path]);
  });
}

/** Like `check`, but it refuses the key `__proto__` where zod would leave it out of a mapping without a word. */
export function checkManifest<T>(schema: z.ZodType<T>, value: unknown): ReturnType<typeof check<T>> {
  const checked = check(schema, value);
  const dropped = "data" in checked ? droppedKeys(value, checked.data) : [];
  const message = "cannot be a key here, since JavaScript reserves it. Use another key.";
  return dropped.length > 0 ? { errors: dropped.map((path) => ({ path, message })) } : checked;
}
