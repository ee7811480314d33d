import { type Json, sameJson } from "../../../model/json.ts";
import type { Shape } from "../schema/shape.ts";
import { entriesOf, fieldOf, isList, isMap, isScalar } from "../schema/values.ts";

const OFF = /^(|false|disabled|none|off)$/i;
const SWITCHES = ["Enabled", "Enable"];

/** Whether a value says no more than its absence would: it is the default, or empty, or off. Zero is a real value. */
export function saysNothing(shape: Shape, value: Json): boolean {
  const fallback = shape.keyword("default");
  if (fallback !== undefined && sameJson(value, fallback)) return true;
  if (isScalar(value)) {
    if (fallback !== undefined) return String(value) === String(fallback);
    // In a map of the user's own, such as environment variables, an entry counts whatever it holds.
    return shape.name !== "" && OFF.test(String(value));
  }
  if (!isMap(value)) return !isList(value) || value.length === 0;
  if (isMarker(shape)) return false;
  return entriesOf(value).every(([name, inner]) => saysNothing(shape.property(name), inner));
}

/** Whether a read may leave this declared value out although it took effect. */
export function mayBeOmitted(shape: Shape, value: Json): boolean {
  const isSwitchedOff = SWITCHES.some((name) => {
    const state = fieldOf(value, name);
    return String(state) === "false" && saysNothing(shape.property(name), false);
  });
  return isSwitchedOff || shape.is("deprecated") || shape.correction.unreturned === true || saysNothing(shape, value);
}

/** An object that can hold nothing speaks by being there. */
function isMarker(shape: Shape): boolean {
  const isClosed = shape.keyword("additionalProperties") === false && !shape.keyword("patternProperties");
  return isClosed && shape.propertyNames.length === 0;
}
