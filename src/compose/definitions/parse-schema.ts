// Reads the openAPIV3Schema of a definition.

import { RE2JS } from "re2js";
import * as z from "zod";
import type { FieldPath, Report } from "../../manifests/diagnostic.ts";
import { check } from "../../manifests/schema-errors.ts";
import { canonicalJson, isObject, mappingIn } from "../../model/json.ts";
import { describeExcess, OBJECT_LIMIT, subtractSize } from "../../model/limits.ts";
import { closestTo } from "../../model/suggest.ts";
import { messageOf } from "../../model/user-error.ts";
import type { Value } from "../value.ts";
import { normalise } from "./normalise.ts";
import { ANYTHING, type Schema, TEXT, TYPES } from "./schema.ts";
import { validate } from "./validate.ts";

const count = z.int().min(0);
const list = z.array(z.unknown());

/** These are used as they are written. */
const plainKeywords = z
  .object({
    type: z.enum(TYPES),
    nullable: z.boolean(),
    minimum: z.number(),
    maximum: z.number(),
    exclusiveMinimum: z.boolean(),
    exclusiveMaximum: z.boolean(),
    multipleOf: z.number().positive("must be more than 0"),
    minLength: count,
    maxLength: count,
    format: z.string(),
    minItems: count,
    maxItems: count,
    required: z.array(z.string()),
    minProperties: count,
    maxProperties: count,
  })
  .partial();

const keywords = z
  .looseObject({
    ...plainKeywords.shape,
    default: z.unknown(),
    enum: list,
    pattern: z.string(),
    items: z.unknown(),
    properties: z.looseObject({}),
    additionalProperties: z.unknown(),
    allOf: list,
    anyOf: list,
    oneOf: list,
    not: z.unknown(),
    "x-kubernetes-int-or-string": z.boolean(),
    "x-kubernetes-preserve-unknown-fields": z.boolean(),
    "x-kubernetes-embedded-resource": z.boolean(),
    "x-kubernetes-list-type": z.enum(["atomic", "set", "map"]),
    "x-kubernetes-list-map-keys": z.array(z.string()),
    "x-kubernetes-validations": list,
  })
  .partial();

const WITHOUT_EFFECT = ["description", "title", "example", "externalDocs", "uniqueItems", "x-kubernetes-map-type"];
const KEYWORDS = [...Object.keys(keywords.shape), ...WITHOUT_EFFECT];
const EMBEDDED_FIELDS = Object.entries({
  apiVersion: TEXT,
  kind: TEXT,
  metadata: { ...ANYTHING, type: "object" } as const,
});

/** `additionalProperties: true` allows any key, but Kubernetes still prunes the fields of a mapping under one. */
const ANY_SCALAR: Schema = { nullable: true };

/** Keywords that would change an object or refuse it, and that Crossplane does not copy from `spec` or `status`. */
const NOT_COPIED = ["default", "additionalProperties", "allOf", "anyOf", "not", "minProperties", "maxProperties"];
const NOT_COPIED_FROM = { spec: NOT_COPIED, status: [...NOT_COPIED, "x-kubernetes-preserve-unknown-fields"] };

export interface SchemaReport extends Report {
  /** Called for each `x-kubernetes-validations`. */
  onRules(path: FieldPath): void;
}

function compilePattern(pattern: string, path: FieldPath, report: Report): RE2JS | undefined {
  try {
    return RE2JS.compile(pattern);
  } catch (error) {
    report.error(path, `is not a regular expression in Go's syntax: ${messageOf(error).slice(0, 200)}`);
    return undefined;
  }
}

function warnOfUnknownKeywords(node: object, path: FieldPath, report: Report): void {
  for (const key of Object.keys(node).filter((key) => !KEYWORDS.includes(key))) {
    const meant = closestTo(key, KEYWORDS);
    const remedy = meant ? `Did you mean "${meant}"?` : "If it is a field, put it under properties.";
    report.warn([...path, key], `is not a schema keyword that evenkeel knows, and has no effect. ${remedy}`);
  }
}

