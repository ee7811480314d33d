import { canonicalJson, isObject, type Json, type JsonObject } from "../../../model/json.ts";
import { documentIn } from "../../../model/json-text.ts";
import { type Fields, mapFields } from "./fields.ts";

/** The provider does not tell these apart from a value that is not set. */
export function isZero(value: Json | undefined): boolean {
  return !value || (Array.isArray(value) && value.length === 0);
}

function comparable(value: Json | undefined): unknown {
  if (Array.isArray(value)) return value.map(comparable);
  if (!isObject(value)) return documentIn(value) ? `json ${canonicalJson(documentIn(value))}` : String(value);
  const members = Object.entries(value as JsonObject).filter(([, member]) => !isZero(member));
  return Object.fromEntries(members.map(([key, member]) => [key, comparable(member)]));
}

/** The same for values that differ only in zero values, in the layout of JSON text, or as 5 does from "5". */
export function comparisonKeyOf(value: Json | undefined): string {
  return isZero(value) ? "" : canonicalJson(comparable(value));
}

export const isSame = (a: Json | undefined, b: Json | undefined): boolean =>
  a === b || comparisonKeyOf(a) === comparisonKeyOf(b);

function sorted(members: readonly Json[]): Json[] {
  const keyed = members.map((member) => ({ member, key: comparisonKeyOf(member) }));
  return keyed.sort((a, b) => (a.key < b.key ? -1 : 1)).map(({ member }) => member);
}

/** The arguments in a state, with each set in one order, and no empty list or map. */
export function argumentsIn(fields: Fields, state: JsonObject): JsonObject {
  return mapFields(fields, state, ({ type, readOnly, writeOnly }, value) => {
    const isEmpty = "element" in type && typeof value === "object" && Object.keys(value ?? {}).length === 0;
    if (readOnly || writeOnly || isEmpty) return undefined;
    return type.kind === "set" && Array.isArray(value) ? sorted(value) : value;
  });
}
