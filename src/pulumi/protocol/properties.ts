// On the wire, an unknown is one of a few fixed strings, and any other special value is an object with a signature.

import { isObject, type Json, type JsonObject } from "../../model/json.ts";
import { UserError } from "../../model/user-error.ts";
import { decodeStruct, encodeStruct } from "../../protobuf/struct.ts";
import { isPropertyList, isPropertyMap, type PropertyMap, type PropertyValue, Secret, UNKNOWN } from "../values.ts";

const SIGNATURE = "4dabf18193072939515e22adb298388d";
const SECRET = "1b47061264138c4ac30d75fd1eb44270";
const OUTPUT = "d0e6a833031e9bbcd3f4e8bde6ca49a4";
const RESOURCE_REFERENCE = "5cf8f73096256a8f31e491e813e4eb8e";
const REFUSED = new Map<Json, string>([
  ["c44067f5952c0a294b673a41bacd8c17", "an asset"],
  ["0def7320c3a5731c473e5ecbe6d01bc7", "an archive"],
]);

const UNKNOWN_STRING = "04da6b54-80e4-46f7-96ec-b56ff0331ba9";
/** There is one for each type of value. */
const UNKNOWNS = new Set([
  UNKNOWN_STRING,
  "1c4a061d-8072-4f0a-a4cb-0ff528b18fe7",
  "3eeb2bf0-c639-47a8-9e75-3b44932eb421",
  "6a19a0b0-7e62-4c92-b797-7f8e31da9cc2",
  "030794c1-ac77-496b-92df-f27374a8bd58",
  "e48ece36-62e2-4504-bad9-02848725956a",
  "dd056dcd-154b-4c76-9bd3-c8f88648b5ff",
]);

/** The keys inside a secret are secret too, so a path ends where a secret starts. */
interface Position {
  readonly path: string;
  readonly isSecret?: boolean;
}

const step = (position: Position, text: string): Position =>
  position.isSecret ? position : { path: position.path + text };

function fromSigned(object: JsonObject, signature: Json, position: Position): PropertyValue {
  const { value, id, urn = null } = object;
  if (signature === SECRET) return new Secret(fromJson(value ?? null, { ...position, isSecret: true }));
  if (signature === OUTPUT) {
    const isSecret = object.secret === true;
    const known = value === undefined ? UNKNOWN : fromJson(value, isSecret ? { ...position, isSecret } : position);
    return isSecret ? new Secret(known) : known;
  }
  // A reference stands for its resource's id. That is empty until the resource exists, and a component has none.
  if (signature === RESOURCE_REFERENCE) return id === "" ? UNKNOWN : fromJson(id ?? urn, position);
  const what = REFUSED.get(signature) ?? "a special value of Pulumi's";
  throw new UserError(`${position.path} holds ${what}, which evenkeel does not take. Pass its content as a string.`);
}

function fromJson(value: Json, position: Position): PropertyValue {
  if (typeof value === "string") return UNKNOWNS.has(value) ? UNKNOWN : value;
  if (Array.isArray(value)) return value.map((item, index) => fromJson(item, step(position, `[${index}]`)));
  if (!isObject(value)) return value;
  const object = value as JsonObject;
  const signature = object[SIGNATURE];
  return signature === undefined ? fromObject(object, position) : fromSigned(object, signature, position);
}

function fromObject(object: JsonObject, position: Position): PropertyMap {
  const dot = position.path === "" ? "" : ".";
  return Object.fromEntries(
    Object.entries(object).map(([key, item]) => [key, fromJson(item ?? null, step(position, dot + key))]),
  );
}

function toJson(value: PropertyValue): Json {
  if (value === UNKNOWN) return UNKNOWN_STRING;
  if (value instanceof Secret) return { [SIGNATURE]: SECRET, value: toJson(value.reveal()) };
  if (isPropertyList(value)) return value.map(toJson);
  return isPropertyMap(value) ? toObject(value) : value;
}

function toObject(properties: PropertyMap): JsonObject {
  return Object.fromEntries(
    Object.entries(properties).flatMap(([key, item]) => (item === undefined ? [] : [[key, toJson(item)]])),
  );
}

export function decodeProperties(bytes: Uint8Array | undefined): PropertyMap {
  return fromObject(decodeStruct(bytes), { path: "" });
}

export function encodeProperties(properties: PropertyMap): Uint8Array {
  return encodeStruct(toObject(properties));
}
