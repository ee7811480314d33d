// Pruning and defaulting, which the API server does before it validates.

import type { FieldPath } from "../../manifests/diagnostic.ts";
import { abridged } from "../../model/collections.ts";
import { closestTo } from "../../model/suggest.ts";
import { isValueList, isValueObject, type Value, type ValueObject } from "../value.ts";
import { fieldSchema, fieldsOf, type Schema } from "./schema.ts";

export interface Pruning {
  /** `message` is a full explanation, such as `unknown field. Did you mean "region"?`. */
  onUnknownField(path: FieldPath, message: string): void;
  onNull?(path: FieldPath): void;
}

function unknownField(key: string, schema: Schema, parent: Schema | undefined): string {
  const properties = [...(schema.properties ?? [])];
  const fields = properties.map(([name]) => name);
  const meant = closestTo(key, fields);
  if (meant) return `unknown field. Did you mean "${meant}"?`;
  const home = properties.find(([name, child]) => !name.endsWith("Ref") && child.properties?.has(key));
  if (home) return `unknown field here. It belongs under ${home[0]}.`;
  if (parent?.properties?.has(key)) return "unknown field here. It belongs one level up.";
  if (fields.length === 0) return "unknown field. The definition's schema has no fields here.";
  return `unknown field. The fields here are ${abridged(fields)}.`;
}

/** A copy without the fields that the schema lacks, and with the schema's defaults. */
export function normaliseObject(
  object: ValueObject,
  schema: Schema,
  path: FieldPath,
  pruning: Pruning,
  parent?: Schema,
): ValueObject {
  const fields = new Map<string, Value>();
  for (const [key, value] of fieldsOf(object)) {
    const child = fieldSchema(schema, key);
    const at = [...path, key];
    if (!child && schema.preservesUnknownFields) fields.set(key, value);
    else if (!child) pruning.onUnknownField(at, unknownField(key, schema, parent));
    else if (value === null && !child.nullable && child.default === undefined) pruning.onNull?.(at);
    else fields.set(key, normalise(value, child, at, pruning, schema));
  }
  for (const [key, child] of schema.properties ?? [])
    if (child.default !== undefined && !fields.has(key)) fields.set(key, child.default);
  return Object.fromEntries(fields);
}

export function normalise(value: Value, schema: Schema, path: FieldPath, pruning: Pruning, parent?: Schema): Value {
  if (value === null) return schema.nullable ? null : (schema.default ?? null);
  const { items, type } = schema;
  if (isValueList(value) && items)
    return value.map((item, index) => normalise(item, items, [...path, index], pruning, parent));
  // A mapping where none belongs is one fault, which validation reports.
  const mayBeMapping = type === "object" || (type === undefined && !schema.isIntOrString);
  return isValueObject(value) && mayBeMapping ? normaliseObject(value, schema, path, pruning, parent) : value;
}
