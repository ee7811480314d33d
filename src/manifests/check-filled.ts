import type * as z from "zod";
import { isObject, type Json } from "../model/json.ts";
import { isKnown } from "../model/values.ts";
import { type FieldPath, formatPath } from "./diagnostic.ts";
import { checkManifest, type FieldError } from "./schema-errors.ts";

/** A template's value, and where it goes. */
interface FilledTemplate {
  readonly at: FieldPath;
  readonly value: Json | undefined;
}

/** Some fields, with all that is inside them. */
export class PathSet {
  readonly #paths = new Set<string>();

  get isEmpty(): boolean {
    return this.#paths.size === 0;
  }

  add(path: FieldPath): void {
    this.#paths.add(formatPath(path));
  }

  covers(path: FieldPath): boolean {
    return prefixesOf(path).some((prefix) => this.#paths.has(prefix));
  }
}

const prefixesOf = (path: FieldPath): string[] => path.map((_, depth) => formatPath(path.slice(0, depth + 1)));

/** A copy with the values set. */
export function withValues(object: unknown, filled: readonly FilledTemplate[]): unknown {
  const copy: unknown = structuredClone(object);
  for (const { at, value } of filled) {
    const holder = at.slice(0, -1).reduce((outer, key) => Reflect.get(outer, key), copy as object);
    Reflect.set(holder, at.at(-1) ?? "", value);
  }
  return copy;
}

function withoutGaps(value: unknown): unknown {
  if (Array.isArray(value)) return value.filter((member) => member !== undefined).map(withoutGaps);
  if (!isObject(value)) return value;
  const present = Object.entries(value).filter(([, member]) => member !== undefined);
  return Object.fromEntries(present.map(([key, member]) => [key, withoutGaps(member)]));
}

export function withoutFields(object: unknown, paths: readonly FieldPath[]): unknown {
  return withoutGaps(
    withValues(
      object,
      paths.map((at) => ({ at, value: undefined })),
    ),
  );
}

/** What to try when a field refuses a value: text for a number, a number for text, and nothing for a placeholder. */
function secondTry(value: Json | undefined): Json | undefined {
  if (!isKnown(value)) return undefined;
  if (typeof value !== "string") return JSON.stringify(value);
  return /^(true|false|-?(0|[1-9]\d*)(\.\d+)?)$/.test(value) ? JSON.parse(value) : value;
}

/** Parses an object whose templates have been filled. */
export function checkFilled<T>(
  schema: z.ZodType<T>,
  object: unknown,
  filled: readonly FilledTemplate[],
): { readonly data: T } | { readonly errors: FieldError[] } {
  if (filled.length === 0) return checkManifest(schema, object);
  const checkWith = (tried: readonly FilledTemplate[]): ReturnType<typeof checkManifest<T>> =>
    checkManifest(schema, withoutGaps(withValues(object, tried)));
  const first = checkWith(filled);
  if ("data" in first) return first;
  const isAboutValue = (error: FieldError): boolean => !error.isUnknownField;
  const refused = new Set(first.errors.filter(isAboutValue).flatMap(({ path }) => prefixesOf(path)));
  const isRefused = ({ at }: FilledTemplate): boolean => refused.has(formatPath(at));
  const second = checkWith(filled.map((one) => (isRefused(one) ? { ...one, value: secondTry(one.value) } : one)));
  if ("data" in second) return second;
  const unknown = new PathSet();
  for (const { at, value } of filled) if (!isKnown(value)) unknown.add(at);
  const reworded = (error: FieldError): FieldError =>
    unknown.covers(error.path) && isAboutValue(error)
      ? { ...error, message: NEEDED_AT_ONCE, reason: "neededAtOnce" }
      : error;
  return { errors: second.errors.map(reworded) };
}

export const NEEDED_AT_ONCE =
  "cannot come from another resource, since a plan needs it at once. Give the value itself.";
