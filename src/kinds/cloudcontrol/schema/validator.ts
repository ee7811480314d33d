import { Ajv, type ValidateFunction } from "ajv";
import { isObject } from "../../../model/json.ts";
import type { SchemaDocument } from "./document.ts";
import { compilePattern } from "./patterns.ts";

const SCHEMA_MAPS = ["properties", "patternProperties", "definitions"];
const SUBSCHEMAS = ["items", "additionalProperties", "allOf", "anyOf", "oneOf", "contains"];
const DEMANDS = ["required", "dependencies", "minProperties"];
const CONSTRAINTS = [
  ...["$ref", "type", "enum", "const", "pattern", "minLength", "maxLength", "multipleOf"],
  ...["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"],
  ...["minItems", "maxItems", "uniqueItems", "maxProperties"],
];

/** With `complete` false, the validator accepts a state that lacks properties. */
export function compileValidator(document: SchemaDocument, complete: boolean): ValidateFunction {
  const ajv = new Ajv({
    strict: false,
    allErrors: true,
    verbose: true,
    meta: false,
    validateSchema: false,
    ownProperties: true,
    inlineRefs: false,
    multipleOfPrecision: 9,
    logger: false,
    code: { optimize: false, regExp: Object.assign((source: string) => compilePattern(source), { code: "pattern" }) },
  });
  return ajv.compile(plainSchema(document, complete) as object);
}

/** Keeps only the keywords that judge a value. */
function plainSchema(node: unknown, complete: boolean): unknown {
  if (Array.isArray(node)) return node.map((branch) => plainSchema(branch, complete));
  if (!isObject(node)) return node;
  const plain: Record<string, unknown> = {};
  for (const [keyword, value] of Object.entries(node)) {
    if (SCHEMA_MAPS.includes(keyword) && isObject(value)) {
      const entries = Object.entries(value).map(([name, inner]) => [name, plainSchema(inner, complete)]);
      plain[keyword] = Object.fromEntries(entries);
    } else if (SUBSCHEMAS.includes(keyword)) {
      // Without `required`, several branches of a `oneOf` can fit at once.
      plain[keyword === "oneOf" && !complete ? "anyOf" : keyword] = plainSchema(value, complete);
    } else if (CONSTRAINTS.includes(keyword) || (complete && DEMANDS.includes(keyword))) {
      plain[keyword] = value;
    }
  }
  return plain;
}
