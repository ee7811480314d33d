import * as z from "zod";
import { type FieldPath, formatPath } from "../../manifests/diagnostic.ts";
import { check, type FieldError } from "../../manifests/schema-errors.ts";
import { abridged } from "../../model/collections.ts";
import { asText, canonicalJson } from "../../model/json.ts";
import { closestTo } from "../../model/suggest.ts";
import { isKnown } from "../../model/values.ts";
import { fieldOf, isValueList, isValueObject, Unknown, unknownsIn, type Value, type ValueObject } from "../value.ts";
import { formatNamed } from "./formats.ts";
import { fieldSchema, fieldsOf, type Schema } from "./schema.ts";

const LONGEST_QUOTED = 60;
const shortened = (text: string): string =>
  text.length > LONGEST_QUOTED ? `${text.slice(0, LONGEST_QUOTED)}...` : text;
const hasUnknowns = (value: Value): boolean => unknownsIn(value).length > 0 || !isKnown(value);

/** `wording` is only for the message, so that it is the one that a managed resource gets. */
const TYPE_CHECKS: Readonly<Record<NonNullable<Schema["type"]>, { is(value: Value): boolean; wording: z.ZodType }>> = {
  string: { is: (value) => typeof value === "string", wording: z.string() },
  integer: { is: Number.isInteger, wording: z.int() },
  number: { is: Number.isFinite, wording: z.number() },
  boolean: { is: (value) => typeof value === "boolean", wording: z.boolean() },
  array: { is: isValueList, wording: z.array(z.unknown()) },
  object: { is: isValueObject, wording: z.object({}) },
};

function typeProblem(value: Value, { type, isIntOrString }: Schema): string | undefined {
  if (isIntOrString)
    return typeof value === "string" || Number.isInteger(value) ? undefined : "expected a whole number or text.";
  if (type === undefined || TYPE_CHECKS[type].is(value)) return undefined;
  const checked = check(TYPE_CHECKS[type].wording, value);
  return "errors" in checked ? checked.errors[0]?.message : `expected the type ${type}.`;
}

const listed = (choices: ReadonlyMap<string, Value>): string =>
  abridged([...choices.values()].map((choice) => shortened(asText(choice))));

function enumProblem(value: Value, choices: Schema["enum"]): string | undefined {
  if (!choices || choices.has(canonicalJson(value)) || hasUnknowns(value)) return undefined;
  const texts = [...choices.values()].filter((choice) => typeof choice === "string");
  const meant = typeof value === "string" ? closestTo(value, texts) : undefined;
  const found = typeof value === "string" ? `the text ${JSON.stringify(shortened(value))}` : shortened(asText(value));
  return `expected one of ${listed(choices)}, but found ${found}.${meant ? ` Did you mean ${shortened(meant)}?` : ""}`;
}

function numberProblem(value: number, schema: Schema): string | undefined {
  const { minimum, maximum, exclusiveMinimum, exclusiveMaximum, multipleOf } = schema;
  if (minimum !== undefined && (exclusiveMinimum ? value <= minimum : value < minimum))
    return `must be ${exclusiveMinimum ? "more than" : "at least"} ${minimum}`;
  if (maximum !== undefined && (exclusiveMaximum ? value >= maximum : value > maximum))
    return `must be ${exclusiveMaximum ? "less than" : "at most"} ${maximum}`;
  if (multipleOf === undefined) return undefined;
  // 0.3 / 0.1 is not quite 3.
  const times = value / multipleOf;
  return Math.abs(times - Math.round(times)) > 1e-9 ? `must be a multiple of ${multipleOf}` : undefined;
}

function sizeProblem(size: number, [one, many]: readonly [string, string], least = 0, most = size): string | undefined {
  if (size < least) return `must have at least ${least} ${least === 1 ? one : many}`;
  return size > most ? `may have at most ${most} ${most === 1 ? one : many}` : undefined;
}

/** The text is never quoted, since it may be a password. */
function textProblem(text: string, { minLength, maxLength, pattern, format }: Schema): string | undefined {
  if (!isKnown(text)) return undefined;
  if (pattern && !pattern.test(text)) return `must match the pattern ${shortened(pattern.pattern())}`;
  const known = format === undefined ? undefined : formatNamed(format);
  if (known && !known.test(text)) return `must be ${known.description}`;
  if (minLength === undefined && maxLength === undefined) return undefined;
  return sizeProblem([...text].length, ["character", "characters"], minLength, maxLength);
}

