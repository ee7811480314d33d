import { isDeepStrictEqual } from "node:util";
import { isParameter, mapSchema, type SchemaNode, TEMPLATE } from "../../manifests/json-schema.ts";
import { isObject } from "../../model/json.ts";

// JSON Schema, cut down to what Kubernetes calls structural. What is lost here, the operator still checks.

const KEEP_UNKNOWN = "x-kubernetes-preserve-unknown-fields";
/** No `default`, which would alter the stored spec, and no `pattern`, since Go reads another syntax. */
const LIMITS = ["enum", "minimum", "maximum", "minLength", "maxLength", "minItems", "maxItems"];

/** Any value at all. Without `nullable`, the API server would drop a null. */
export const ANY_VALUE: SchemaNode = { nullable: true, [KEEP_UNKNOWN]: true };
export const ANY_MAPPING: SchemaNode = { type: "object", [KEEP_UNKNOWN]: true };

function structural(node: SchemaNode): SchemaNode {
  const { description, type, properties, required, items, additionalProperties: others } = node;
  // A field that may never be given is kept too, so that the operator can say why.
  if (node.not) return { description: "Not supported in this API group.", ...ANY_VALUE };
  if (typeof type !== "string") return { description, ...ANY_VALUE };
  if (type === "array" && !items) return { description, ...ANY_VALUE };
  if (type !== "object") {
    const limits = LIMITS.filter((limit) => Math.abs(Number(node[limit])) !== Number.MAX_SAFE_INTEGER);
    return { description, type, items, ...Object.fromEntries(limits.map((limit) => [limit, node[limit]])) };
  }
  if (others === false) return { description, type, properties, required };
  const isTypedMap = !properties && isObject(others) && others.type !== undefined;
  return isTypedMap
    ? { description, type, additionalProperties: others }
    : { description, ...ANY_MAPPING, properties, required };
}

export function structuralSchemaOf(schema: SchemaNode): SchemaNode {
  return mapSchema(schema, structural);
}

/** Below `depth`, a block is kept whatever it holds. */
function cutAt(node: SchemaNode, depth: number): SchemaNode {
  const { description, type, properties, items } = node;
  if (items) return { ...node, items: cutAt(items, depth) };
  if (!properties) return node;
  if (depth === 0) return { description, type, [KEEP_UNKNOWN]: true };
  const inner = Object.entries(properties).map(([name, field]) => [name, cutAt(field, depth - 1)]);
  return { ...node, properties: Object.fromEntries(inner) };
}

/** The schema, with as many levels as fit in `size` characters of JSON. */
export function cutToFit(schema: SchemaNode, size: number): SchemaNode {
  const fits = (node: SchemaNode): boolean => JSON.stringify(node).length <= size;
  if (fits(schema)) return schema;
  let depth = 1;
  while (fits(cutAt(schema, depth + 1))) depth++;
  return cutAt(schema, depth);
}

/** Kubernetes has a type for "integer or text", but none for a flag, a fraction or a list that may be text. */
export function admittingTemplates(spec: SchemaNode): SchemaNode {
  const { pattern } = TEMPLATE;
  return mapSchema(spec, (node, path) => {
    if (!isParameter(path)) return node;
    // A pattern binds only text, and a minimum only numbers.
    if (node.type === "integer") return { ...node, type: undefined, "x-kubernetes-int-or-string": true, pattern };
    if (node.type !== "string") return node;
    return { description: node.description, type: "string", anyOf: node.enum && [{ enum: node.enum }, { pattern }] };
  });
}

/**
 * One schema for two versions. With no conversion, an object keeps the shape that it was written in, whichever version
 * it is read in. So a block that is a list in one and a mapping in the other has no type, and nothing in it is pruned.
 */
export function eitherOf(a: SchemaNode, b: SchemaNode): SchemaNode {
  if (isDeepStrictEqual(a, b)) return a;
  const description = a.description ?? b.description;
  if (a.items && b.items) return { description, type: "array", items: eitherOf(a.items, b.items) };
  const [one, other] = [a.items ?? a, b.items ?? b];
  if (!one.properties || !other.properties) return { description, ...ANY_VALUE };
  const properties = { ...one.properties };
  for (const [name, field] of Object.entries(other.properties))
    properties[name] = eitherOf(properties[name] ?? field, field);
  const required = one.required?.filter((name) => other.required?.includes(name));
  const isClosed = [a, b].every((node) => node.type === "object" && !node[KEEP_UNKNOWN]);
  return { description, ...(isClosed ? { type: "object" } : { [KEEP_UNKNOWN]: true }), properties, required };
}
