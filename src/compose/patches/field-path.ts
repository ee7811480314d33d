// Crossplane's field paths, such as `spec.rules[0].name` and `metadata.labels[example.org/team]`.
// Each function throws a `Fault` where Crossplane returns an error other than "not found".

import { type FieldPath, formatPath, startsWith } from "../../manifests/diagnostic.ts";
import { DEEPEST, ownMember } from "../../model/json.ts";
import { valueAt } from "../../model/values.ts";
import { Fault, quoted } from "../go/fault.ts";
import { isValueList, isValueObject, Unknown, unknownsIn, type Value, type ValueObject } from "../value.ts";

export { Fault } from "../go/fault.ts";

/** Crossplane's limit on an index that is written to. */
export const HIGHEST_INDEX = 1024;
const MOST_WILDCARD_FIELDS = 1024;
const OUTPUTS = ["status", "atProvider"];

function unquoted(name: string): string {
  let [start, end] = [0, name.length];
  while (name[start] === "'" || name[start] === '"') start++;
  while (end > start && (name[end - 1] === "'" || name[end - 1] === '"')) end--;
  return name.slice(start, end);
}

/** Digits in brackets are an index. A wildcard is the key `*`. */
export function parseFieldPath(text: string): FieldPath {
  const keys: (string | number)[] = [];
  const token = /([^.[\]]+)|\[([^[\]]+)\]|(?<!^)\.(?![.[]|$)/y;
  while (token.lastIndex < text.length) {
    const position = token.lastIndex;
    const match = token.exec(text);
    if (!match) {
      const problem = text[position] === "[" ? "an empty or unclosed" : "an unexpected";
      throw new Fault(
        `${quoted(text)} is not a field path: it has ${problem} "${text[position]}" at character ${position + 1}`,
      );
    }
    const [, name, bracketed] = match;
    if (name !== undefined) keys.push(unquoted(name));
    if (bracketed !== undefined)
      keys.push(/^\d+$/.test(bracketed) && Number(bracketed) < 2 ** 32 ? Number(bracketed) : unquoted(bracketed));
    if (keys.length > DEEPEST) throw new Fault(`${quoted(text)} has more than the limit of ${DEEPEST} parts`);
  }
  return keys;
}

function wrongType(keys: FieldPath, depth: number): Fault {
  const wanted = typeof keys[depth] === "number" ? "a list" : "an object";
  return new Fault(`${formatPath(keys.slice(0, depth)) || "the resource"} is not ${wanted}`);
}

function childOf(parent: Value, keys: FieldPath, depth: number): Value | undefined {
  const key = keys[depth];
  if (typeof key === "number" && isValueList(parent)) return parent[key];
  if (typeof key === "string" && isValueObject(parent)) return ownMember(parent, key);
  if (typeof key === "string" && parent === null) return undefined;
  throw wrongType(keys, depth);
}

/** Undefined if it is not found. */
export function getValue(root: Value | undefined, keys: FieldPath): Value | undefined {
  let value = root;
  for (let depth = 0; depth < keys.length && value !== undefined; depth++) {
    if (value instanceof Unknown) return value.at(keys.slice(depth));
    // As in the engine, an output that holds JSON is looked into.
    if (typeof value === "string" && startsWith(keys, OUTPUTS)) return valueAt(value, keys.slice(depth));
    value = childOf(value, keys, depth);
  }
  return value instanceof Unknown ? value.at([]) : value;
}

function withValue(parent: Value | undefined, keys: FieldPath, depth: number, value: Value): Value {
  const key = keys[depth];
  if (key === undefined) return value;
  if (parent instanceof Unknown) return Unknown.from([parent, ...unknownsIn(value)]);
  if (typeof key === "string") {
    if (parent !== undefined && !isValueObject(parent)) throw wrongType(keys, depth);
    return { ...parent, [key]: withValue(parent && ownMember(parent, key), keys, depth + 1, value) };
  }
  if (parent !== undefined && !isValueList(parent)) throw wrongType(keys, depth);
  if (key > HIGHEST_INDEX) throw new Fault(`the index ${key} is above Crossplane's limit of ${HIGHEST_INDEX}`);
  const items = [...(parent ?? [])];
  while (items.length < key) items.push(null);
  // Crossplane fills in a null item, though not a null field.
  items[key] = withValue(items[key] ?? undefined, keys, depth + 1, value);
  return items;
}

/** A copy with the value set. It adds missing parents, and pads a list with nulls. */
export function setValue(root: ValueObject, keys: FieldPath, value: Value): ValueObject {
  return keys.length === 0 ? root : (withValue(root, keys, 0, value) as ValueObject);
}

/**
 * The existing fields that a path with wildcards matches. A path into an unknown is kept as it is.
 * Undefined if a wildcard meets null, which Crossplane treats as a field that is not found.
 */
export function expandWildcards(root: ValueObject, keys: FieldPath): FieldPath[] | undefined {
  const found: FieldPath[] = [];
  const visit = (value: Value | undefined, path: FieldPath, depth: number): boolean => {
    if (value === undefined) return true;
    if (depth === path.length || value instanceof Unknown) {
      if (found.push(path) <= MOST_WILDCARD_FIELDS) return true;
      throw new Fault(`the wildcards match more than the limit of ${MOST_WILDCARD_FIELDS} fields`);
    }
    if (path[depth] !== "*") return visit(childOf(value, path, depth), path, depth + 1);
    if (value === null) return false;
    if (typeof value !== "object") throw new Fault(`${formatPath(path.slice(0, depth))} is not a list or an object`);
    const members = isValueList(value) ? [...value.entries()] : Object.entries(value);
    return members.every(([key, member]) => visit(member, path.with(depth, key), depth + 1));
  };
  return visit(root, keys, 0) ? found : undefined;
}
