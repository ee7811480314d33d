import type { Json, JsonObject } from "../../../model/json.ts";
import { OWNER_TAG } from "../../../model/kind.ts";
import { isKeyed, labelsOf } from "./lists.ts";
import type { Shape } from "./shape.ts";
import { documentIn, entriesOf, isList, isMap, isPolicy } from "./values.ts";

const SEGMENT = /\[(?:"(?:[^"\\]|\\.)*"|[^\]]*)\]|\.?[^.[]+/g;

/** `Environment.Variables.HOME`, or `Tags["a.b"]`. */
export function propertyPath(parent: string, name: string): string {
  if (!/^[\w:@/-]+$/.test(name)) return `${parent}[${JSON.stringify(name)}]`;
  return parent === "" ? name : `${parent}.${name}`;
}

/** `GlobalSecondaryIndexes[by-email]`, or `Rules[#0]` for a member with no name. */
export function memberPath(list: string, label: string | number): string {
  if (typeof label === "number") return `${list}[#${label}]`;
  return `${list}[${/^[\w:@/.|-]+$/.test(label) ? label : JSON.stringify(label)}]`;
}

export function memberPaths(shape: Shape, path: string, members: readonly Json[]): string[] {
  const labels = labelsOf(shape, members);
  return members.map((_, index) => memberPath(path, labels?.[index] ?? index));
}

/** A path and all that lead to it, shortest first. */
export function pathsTo(path: string): string[] {
  return [...path.matchAll(SEGMENT)].map((match) => path.slice(0, match.index + match[0].length));
}

/** Whether one path is the other, or leads to it. */
export function overlaps(path: string, other: string): boolean {
  return pathsTo(path).includes(other) || pathsTo(other).includes(path);
}

/** The top-level property that a path is in. */
export function propertyOf(path: string): string {
  return pathsTo(path)[0] ?? path;
}

/** AWS's tags and the owner tag cannot be set or removed by a manifest. */
export function isReservedTag(holder: Shape, key: string | undefined): boolean {
  return holder.holdsTags && key !== undefined && isReservedKey(key);
}

export function isReservedKey(key: string): boolean {
  return key === OWNER_TAG || key.startsWith("aws:");
}

export interface Field {
  readonly path: string;
  readonly shape: Shape;
  readonly value: Json;
}

/** All that a state sets and can own: leaves, list members, and lists and documents that are one value. */
export function fieldsOf(root: Shape, state: JsonObject): Field[] {
  const fields: Field[] = [];
  const visit = (shape: Shape, path: string, value: Json, isUnit: boolean): void => {
    if (shape.is("readOnly")) return;
    const content = documentIn(value) ?? value;
    const isOpaque = shape.is("writeOnly") || isPolicy(content);
    const isContainer = isList(value) ? isKeyed(shape, value) : isMap(value) && entriesOf(value).length > 0;
    if (path !== "" && (isUnit || isOpaque || !isContainer)) fields.push({ path, shape, value });
    if (isOpaque) return;

    if (isList(content)) {
      const labels = labelsOf(shape, content);
      memberPaths(shape, path, content).forEach((member, index) => {
        if (!isReservedTag(shape, labels?.[index])) visit(shape.items, member, content[index] ?? null, true);
      });
    } else if (isMap(content)) {
      for (const [name, inner] of entriesOf(content)) {
        if (!isReservedTag(shape, name)) visit(shape.property(name), propertyPath(path, name), inner, false);
      }
    }
  };
  visit(root, "", state, false);
  return fields;
}

export function pointerTo(parent: string, name: string | number): string {
  return `${parent}/${String(name).replaceAll("~", "~0").replaceAll("/", "~1")}`;
}
