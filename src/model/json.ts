import { createHash } from "node:crypto";

export type Json = string | number | boolean | null | readonly Json[] | JsonObject;
export interface JsonObject {
  readonly [key: string]: Json | undefined;
}

/** How deeply a manifest may be nested, however it arrives. */
export const DEEPEST = 100;

export function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** So that `constructor` is a key like any other. */
export function ownMember<Member>(object: Readonly<Record<string, Member>>, key: string): Member | undefined {
  return Object.hasOwn(object, key) ? object[key] : undefined;
}

/** The mapping under a key of a value that has not been checked yet, or else an empty one. */
export function mappingIn(outer: unknown, key: string): Record<string, unknown> {
  return isObject(outer) && isObject(outer[key]) ? outer[key] : {};
}

/** A copy, since `JSON.stringify` is several times slower with a replacer. */
function withSortedKeys(value: unknown): unknown {
  if (typeof value !== "object" || value === null) return value;
  if ("toJSON" in value && typeof value.toJSON === "function") return withSortedKeys(value.toJSON());
  if (Array.isArray(value)) return value.map(withSortedKeys);
  const sorted: Record<string, unknown> = Object.hasOwn(value, "__proto__") ? Object.create(null) : {};
  for (const key of Object.keys(value).sort()) sorted[key] = withSortedKeys((value as Record<string, unknown>)[key]);
  return sorted;
}

/** JSON with sorted keys, so that equal values give equal text. */
export function canonicalJson(value: unknown): string {
  return JSON.stringify(withSortedKeys(value ?? null));
}

const isWritten = (member: unknown): boolean => member !== undefined && typeof member !== "function";
const isPlain = (value: unknown): value is Record<string, unknown> =>
  isObject(value) && Object.getPrototypeOf(value) === Object.prototype;
const sameMember = (a: unknown, b: unknown): boolean =>
  isWritten(a) && isWritten(b) ? sameJson(a, b) : isWritten(a) === isWritten(b);

/** Whether two values would be written as the same JSON. It avoids writing them, since every pass asks it of a whole record. */
export function sameJson(a: unknown, b: unknown): boolean {
  if (a === b) return true;
  if (typeof a === "string" && typeof b === "string") return false;
  if (Array.isArray(a) && Array.isArray(b))
    return a.length === b.length && a.every((item, at) => sameJson(item, b[at]));
  if (!isPlain(a) || !isPlain(b)) return canonicalJson([a]) === canonicalJson([b]);
  for (const key in a) if (!sameMember(a[key], Object.hasOwn(b, key) ? b[key] : undefined)) return false;
  for (const key in b) if (!Object.hasOwn(a, key) && isWritten(b[key])) return false;
  return true;
}

export function digestOf(value: unknown): string {
  // A slice of the whole hex text would keep all of it in memory.
  return createHash("sha256").update(canonicalJson(value)).digest().toString("hex", 0, 8);
}

/** For a value that has not been checked yet. `String` throws on a mapping that has the key `toString`. */
export function asText(value: unknown): string {
  return typeof value === "object" ? JSON.stringify(value) : String(value);
}

/** The strings and numbers in a value, as text. */
export function leavesOf(value: unknown): string[] {
  const leaves: string[] = [];
  for (const pending = [value]; pending.length > 0; ) {
    const next = pending.pop();
    if (typeof next === "string" || typeof next === "number") leaves.push(String(next));
    else if (typeof next === "object" && next !== null) for (const member of Object.values(next)) pending.push(member);
  }
  return leaves;
}
