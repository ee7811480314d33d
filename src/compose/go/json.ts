// Go's encoding/json.

import { Unknown } from "../value.ts";
import { Fault, joinWithinLimit } from "./fault.ts";
import { fromGo, type GoValue, isSlice, sortedEntries } from "./value.ts";

/** Go escapes what is special in HTML. */
function marshalString(text: string): string {
  const escaped = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return JSON.stringify(text).replace(/[<>&\u2028\u2029]/g, escaped);
}

export function marshal(value: GoValue): string {
  if (typeof value === "string") return marshalString(value);
  if (typeof value === "number") return Object.is(value, -0) ? "-0" : String(fromGo(value));
  if (value === null || typeof value !== "object") return String(value);
  if (value instanceof Unknown) return marshalString(value.text);
  if (isSlice(value)) return `[${joinWithinLimit(value, ",", marshal)}]`;
  return `{${joinWithinLimit(sortedEntries(value), ",", ([key, member]) => `${marshalString(key)}:${marshal(member)}`)}}`;
}

/** Every number is a float64. */
export function unmarshal(text: string): GoValue {
  let parsed: GoValue;
  try {
    parsed = JSON.parse(text);
  } catch {
    throw new Fault("the text is not valid JSON");
  }
  return fromGo(parsed);
}
