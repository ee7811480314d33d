import type { Json, JsonObject } from "../../../model/json.ts";

export { documentIn } from "../../../model/json-text.ts";

export type Scalar = string | number | boolean;

export function isMap(value: Json | undefined): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function isList(value: Json | undefined): value is readonly Json[] {
  return Array.isArray(value);
}

export function isScalar(value: Json | undefined): value is Scalar {
  return value !== undefined && typeof value !== "object";
}

/** Null means "not set" to Cloud Control, so such entries are left out. */
export function entriesOf(map: JsonObject): [string, Json][] {
  return Object.entries(map).filter((entry): entry is [string, Json] => entry[1] !== undefined && entry[1] !== null);
}

/** Own entries only, since a map's key may be `constructor`. */
export function fieldOf(value: Json | undefined, name: string): Json | undefined {
  return isMap(value) && Object.hasOwn(value, name) ? (value[name] ?? undefined) : undefined;
}

export function valueAt(value: Json | undefined, names: readonly string[]): Json | undefined {
  return names.reduce(fieldOf, value);
}

export function withValueAt(map: JsonObject, [name, ...rest]: readonly string[], value: Json): JsonObject {
  if (name === undefined) return map;
  const inner = fieldOf(map, name);
  return { ...map, [name]: rest.length === 0 ? value : withValueAt(isMap(inner) ? inner : {}, rest, value) };
}

/** Whether a value is an IAM policy. A WAF rule has a `Statement` too, but no `Effect` in it. */
export function isPolicy(value: Json | undefined): boolean {
  const statement = fieldOf(value, "Statement");
  return (isList(statement) ? statement : [statement]).some((one) => fieldOf(one, "Effect") !== undefined);
}
