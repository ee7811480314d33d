import * as z from "zod";
import { isObject } from "../model/json.ts";
import type { ConfigDialect } from "./config-sources.ts";
import type { Dialect } from "./dialect.ts";
import { objectSchemaOf } from "./envelope.ts";

export interface SchemaNode {
  type?: string;
  description?: string;
  properties?: Record<string, SchemaNode>;
  required?: string[];
  items?: SchemaNode;
  additionalProperties?: SchemaNode | boolean;
  [keyword: string]: unknown;
}

/** Rebuilds a schema from the leaves up. */
export function mapSchema(
  node: SchemaNode,
  change: (node: SchemaNode, path: readonly string[]) => SchemaNode,
  path: readonly string[] = [],
): SchemaNode {
  const { properties, items, additionalProperties: others } = node;
  const inner = {
    ...(properties && {
      properties: Object.fromEntries(
        Object.entries(properties).map(([name, child]) => [name, mapSchema(child, change, [...path, name])]),
      ),
    }),
    ...(items && { items: mapSchema(items, change, [...path, "*"]) }),
    ...(isObject(others) && { additionalProperties: mapSchema(others, change, [...path, "*"]) }),
  };
  return change({ ...node, ...inner }, path);
}

/** The schema of `spec` as its author writes it, with descriptions. Rules that span fields are left to `validate`. */
export function specSchemaOf(dialect: Dialect | ConfigDialect): SchemaNode {
  const settings = { io: "input", unrepresentable: "any", target: "draft-07" } as const;
  const whole = "target" in dialect ? objectSchemaOf(dialect) : z.object({ spec: dialect.spec });
  const { spec = {} } = (z.toJSONSchema(whole, settings) as SchemaNode).properties ?? {};
  // The description goes first, where a reader looks for it.
  return mapSchema({ ...spec, description: dialect.description }, ({ propertyNames: _names, description, ...node }) =>
    description === undefined ? node : { description, ...node },
  );
}

export const TEMPLATE = { type: "string", pattern: "\\$\\{(ref|secret):" };

/** Whether a path from `spec` leads to where evenkeel's own groups take templates. */
export function isParameter([block, field]: readonly string[]): boolean {
  return field !== undefined && (block === "forProvider" || block === "initProvider");
}

function allowingTemplates(node: SchemaNode, path: readonly string[]): SchemaNode {
  const takesAnyText = node.type === undefined || (node.type === "string" && !node.enum);
  return isParameter(path) && !takesAnyText ? { description: node.description, if: TEMPLATE, else: node } : node;
}

/** One schema for editors, which checks each object of our kinds by its apiVersion and kind, and passes all others. */
export function editorSchemaOf(dialects: readonly (Dialect | ConfigDialect)[]): SchemaNode {
  const namesOf = (field: "apiVersion" | "kind"): SchemaNode => ({
    type: "string",
    examples: [...new Set(dialects.map((dialect) => dialect[field]))],
  });
  const cases = dialects.map((dialect) => {
    const spec = specSchemaOf(dialect);
    const isOurs = "family" in dialect && dialect.family === "evenkeel";
    return {
      if: {
        properties: { apiVersion: { const: dialect.apiVersion }, kind: { const: dialect.kind } },
        required: ["apiVersion", "kind"],
      },
      // biome-ignore lint/suspicious/noThenProperty: it is a keyword of JSON Schema
      then: { properties: { spec: isOurs ? mapSchema(spec, allowingTemplates) : spec }, required: ["metadata"] },
    };
  });
  const properties = { apiVersion: namesOf("apiVersion"), kind: namesOf("kind") };
  return { $schema: "http://json-schema.org/draft-07/schema#", title: "evenkeel manifests", properties, allOf: cases };
}