function ownProblem(value: Value, schema: Schema): string | undefined {
  if (typeof value === "number") return numberProblem(value, schema);
  if (typeof value === "string") return textProblem(value, schema);
  if (isValueList(value)) return sizeProblem(value.length, ["entry", "entries"], schema.minItems, schema.maxItems);
  if (!isValueObject(value)) return undefined;
  return sizeProblem(fieldsOf(value).length, ["field", "fields"], schema.minProperties, schema.maxProperties);
}

function repeatedEntries(list: readonly Value[], schema: Schema, path: FieldPath): FieldError[] {
  const { listType, listMapKeys = [] } = schema;
  if (listType !== "set" && listType !== "map") return [];
  const seen = new Map<string, number>();
  return list.flatMap((item, index) => {
    if (listType === "map" && !isValueObject(item)) return [];
    const identity = listType === "set" ? item : listMapKeys.map((key) => fieldOf(item, key) ?? null);
    if (hasUnknowns(identity)) return [];
    const key = canonicalJson(identity);
    const first = seen.get(key);
    if (first === undefined) {
      seen.set(key, index);
      return [];
    }
    const problem = listType === "set" ? "repeats" : `has the same ${listMapKeys.join(" and ")} as`;
    return [{ path: [...path, index], message: `${problem} entry [${first}]. Remove one of them.` }];
  });
}

function listErrors(list: readonly Value[], schema: Schema, path: FieldPath): FieldError[] {
  const { items } = schema;
  const inItems = items ? list.flatMap((item, index) => validate(item, items, [...path, index])) : [];
  return [...inItems, ...repeatedEntries(list, schema, path)];
}

function objectErrors(object: ValueObject, schema: Schema, path: FieldPath): FieldError[] {
  const missing = (schema.required ?? [])
    .filter((key) => fieldOf(object, key) === undefined)
    .map((key) => {
      const choices = schema.properties?.get(key)?.enum;
      return { path: [...path, key], message: choices ? `is required: one of ${listed(choices)}` : "is required" };
    });
  const inFields = fieldsOf(object).flatMap(([key, value]) => {
    const child = fieldSchema(schema, key);
    return child ? validate(value, child, [...path, key]) : [];
  });
  return [...missing, ...inFields];
}

/** `isExclusive` is true for `oneOf`. */
function alternativesProblem(value: Value, alternatives: readonly Schema[], isExclusive: boolean): string | undefined {
  if (alternatives.length === 0) return undefined;
  const failures = alternatives.flatMap((alternative) => validate(value, alternative, []).slice(0, 1));
  const matches = alternatives.length - failures.length;
  if (matches === 0) {
    const reasons = failures.map(({ path, message }) => shortened(`${formatPath(path)} ${message}`.trim()));
    return `matches none of the schema's alternatives: ${abridged(reasons, "; or ")}`;
  }
  // An unknown value passes every alternative, though it may come to pass only one.
  if (matches === 1 || !isExclusive || hasUnknowns(value)) return undefined;
  const fields = new Set(alternatives.flatMap(({ required = [] }) => required));
  const given = [...fields].filter((key) => fieldOf(value, key) !== undefined);
  const remedy = given.length > 1 ? ` It has ${abridged(given)}: remove what you do not need.` : "";
  return `matches ${matches} of the schema's alternatives, but must match exactly one.${remedy}`;
}

function combinedProblem(value: Value, { anyOf = [], oneOf = [], not }: Schema): string | undefined {
  if (not && !hasUnknowns(value) && validate(value, not, []).length === 0)
    return 'matches what the schema forbids with "not".';
  return alternativesProblem(value, anyOf, false) ?? alternativesProblem(value, oneOf, true);
}

/** The faults of a value that has been pruned and defaulted. An `Unknown` has none. */
export function validate(value: Value, schema: Schema, path: FieldPath): FieldError[] {
  if (value instanceof Unknown || value === schema.default || (value === null && schema.nullable)) return [];
  const wrongType = typeProblem(value, schema);
  if (wrongType) return [{ path, message: wrongType }];
  const message = enumProblem(value, schema.enum) ?? ownProblem(value, schema) ?? combinedProblem(value, schema);
  return [
    ...(message === undefined ? [] : [{ path, message }]),
    ...(isValueList(value) ? listErrors(value, schema, path) : []),
    ...(isValueObject(value) ? objectErrors(value, schema, path) : []),
    ...(schema.allOf ?? []).flatMap((part) => validate(value, part, path)),
  ];
}
