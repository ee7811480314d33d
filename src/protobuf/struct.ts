// google.protobuf.Struct. Maps are declared as the lists that they are on the wire, so that `__proto__` is an ordinary key.
// Nested values are declared as bytes, so that the limit on depth is that of a manifest.

import protobuf from "protobufjs";
import { DEEPEST, isObject, type Json, type JsonObject } from "../model/json.ts";
import { TOO_DEEP } from "../model/limits.ts";

const { root } = protobuf.parse(`
syntax = "proto3";
message Struct { message Field { string key = 1; Value value = 2; } repeated Field fields = 1; }
message List { repeated Value values = 1; }
message Value { oneof kind { int32 nothing = 1; double number = 2; string text = 3; bool flag = 4; bytes struct = 5; bytes list = 6; } }
`);
const [STRUCT, LIST] = [root.lookupType("Struct"), root.lookupType("List")];

interface ValueMessage {
  readonly nothing?: number;
  readonly number?: number;
  readonly text?: string;
  readonly flag?: boolean;
  readonly struct?: Uint8Array;
  readonly list?: Uint8Array;
}

type ByName<Item> = Readonly<Record<string, Item>>;

export type Entries<Item> = readonly { readonly key?: string; readonly value?: Item }[];

/** protobufjs would write half of a surrogate pair as invalid UTF-8, for which the reader refuses the whole message. */
const wellFormed = (text: string): string => text.replace(/\p{Cs}/gu, "\ufffd");

export function toEntries<From, To>(items: ByName<From | undefined>, convert: (item: From) => To): Entries<To> {
  return Object.entries(items).flatMap(([key, item]) =>
    item === undefined ? [] : [{ key: wellFormed(key), value: convert(item) }],
  );
}

/** Sorted, since Go writes a map in a different order each time. */
export function fromEntries<From, To>(
  entries: Entries<From> | undefined,
  convert: (item: From | undefined) => To,
): ByName<To> {
  const pairs = (entries ?? []).map(({ key = "", value }) => [key, convert(value)] as const);
  return Object.fromEntries(pairs.sort(([a], [b]) => (a < b ? -1 : Number(a > b))));
}

function encodeValue(value: Json): ValueMessage {
  if (typeof value === "string") return { text: wellFormed(value) };
  if (typeof value === "number") return { number: value };
  if (typeof value === "boolean") return { flag: value };
  if (Array.isArray(value)) return { list: LIST.encode({ values: value.map(encodeValue) }).finish() };
  return isObject(value) ? { struct: encodeStruct(value as JsonObject) } : { nothing: 0 };
}

export function encodeStruct(object: JsonObject): Uint8Array {
  return STRUCT.encode({ fields: toEntries(object, encodeValue) }).finish();
}

function decodeValue({ number, text, flag, struct, list }: ValueMessage, depth: number): Json {
  if (depth > DEEPEST) throw new Error(`a value ${TOO_DEEP}`);
  if (number !== undefined && !Number.isFinite(number)) throw new Error(`${number} is not a number that JSON allows`);
  if (struct) return decodeStruct(struct, depth);
  if (!list) return text ?? number ?? flag ?? null;
  const { values = [] }: { values?: ValueMessage[] } = LIST.toObject(LIST.decode(list));
  return values.map((item) => decodeValue(item, depth + 1));
}

export function decodeStruct(bytes: Uint8Array | undefined, depth = 0): JsonObject {
  const { fields }: { fields?: Entries<ValueMessage> } = bytes ? STRUCT.toObject(STRUCT.decode(bytes)) : {};
  return fromEntries(fields, (value = {}) => decodeValue(value, depth + 1));
}
