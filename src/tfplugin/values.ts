// Terraform's values as plain JSON, and their MessagePack encoding. A text that holds the placeholder `(known later)`
// stands for an unknown value, of any type.

import { type DecoderOptions, decode, ExtData, encode } from "@msgpack/msgpack";
import { isObject, type Json, ownMember } from "../model/json.ts";
import { isKnown, knownLater } from "../model/values.ts";
import type { Attribute, Type } from "./schema.ts";

const UNKNOWN = new ExtData(0, Uint8Array.of(0));
/** JavaScript would also take `0x10` and `Infinity`. */
const DECIMAL = /^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i;
/** Half of a surrogate pair, which UTF-8 cannot hold. */
const LONE_SURROGATE = /\p{Cs}/u;
/** The library refuses the key `__proto__`, which a tag may have. So every key is decoded with this in front. */
const KEY_PREFIX = ".";

// No message has a value in it, since that may be a secret.

/** A value does not fit its type, so the provider is not called. */
export class EncodingError extends TypeError {}
/** A reply cannot be read. The provider may have done what it was asked. */
export class DecodingError extends Error {}

const nameOf = (path: string): string => path.slice(1) || "the value";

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
function primitiveOf(kind: string, value: unknown): Json | undefined {
  if (typeof value === "object") return undefined;
  const text = String(value);
  if (kind === "string") return text;
  if (kind === "bool") return text === "true" || text === "false" ? text === "true" : undefined;
  return DECIMAL.test(text) && Number.isFinite(Number(text)) ? Number(text) : undefined;
}

function checkUnicode(text: unknown, path: string): void {
  if (typeof text === "string" && LONE_SURROGATE.test(text))
    throw new EncodingError(`${nameOf(path)} is not valid Unicode`);
}

function toWire(type: Type, value: unknown, mayBeUnknown: boolean, path: string): unknown {
  if (value === undefined || value === null) return null;
  if (mayBeUnknown && typeof value === "string" && !isKnown(value)) return UNKNOWN;
  checkUnicode(value, path);
  const inner = (of: Type, member: unknown, key: string | number): unknown => {
    checkUnicode(key, path);
    return toWire(of, member, mayBeUnknown, `${path}.${key}`);
  };
  let wire: unknown;
  if (type.kind === "object") {
    if (isObject(value))
      wire = mapEntries(type.attributes, (attribute, name) =>
        inner(attribute.type, ownMember(value, name) ?? emptyValueOf(attribute), name),
      );
  } else if (type.kind === "map") {
    if (isObject(value)) wire = mapEntries(value, (member, key) => inner(type.element, member, key));
  } else if ("element" in type) {
    if (Array.isArray(value)) wire = value.map((member, at) => inner(type.element, member, at));
  } else wire = primitiveOf(type.kind, value);
  if (wire === undefined) throw new EncodingError(`${nameOf(path)} is not a ${type.kind}`);
  return wire;
}

/** The library's own decoder drops the byte order mark from the start of a long text. */
const textOf = (bytes: Uint8Array, start = 0, length = bytes.length): string =>
  Buffer.from(bytes.buffer, bytes.byteOffset + start, length).toString();

const DECODING: DecoderOptions = {
  rawStrings: true,
  keyDecoder: { canBeCached: () => true, decode: (bytes, start, length) => KEY_PREFIX + textOf(bytes, start, length) },
};

const isMap = (wire: unknown): wire is Record<string, unknown> =>
  isObject(wire) && Object.getPrototypeOf(wire) === Object.prototype;

function fromWire(type: Type, wire: unknown, path: string): Json {
  if (wire === undefined || wire === null) return null;
  if (wire instanceof ExtData) return knownLater();
  if (type.kind === "object" && isMap(wire))
    return mapEntries(type.attributes, (attribute, name) =>
      fromWire(attribute.type, wire[KEY_PREFIX + name], `${path}.${name}`),
    );
  // The keys of a map stay out of the path, since the map may be sensitive as a whole.
  if (type.kind === "map" && isMap(wire))
    return Object.fromEntries(
      Object.entries(wire).map(([key, member]) => [key.slice(KEY_PREFIX.length), fromWire(type.element, member, path)]),
    );
  if ((type.kind === "list" || type.kind === "set") && Array.isArray(wire))
    return wire.map((member) => fromWire(type.element, member, path));
  // A number that no float holds exactly comes as text.
  const isPrimitive = type.kind === "string" || type.kind === "number" || type.kind === "bool";
  const value = isPrimitive ? primitiveOf(type.kind, wire instanceof Uint8Array ? textOf(wire) : wire) : undefined;
  if (value === undefined) throw new DecodingError(`${nameOf(path)} is not a ${type.kind} in the reply`);
  return value;
}

function unpacked(bytes: Uint8Array): unknown {
  try {
    // The library makes room for a whole list before it reads the first item.
    return decode(bytes, { ...DECODING, maxArrayLength: bytes.length });
  } catch {
    throw new DecodingError("the reply is not valid MessagePack");
  }
}

/** Attributes that are left out are sent as null, and those that the type lacks are dropped. A state has no unknowns. */
export function encodeValue(type: Type, value: Json | undefined, { mayBeUnknown = false } = {}): Uint8Array {
  return encode(toWire(type, value, mayBeUnknown, ""));
}

export function decodeValue(type: Type, bytes: Uint8Array | undefined): Json {
  return bytes?.length ? fromWire(type, unpacked(bytes), "") : null;
}
