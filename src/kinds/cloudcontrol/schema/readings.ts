import jsonata from "jsonata";
import type { Json, JsonObject } from "../../../model/json.ts";
import { pointerTo } from "./paths.ts";
import { tryRegExp } from "./patterns.ts";
import type { Shape } from "./shape.ts";
import { entriesOf, isList, isMap } from "./values.ts";

/** Another form in which a declared value may read back. A null value means that it may be left out. */
export interface Reading {
  readonly value: Json;
  readonly pattern?: RegExp;
}

/** By the JSON pointer of the declared value. */
export type Readings = ReadonlyMap<string, readonly Reading[]>;

const LIMITS = { timeout: 1000, stack: 200, sequence: 10_000 };
const CONSTANT = /^\s*"[^"]*"\s*$/;
const PATTERN_SYNTAX = /[*+^[{]/;

const expressions = new Map<string, jsonata.Expression>();

/** Evaluates `propertyTransform` for all that is declared. JSONata is asynchronous, and comparison is not. */
export async function readingsOf(root: Shape, desired: JsonObject): Promise<Readings> {
  const readings = new Map<string, Reading[]>();
  for (const { pointer, transform, value, scope } of transformed(root, desired, "", {})) {
    const found: Reading[] = [];
    for (const source of transform.split("$OR")) {
      const result = await evaluate(source, scope);
      if (result !== undefined) found.push({ value: result, pattern: patternOf(source, result, value) });
    }
    readings.set(pointer, found);
  }
  return readings;
}

interface Transformed {
  readonly pointer: string;
  readonly transform: string;
  readonly value: Json;
  readonly scope: JsonObject;
}

/** Some expressions start from the root and some from the enclosing object, so the scope holds the names of both. */
function* transformed(shape: Shape, value: Json, pointer: string, scope: JsonObject): Generator<Transformed> {
  if (!shape.isDescribed) return;
  if (shape.transform !== undefined) yield { pointer, transform: shape.transform, value, scope };
  if (isList(value)) {
    for (const [index, member] of value.entries()) {
      yield* transformed(shape.items, member, pointerTo(pointer, index), scope);
    }
  } else if (isMap(value)) {
    const inner = { ...scope, ...value };
    for (const [name, field] of entriesOf(value)) {
      yield* transformed(shape.property(name), field, pointerTo(pointer, name), inner);
    }
  }
}

async function evaluate(source: string, scope: JsonObject): Promise<Json | undefined> {
  try {
    const expression = expressions.get(source) ?? jsonata(source, LIMITS);
    expressions.set(source, expression);
    // JSONata marks the lists that it is given, and those that it returns, with properties of its own.
    const text = JSON.stringify(await expression.evaluate(structuredClone(scope)));
    return text === undefined ? undefined : JSON.parse(text);
  } catch {
    // A broken or runaway expression only means that the value must read back as declared.
    return undefined;
  }
}

/** Schemas do not say which results are patterns. Those that are spell the syntax out in the expression. */
function patternOf(source: string, result: Json, declared: Json): RegExp | undefined {
  if (typeof result !== "string" || result === declared || !PATTERN_SYNTAX.test(result)) return undefined;
  const literals = source.match(/"[^"]*"|'[^']*'/g) ?? [];
  if (!literals.some((literal) => PATTERN_SYNTAX.test(literal))) return undefined;
  // Java reads `[]]` as a class that holds a bracket.
  const pattern = tryRegExp(`^(?:${result.replaceAll("[]]", "\\]")})$`);
  // "Any key ARN" excuses an alias. It must not hide one ARN being swapped for another.
  return CONSTANT.test(source) && pattern?.test(String(declared)) ? undefined : pattern;
}
