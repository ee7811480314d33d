// Applies one patch. What follows from a missing field or a fault differs between the two forms.

import { type FieldPath, formatPath } from "../../manifests/diagnostic.ts";
import { DEEPEST } from "../../model/json.ts";
import { checkSize, Fault } from "../go/fault.ts";
import { fromGo, type GoValue, withIntegers } from "../go/value.ts";
import type { Result } from "../step.ts";
import { isValueList, mapUnknowns, Unknown, unknownsIn, type Value, type ValueObject } from "../value.ts";
import { expandWildcards, getValue, setValue } from "./field-path.ts";
import { merge } from "./merge.ts";
import type { Patch } from "./read-patch.ts";

export interface Source {
  readonly object: ValueObject;
  /** Whether Go holds its whole numbers as int64. If not, every number is a float64. */
  readonly hasIntegers: boolean;
}

export type Outcome =
  | { readonly kind: "set"; readonly target: ValueObject; readonly fields: readonly FieldPath[]; readonly size: number }
  | { readonly kind: "absent"; readonly field: FieldPath }
  | { readonly kind: "failed"; readonly message: string; readonly at: FieldPath };

/** Roughly the length of its JSON. It stops at the limits, since shared parts can make a value far larger than its memory. */
function sizeOf(value: Value | undefined, depth: number): number {
  if (depth > DEEPEST) throw new Fault(`the result is nested deeper than the limit of ${DEEPEST} levels`);
  if (typeof value === "string") return value.length + 1;
  if (value instanceof Unknown) return value.text.length + 1;
  if (typeof value !== "object" || value === null) return 1;
  let size = 1;
  for (const [key, member] of Object.entries(value)) {
    size += (isValueList(value) ? 0 : key.length) + sizeOf(member, depth + 1);
    checkSize(size);
  }
  return size;
}

function read(object: ValueObject, path: FieldPath): Value | undefined {
  const value = getValue(object, path);
  if (typeof value !== "object" || value instanceof Unknown) return value;
  sizeOf(value, 0);
  return unknownsIn(value).length === 0 ? value : mapUnknowns(value, (unknown) => unknown.at([]));
}

type Failure = Extract<Outcome, { kind: "failed" }>;

function failure(error: unknown, doing: string, at: FieldPath): Failure {
  if (!(error instanceof Fault)) throw error;
  return { kind: "failed", message: `cannot ${doing}: ${error.message}`, at };
}

function transform(patch: Patch, input: Value, hasIntegers: boolean, results: Result[]): { value: Value } | Failure {
  if (patch.transforms.length === 0) return { value: input };
  let unknowns = unknownsIn(input);
  let value: GoValue = hasIntegers ? withIntegers(input) : input;
  let current = patch.at;
  try {
    for (const { at, apply, keepsText } of patch.transforms) {
      current = at;
      if (unknowns.length > 0 && !keepsText) value = Unknown.from(unknowns);
      else value = apply(value, (message) => results.push({ severity: "warning", message, at }));
      if (typeof value === "string") checkSize(value.length);
      if (typeof value === "string" && unknowns.length > 0) value = Unknown.from(unknowns, value);
      if (value instanceof Unknown) unknowns = [value];
    }
    return { value: fromGo(value) };
  } catch (error) {
    return failure(error, `transform ${patch.sources.map(formatPath).join(", ")}`, current);
  }
}

function write(patch: Patch, value: Value, original: ValueObject): Outcome {
  if (patch.target.length === 0) return { kind: "set", target: original, fields: [], size: 0 };
  const fields = patch.hasWildcards ? expandWildcards(original, patch.target) : [patch.target];
  if (fields === undefined) return { kind: "absent", field: patch.target };
  if (fields.length === 0) throw new Fault("a wildcard sets only fields that exist, and it matches none");
  const size = sizeOf(value, patch.target.length) * fields.length;
  checkSize(size);
  let target = original;
  for (const field of fields)
    target = setValue(target, field, patch.merge ? merge(getValue(target, field), value, patch.merge) : value);
  return { kind: "set", target, fields, size };
}

/** Warnings are added to `results`. */
export function applyPatch(patch: Patch, source: Source, target: ValueObject, results: Result[]): Outcome {
  const inputs: Value[] = [];
  for (const field of patch.sources) {
    try {
      const input = read(source.object, field);
      if (input === undefined) return { kind: "absent", field };
      inputs.push(input);
    } catch (error) {
      return failure(error, `read ${formatPath(field)}`, patch.at);
    }
  }
  const output = transform(patch, patch.isCombine ? inputs : (inputs[0] ?? null), source.hasIntegers, results);
  if ("kind" in output) return output;
  const value = patch.isRequired ? mapUnknowns(output.value, (unknown) => unknown.required()) : output.value;
  try {
    return write(patch, value ?? null, target);
  } catch (error) {
    return failure(error, `set ${formatPath(patch.target)}`, patch.at);
  }
}
