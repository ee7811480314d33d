import { createHmac } from "node:crypto";
import { canonicalJson, type Json, type JsonObject } from "../../../model/json.ts";
import { coerce } from "./coerce.ts";
import { fieldsOf } from "./paths.ts";
import type { Shape } from "./shape.ts";
import { entriesOf, isList, isMap } from "./values.ts";

/** Stands for a write-only value wherever one would be shown or stored. */
export const WRITE_ONLY = "(write-only)";
const NOT_SHOWN = "(not shown)";

/** In a declared state, a property that the type does not have may be a misspelt secret. */
export function redact(shape: Shape, value: Json, isDeclared = true): Json {
  if (value === null) return null;
  if (shape.is("writeOnly")) return WRITE_ONLY;
  if (isDeclared && shape.isStray) return NOT_SHOWN;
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
