import type { Json } from "../../../model/json.ts";
import type { Shape } from "./shape.ts";
import { documentIn, isList, isMap } from "./values.ts";

export const NUMERAL = /^-?\d+(\.\d+)?(e[+-]?\d+)?$/i;

/** Gives each scalar the type that the schema asks for, where that loses nothing, and drops properties set to null. */
export function coerce(shape: Shape, value: Json): Json {
  if (value === null || !shape.isDescribed) return value;
  if (isList(value)) return value.map((member) => coerce(shape.items, member));
  if (isMap(value)) {
    return Object.fromEntries(
      Object.entries(value).flatMap(([name, inner]) => {
        const property = shape.property(name);
        return inner === undefined || (inner === null && property.name !== "") ? [] : [[name, coerce(property, inner)]];
      }),
    );
  }

  const { types } = shape;
  if (types.has(typeof value) || (types.has("integer") && Number.isInteger(value))) return value;
  if (typeof value !== "string") return types.has("string") ? String(value) : value;
  if (types.has("boolean") && /^(true|false)$/i.test(value)) return value.toLowerCase() === "true";
  if ((types.has("number") || types.has("integer")) && NUMERAL.test(value)) {
    return Math.abs(Number(value)) <= Number.MAX_SAFE_INTEGER ? Number(value) : value;
  }
  const document = documentIn(value);
  return types.has("object") && shape.propertyNames.length === 0 && isMap(document) ? document : value;
}
