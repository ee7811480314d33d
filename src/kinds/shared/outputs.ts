import type { SecretField } from "../../manifests/dialect.ts";
import type { SchemaNode } from "../../manifests/json-schema.ts";

// The shapes that definitions describe their outputs with.

export function textOutput(description: string): SchemaNode {
  return { type: "string", description };
}

/** Each item has `properties`, or else is text. */
export function listOutput(description: string, properties?: Record<string, SchemaNode>): SchemaNode {
  return { type: "array", items: properties ? { type: "object", properties } : { type: "string" }, description };
}

export const arn = textOutput("Its ARN.");

/** For a definition's `secretFields`. */
export const secretTags: SecretField = { outputs: ["tagsAll"] };

export const tagsAll: SchemaNode = {
  type: "object",
  additionalProperties: { type: "string" },
  description: "All its tags, including those that others set.",
};
