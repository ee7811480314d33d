import { type Json, sameJson } from "../../../model/json.ts";
import type { Shape } from "../schema/shape.ts";
import { entriesOf, fieldOf, isList, isMap, isScalar } from "../schema/values.ts";

const OFF = /^(|false|disabled|none|off)$/i;
const DESCRIBED_DEFAULT =
  /(?:^|[.\n]\s*)(?:The default(?: value)? is|Default(?: value)?(?::| is)|Defaults to) +[`"']*([\w.-]*\w)[`"']*(?: (?:seconds|minutes|days))?\.?(?:\s*$|\s*\n|(?<=\.) )/;
const SWITCHES = ["Enabled", "Enable"];

/** Whether a value means the same as no value: it is the default, or empty, or off. Zero is a real value. */
export function equalsUnset(shape: Shape, value: Json): boolean {
  const fallback = shape.keyword("default");
  if (fallback !== undefined && sameJson(value, fallback)) return true;
  if (isScalar(value)) {
    if (fallback !== undefined) return String(value) === String(fallback);
    // In a map of the user's own, such as environment variables, an entry counts whatever it holds.
    return shape.name !== "" && OFF.test(String(value));
  }
  if (!isMap(value)) return !isList(value) || value.length === 0;
  if (isMarker(shape)) return false;
  return entriesOf(value).every(([name, inner]) => equalsUnset(shape.property(name), inner));
}

/** Whether a read may leave this declared value out although it took effect. */
export function mayBeOmitted(shape: Shape, value: Json): boolean {
  const isSwitchedOff = SWITCHES.some((name) => {
    const state = fieldOf(value, name);
    return String(state) === "false" && equalsUnset(shape.property(name), false);
  });
  if (isScalar(value) && String(value) === describedDefault(shape)) return true;
  return isSwitchedOff || shape.is("deprecated") || shape.correction.unreturned === true || equalsUnset(shape, value);
}

/** Where an object has both `Gte` and `GreaterThanOrEqual`, reads use the long name. */
export function abbreviates({ propertyNames }: Shape, short: string, long: string): boolean {
  if (!/^[A-Z][a-z]{1,2}$/.test(short) || ![short, long].every((name) => propertyNames.includes(name))) return false;
  // The initials of its words, and then more of the last one, as in `Neq` for `NotEquals`.
  const words = long.split(/(?=[A-Z])/).filter((word) => word !== "Or");
  const [letters, initials] = [short.toLowerCase(), words.map((word) => word[0]?.toLowerCase()).join("")];
  return letters === initials + (words.at(-1) ?? "").slice(1, 1 + Math.max(0, letters.length - initials.length));
}

/** Few schemas use `default`. Many more state it in prose, which counts only if it names one value with no condition. */
function describedDefault(shape: Shape): string | undefined {
  if (shape.keyword("default") !== undefined) return undefined;
  const description = shape.keyword("description") ?? "";
  return description.match(/\bdefaults?\b/gi)?.length === 1 ? DESCRIBED_DEFAULT.exec(description)?.[1] : undefined;
}

/** For an object that can have no properties, its presence is the setting. */
function isMarker(shape: Shape): boolean {
  const isClosed = shape.keyword("additionalProperties") === false && !shape.keyword("patternProperties");
  return isClosed && shape.propertyNames.length === 0;
}