/** The API server refuses a definition whose default does not fit its own schema. */
function withDefault(schema: Schema, given: Value, path: FieldPath, report: Report): Schema {
  const value = normalise(given, schema, path, { onUnknownField: (at, message) => report.error(at, message) });
  // Lists of defaults within lists of defaults multiply.
  const excess = subtractSize(value, { ...OBJECT_LIMIT });
  if (excess) {
    report.error(path, `with the defaults inside it, this ${describeExcess(excess, OBJECT_LIMIT)}. Make it smaller.`);
    return schema;
  }
  for (const error of validate(value, schema, path)) report.error(error.path, error.message);
  return { ...schema, default: value };
}

function parseSchema(value: unknown, path: FieldPath, report: SchemaReport): Schema {
  const checked = check(keywords, value);
  if ("errors" in checked) {
    for (const error of checked.errors) report.error([...path, ...error.path], error.message);
    return ANYTHING;
  }
  const node = checked.data;
  warnOfUnknownKeywords(node, path, report);
  if (node["x-kubernetes-validations"]?.length) report.onRules([...path, "x-kubernetes-validations"]);

  const child = (key: "items" | "additionalProperties" | "not"): Schema | undefined =>
    node[key] === undefined ? undefined : parseSchema(node[key], [...path, key], report);
  const children = (key: "allOf" | "anyOf" | "oneOf"): Schema[] | undefined =>
    node[key]?.map((part, index) => parseSchema(part, [...path, key, index], report));
  // Read from the input, because zod leaves out a key named __proto__.
  const properties = Object.entries(mappingIn(value, "properties")).map(
    ([key, property]) => [key, parseSchema(property, [...path, "properties", key], report)] as const,
  );
  const plain = plainKeywords.parse(node);
  const isEmbedded = node["x-kubernetes-embedded-resource"];
  const preservesUnknownFields = node["x-kubernetes-preserve-unknown-fields"];
  const items = child("items");
  const { additionalProperties: others } = node;

  const schema: Schema = {
    ...plain,
    required: isEmbedded ? [...new Set(["apiVersion", "kind", ...(plain.required ?? [])])] : plain.required,
    isIntOrString: node["x-kubernetes-int-or-string"],
    enum: node.enum?.length ? new Map(node.enum.map((choice) => [canonicalJson(choice), choice as Value])) : undefined,
    pattern: node.pattern === undefined ? undefined : compilePattern(node.pattern, [...path, "pattern"], report),
    // A list that preserves unknown fields preserves those of its entries.
    items: items && preservesUnknownFields ? { ...items, preservesUnknownFields } : items,
    listType: node["x-kubernetes-list-type"],
    listMapKeys: node["x-kubernetes-list-map-keys"],
    properties: new Map(isEmbedded ? withEmbeddedFields(properties) : properties),
    additionalProperties: others === true ? ANY_SCALAR : others === false ? undefined : child("additionalProperties"),
    preservesUnknownFields,
    allOf: children("allOf"),
    anyOf: children("anyOf"),
    oneOf: children("oneOf"),
    not: child("not"),
  };
  return node.default === undefined ? schema : withDefault(schema, node.default as Value, [...path, "default"], report);
}

/** An embedded resource keeps its apiVersion, kind and all of its metadata, whatever the schema lists. */
function withEmbeddedFields(properties: readonly (readonly [string, Schema])[]): (readonly [string, Schema])[] {
  return [...EMBEDDED_FIELDS, ...properties.filter(([key]) => key !== "metadata")];
}

/** The schema of a whole object. What Crossplane leaves out never reaches the API server, so it cannot be at fault. */
export function parseRootSchema(value: unknown, path: FieldPath, report: SchemaReport): Schema {
  if (!isObject(value) || !isObject(value.properties)) return parseSchema(value, path, report);
  const properties = { ...value.properties };
  for (const [field, ignored] of Object.entries(NOT_COPIED_FROM)) {
    const node = properties[field];
    if (!isObject(node)) continue;
    for (const keyword of ignored.filter((keyword) => node[keyword] !== undefined && node[keyword] !== false))
      report.warn(
        [...path, "properties", field, keyword],
        `has no effect, because Crossplane ignores it on ${field} itself. Put it on a field of ${field}.`,
      );
    properties[field] = Object.fromEntries(Object.entries(node).filter(([keyword]) => !ignored.includes(keyword)));
  }
  return parseSchema({ ...value, properties }, path, report);
}
