// The transforms `map` and `match`. In both forms, the numbers that they give are float64.

import { Fault, quoted } from "../../go/fault.ts";
import { compileRegexp } from "../../go/regexp.ts";
import type { Value } from "../../value.ts";
import { didYouMean, type Fields } from "../fields.ts";
import { type Apply, wrongInput } from "./transform.ts";

export function readMap(fields: Fields): Apply {
  return (input) => {
    if (typeof input !== "string") throw wrongInput("text", input);
    const output = fields.get(input);
    if (output !== undefined) return output;
    const keys = Object.keys(fields.object).filter((key) => fields.has(key));
    const listed = keys.slice(0, 10).map(quoted).join(", ") + (keys.length > 10 ? " and more" : "");
    throw new Fault(`the map has no value for ${quoted(input)}.${didYouMean(input, keys) || ` It has ${listed}.`}`);
  };
}

interface Pattern {
  matches(text: string): boolean;
  readonly result: Value;
}

/** For a mistake that Crossplane accepts, and fails on only when a value reaches it. */
function failsWhenReached(fields: Fields, key: string, problem: string): () => never {
  fields.warn(key, `the patch fails if a value gets this far: ${problem}`);
  return () => {
    throw new Fault(problem);
  };
}

function readPattern(fields: Fields): Pattern {
  fields.only(["type", "literal", "regexp", "result"]);
  if (fields.form === "legacy" && !Object.hasOwn(fields.object, "result")) fields.require("result");
  const result = fields.get("result") ?? null;
  const type = fields.choice("type", ["literal", "regexp"], "literal");
  if (type) fields.require(type).ignores([type === "literal" ? "regexp" : "literal"], `the type is ${type}`);
  if (type === "regexp") {
    const regexp = fields.parsed("regexp", compileRegexp);
    return { matches: (text) => regexp?.matches(text) === true, result };
  }
  const literal = fields.text("literal");
  if (fields.form === "legacy" || fields.has("type")) return { matches: (text) => text === literal, result };
  const problem = 'function-patch-and-transform needs "type: literal" on the pattern';
  return { matches: failsWhenReached(fields, "type", problem), result };
}

function readFallback(fields: Fields): Apply {
  const value = fields.get("fallbackValue") ?? null;
  if (fields.choice("fallbackTo", ["Value", "Input"]) !== "Input") return () => value;
  if (value === null) return (input) => input;
  return failsWhenReached(fields, "fallbackValue", 'fallbackValue cannot be set with "fallbackTo: Input"');
}

export function readMatch(fields: Fields): Apply {
  fields.only(["patterns", "fallbackValue", "fallbackTo"]).requireFilled("patterns");
  const patterns = fields.list("patterns").map(readPattern);
  const fallback = readFallback(fields);
  return (input, warn) => {
    if (typeof input !== "string") throw wrongInput("text", input);
    const pattern = patterns.find(({ matches }) => matches(input));
    return pattern ? pattern.result : fallback(input, warn);
  };
}
