import { createHmac } from "node:crypto";
import { canonicalJson, type Json, type JsonObject } from "../../../model/json.ts";
import { WRITE_ONLY } from "../../../model/sensitive.ts";
import { coerce } from "./coerce.ts";
import { type Field, fieldsOf, propertyPath } from "./paths.ts";
import type { Shape } from "./shape.ts";
import { entriesOf, isList, isMap } from "./values.ts";

export { WRITE_ONLY };

const NOT_SHOWN = "(not shown)";

/** In a declared state, a property that the type does not have may be a misspelt secret. */
export function redact(shape: Shape, value: Json, isDeclared = true): Json {
  if (value === null) return null;
  if (shape.is("writeOnly")) return WRITE_ONLY;
  if (isDeclared && shape.isUnknownProperty) return NOT_SHOWN;
  if (isList(value)) return value.map((member) => redact(shape.items, member, isDeclared));
  if (!isMap(value)) return value;
  return Object.fromEntries(
    entriesOf(value).map(([name, inner]) => [name, redact(shape.property(name), inner, isDeclared)]),
  );
}

/** Longest first, so that scrubbing one never leaves part of another. */
export function secretsOf(root: Shape, state: JsonObject): string[] {
  const collect = (shape: Shape, value: Json): string[] => {
    if (isList(value)) return value.flatMap((member) => collect(shape.items, member));
    if (isMap(value)) return entriesOf(value).flatMap(([name, inner]) => collect(shape.property(name), inner));
    const sent = shape.is("writeOnly") ? [value, coerce(shape, value)] : [];
    return sent.filter((text): text is string => typeof text === "string" && text !== "");
  };
  return [...new Set(collect(root, state))].sort((a, b) => b.length - a.length);
}

/** The path is hashed too, so that the record does not show two values to be equal. */
export function hashOf(shape: Shape, path: string, value: Json, salt: string): string {
  return createHmac("sha256", salt)
    .update(canonicalJson([path, coerce(shape, value)]))
    .digest("hex");
}

export function writeOnlyHashes(root: Shape, state: JsonObject, salt: string): Record<string, string> {
  const fields = fieldsOf(root, state).filter(({ shape }) => shape.is("writeOnly"));
  return Object.fromEntries(fields.map(({ shape, path, value }) => [path, hashOf(shape, path, value, salt)]));
}

type PathAndShape = Pick<Field, "path" | "shape">;
type Hashes = Readonly<Record<string, string>>;

interface Leaf extends Field {
  /** From the outermost write-only property, with names joined by `/`. Empty for that property itself. */
  readonly route: string;
  readonly root: PathAndShape;
}

/** Only the schema's own property names are followed: the keys of a free-form map may be secret too. */
export function leavesOf(root: PathAndShape, whole: Json): Leaf[] {
  const visit = ({ path, shape }: PathAndShape, names: readonly string[], value: Json): Leaf[] => {
    const entries = isMap(value) ? entriesOf(value) : [];
    if (entries.length === 0 || !entries.every(([name]) => shape.propertyNames.includes(name)))
      return [{ path, shape, value, route: names.join("/"), root }];
    return entries.flatMap(([name, inner]) =>
      visit({ path: propertyPath(path, name), shape: shape.property(name) }, [...names, name], inner),
    );
  };
  return visit(root, [], whole);
}

export function writeOnlyLeaves(root: Shape, state: JsonObject): Leaf[] {
  return fieldsOf(root, state).flatMap((field) => (field.shape.is("writeOnly") ? leavesOf(field, field.value) : []));
}

/** For each write-only object, by its path: the hashes of its leaves, by route. Create-only ones in `earlier` are kept. */
export function leafHashesOf(
  root: Shape,
  state: JsonObject,
  salt: string,
  earlier: Readonly<Record<string, Hashes>> = {},
): Record<string, Hashes> {
  const objects = new Map<string, Record<string, string>>();
  for (const { root: object, route, shape, path, value } of writeOnlyLeaves(root, state)) {
    if (object.shape.propertyNames.length === 0) continue;
    const isFixed = ([at]: [string, string]): boolean =>
      at
        .split("/")
        .filter(Boolean)
        .reduce((outer, name) => outer.property(name), object.shape)
        .is("createOnly");
    const hashes =
      objects.get(object.path) ?? Object.fromEntries(Object.entries(earlier[object.path] ?? {}).filter(isFixed));
    objects.set(object.path, { ...hashes, [route]: hashOf(shape, path, value, salt) });
  }
  return Object.fromEntries(objects);
}
