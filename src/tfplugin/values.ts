// Terraform's values as plain JSON, and their MessagePack encoding. A text that holds the placeholder `(known later)`
// stands for an unknown value, of any type.

import { decode, ExtData, encode } from "@msgpack/msgpack";
import { isObject, type Json } from "../model/json.ts";
import { isKnown, knownLater } from "../model/values.ts";
import type { Attribute, Type } from "./schema.ts";

const UNKNOWN = new ExtData(0, Uint8Array.of(0));
/** JavaScript would also take `0x10` and `Infinity`. */
const DECIMAL = /^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i;

function mapEntries<From, To>(
  object: Readonly<Record<string, From>>,
  map: (value: From, key: string) => To,
): Record<string, To> {
  return Object.fromEntries(Object.entries(object).map(([key, value]) => [key, map(value, key)]));
}

function emptyValueOf({ type, isBlock }: Attribute): Json {
  if (!isBlock || type.kind === "object") return null;
  return type.kind === "map" ? {} : [];
}

/** Converts among the primitive types as Terraform does, since a manifest may have "5" for a number, or 5 for a string. */
function primitiveOf(kind: string, value: unknown): unknown {
  if (typeof value === "object") return undefined;
  const text = String(value);
  if (kind === "string") return text;
  if (kind === "bool") return text === "true" || text === "false" ? text === "true" : undefined;
  return DECIMAL.test(text) && Number.isFinite(Number(text)) ? Number(text) : undefined;
}

function toWire(type: Type, value: unknown, mayBeUnknown: boolean, path: string): unknown {
  if (value === undefined || value === null) return null;
  if (mayBeUnknown && typeof value === "string" && !isKnown(value)) return UNKNOWN;
  const inner = (of: Type, member: unknown, key: string | number): unknown =>
    toWire(of, member, mayBeUnknown, `${path}.${key}`);
  let wire: unknown;
  if (type.kind === "object") {
    if (isObject(value))
      wire = mapEntries(type.attributes, (attribute, name) =>
        inner(attribute.type, value[name] ?? emptyValueOf(attribute), name),
      );
  } else if (type.kind === "map") {
    if (isObject(value)) wire = mapEntries(value, (member, key) => inner(type.element, member, key));
  } else if ("element" in type) {
    if (Array.isArray(value)) wire = value.map((member, at) => inner(type.element, member, at));
  } else wire = primitiveOf(type.kind, value);
  // The value is left out, since it may be a secret.
  if (wire === undefined) throw new TypeError(`${path.slice(1) || "the value"} is not a ${type.kind}`);
  return wire;
}

function fromWire(type: Type, wire: unknown): Json {
  if (wire === undefined || wire === null) return null;
  if (wire instanceof ExtData) return knownLater();
  switch (type.kind) {
    case "object":
      return mapEntries(type.attributes, (attribute, name) =>
        fromWire(attribute.type, (wire as Record<string, unknown>)[name]),
      );
    case "map":
      return mapEntries(wire as Record<string, unknown>, (member) => fromWire(type.element, member));
    case "list":
    case "set":
      return (wire as unknown[]).map((member) => fromWire(type.element, member));
    case "number":
      // A number that no float holds exactly comes as text.
      return Number(wire);
    default:
      return wire as Json;
  }
}

/** Attributes that are left out are sent as null, and those that the type lacks are dropped. A state has no unknowns. */
export function encodeValue(type: Type, value: Json | undefined, { mayBeUnknown = false } = {}): Uint8Array {
  return encode(toWire(type, value, mayBeUnknown, ""));
}

export function decodeValue(type: Type, bytes: Uint8Array | undefined): Json {
  return bytes?.length ? fromWire(type, decode(bytes)) : null;
}
