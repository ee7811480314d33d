import type * as z from "zod";
import { isObject, type Json } from "../model/json.ts";
import { isKnown } from "../model/values.ts";
import type { FieldPath } from "./diagnostic.ts";
import { check, type FieldError } from "./schema-errors.ts";

/** What a template has come to. */
interface Filling {
  readonly at: FieldPath;
  readonly value: Json | undefined;
}

export function isBelow(path: FieldPath, outer: FieldPath): boolean {
  return outer.every((key, depth) => path[depth] === key);
}

/** A copy with one value set, or removed. */
function withValue(outer: unknown, [key, ...deeper]: FieldPath, value: unknown): unknown {
  if (key === undefined) return value;
  if (Array.isArray(outer))
    return outer.map((member, index) => (index === key ? withValue(member, deeper, value) : member));
  return isObject(outer) ? { ...outer, [key]: withValue(outer[key], deeper, value) } : outer;
}

function withoutGaps(value: unknown): unknown {
  if (Array.isArray(value)) return value.filter((member) => member !== undefined).map(withoutGaps);
  if (!isObject(value)) return value;
  const present = Object.entries(value).filter(([, member]) => member !== undefined);
  return Object.fromEntries(present.map(([key, member]) => [key, withoutGaps(member)]));
}

/** What to try when a field refuses a value: text for a number, a number for text, and nothing for a stand-in. */
function secondTry(value: Json | undefined): Json | undefined {
  if (!isKnown(value)) return undefined;
  if (typeof value !== "string") return JSON.stringify(value);
  return /^(true|false|-?(0|[1-9]\d*)(\.\d+)?)$/.test(value) ? JSON.parse(value) : value;
}

/** Parses an object whose templates have been filled. */
export function checkFilled<T>(
  schema: z.ZodType<T>,
  object: unknown,
  fillings: readonly Filling[],
): { readonly data: T } | { readonly errors: FieldError[] } {
  if (fillings.length === 0) return check(schema, object);
  const checkWith = (tried: readonly Filling[]): ReturnType<typeof check<T>> =>
    check(schema, withoutGaps(tried.reduce((whole, { at, value }) => withValue(whole, at, value), object)));
  const first = checkWith(fillings);
  if ("data" in first) return first;
  const isRefused = ({ at }: Filling): boolean =>
    first.errors.some(({ path, message }) => isBelow(path, at) && !message.startsWith("unknown field"));
  const second = checkWith(fillings.map((one) => (isRefused(one) ? { ...one, value: secondTry(one.value) } : one)));
  if ("data" in second) return second;
  const unknown = fillings.filter(({ value }) => !isKnown(value));
  const reworded = (error: FieldError): FieldError =>
    unknown.some(({ at }) => isBelow(error.path, at)) && !error.message.startsWith("unknown field")
      ? { ...error, message: NEEDED_AT_ONCE }
      : error;
  return { errors: second.errors.map(reworded) };
}

export const NEEDED_AT_ONCE =
  "cannot come from another resource, since a plan needs it at once. Give the value itself.";
