import { formatPath } from "../manifests/diagnostic.ts";
import { DEEPEST, type Json } from "../model/json.ts";
import { OBJECT_LIMIT, TOO_DEEP, tooManyValues } from "../model/limits.ts";
import { holdsOutput, ProgramError, templateOf, textOfOutput } from "./tokens.ts";

/** Marks what a constructor returns, in any copy of evenkeel. */
export const DECLARED: unique symbol = Symbol.for("evenkeel.declared");

function nameOf(value: unknown): string {
  if (typeof value === "number") return String(value);
  if (typeof value !== "object") return `a ${typeof value}`;
  if (value && DECLARED in value) return "a whole resource. Give one of its outputs, such as its id";
  return value instanceof Promise ? "a Promise. Await it first" : `a ${value?.constructor.name}. Give plain data`;
}

/** A program's value as it would stand in a manifest. `withOutputs` is false where only plain text will do. */
export function plain(
  value: unknown,
  withOutputs: boolean,
  path: readonly (string | number)[] = [],
  left = { values: OBJECT_LIMIT.values },
): Json {
  // A part that is used many times over is copied each time.
  if (--left.values < 0)
    throw new ProgramError(
      `${formatPath(path.slice(0, 1))} makes the object too large: it ${tooManyValues(OBJECT_LIMIT.values)}.`,
    );
  const field = formatPath(path) || "The argument";
  const text = textOfOutput(value) ?? value;
  if (typeof text === "string") {
    const [stringified] = /\[object (?:Object|Promise)\]/.exec(text) ?? [];
    if (stringified) throw new ProgramError(`${field} holds "${stringified}": an object was used as text.`);
    if (withOutputs) return templateOf(text, field);
    if (holdsOutput(text))
      throw new ProgramError(`${field} cannot come from an output, since it is needed at once. Give the value itself.`);
    return text;
  }
  if (value === null || typeof value === "boolean" || Number.isFinite(value)) return value as Json;
  if (path.length > DEEPEST) throw new ProgramError(`${formatPath(path.slice(0, 3))} ${TOO_DEEP}.`);
  if (Array.isArray(value)) return Array.from(value, (item, at) => plain(item, withOutputs, [...path, at], left));
  if (
    typeof value !== "object" ||
    DECLARED in value ||
    ![null, Object.prototype].includes(Object.getPrototypeOf(value))
  )
    throw new ProgramError(`${field} is ${value === undefined ? "undefined" : nameOf(value)}.`);
  const members = Object.entries(value).filter(([, member]) => member !== undefined);
  if (members.some(([key]) => holdsOutput(key)))
    throw new ProgramError(`${field} has an output for a key. Only values can come from other resources.`);
  return Object.fromEntries(members.map(([key, member]) => [key, plain(member, withOutputs, [...path, key], left)]));
}
