// A resource type's attributes, each with both the provider's type and the manifest's name.

import { isObject, type Json, type JsonObject } from "../../../model/json.ts";
import type { Attribute, ObjectType, Type } from "../../../tfplugin/schema.ts";
import type { FieldNames } from "../spec.ts";

export interface Field extends Attribute {
  /** The provider's name. */
  readonly key: string;
  /** The manifest's name. */
  readonly name: string;
  readonly isSingleton: boolean;
  readonly isSecret: boolean;
  readonly isOutput: boolean;
  /** For an object, or a collection of objects. */
  readonly fields: Fields | undefined;
}

export type Fields = readonly Field[];

export const camelCase = (key: string): string => key.replace(/_(.)/g, (_, letter: string) => letter.toUpperCase());
export const objectIn = (value: Json | undefined): JsonObject => (isObject(value) ? (value as JsonObject) : {});
export const listIn = (value: Json | undefined): readonly Json[] => (Array.isArray(value) ? value : []);
export const pathTo = (path: string, name: string): string => (path === "" ? name : `${path}.${name}`);
/** The field of `forProvider` that a path is in. */
export const topOf = (path: string): string => path.replace(/[.[].*/, "");

function objectTypeIn(type: Type): ObjectType | undefined {
  const inner = type.kind === "list" || type.kind === "set" ? type.element : type;
  return inner.kind === "object" ? inner : undefined;
}

export function fieldsOf({ attributes }: ObjectType, names: FieldNames = {}): Fields {
  return Object.entries(attributes).map(([key, attribute]) => {
    const { type, sensitive = false } = attribute;
    const named = names[key];
    const inner = objectTypeIn(type);
    let fields: Fields | undefined;
    return {
      ...attribute,
      key,
      name: named?.name ?? camelCase(key),
      isSingleton: inner !== undefined && "element" in type && (type.maxItems === 1 || named?.isSingleton === true),
      isSecret: sensitive || named?.isSecret === true,
      isOutput: named?.isOutput === true,
      // A few types have hundreds of thousands of nested attributes.
      get fields(): Fields | undefined {
        fields ??= inner && fieldsOf(inner, named?.fields);
        return fields;
      },
    };
  });
}

/** Applies `map` to the object that a field holds, or to each of its objects. */
export function mapObjects(value: Json, map: (object: JsonObject) => Json): Json {
  if (Array.isArray(value)) return value.map((member: Json) => mapObjects(member, map));
  return isObject(value) ? map(value as JsonObject) : value;
}

/** A copy in which `map` has been applied to each attribute that is set, innermost first. Undefined drops it. */
export function mapFields(
  fields: Fields,
  object: JsonObject,
  map: (field: Field, value: Json) => Json | undefined,
): JsonObject {
  const mapped: Record<string, Json> = {};
  for (const field of fields) {
    const value = object[field.key];
    if (value === undefined || value === null) continue;
    const inner = field.fields;
    const result = map(field, inner ? mapObjects(value, (member) => mapFields(inner, member, map)) : value);
    if (result !== undefined) mapped[field.key] = result;
  }
  return mapped;
}

export function mapLeaves(value: Json, map: (leaf: Json) => Json): Json {
  if (Array.isArray(value)) return value.map((member: Json) => mapLeaves(member, map));
  if (!isObject(value)) return map(value);
  return Object.fromEntries(
    Object.entries(value as JsonObject).map(([key, member = null]) => [key, mapLeaves(member, map)]),
  );
}
