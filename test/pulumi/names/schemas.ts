import type { SchemaDocument } from "../../../src/kinds/cloudcontrol/schema/document.ts";
import { Shape } from "../../../src/kinds/cloudcontrol/schema/shape.ts";
import { type PropertyValue, Secret } from "../../../src/pulumi/values.ts";

export const TEXT = { type: "string" };

export function schemaOf(
  typeName: string,
  properties: SchemaDocument["properties"],
  rest: Partial<SchemaDocument> = {},
) {
  return { typeName, root: Shape.of({ typeName, properties, ...rest }, {}) };
}

/** A `Secret` hides its value from `toEqual`. */
export function shown(value: PropertyValue | undefined): unknown {
  if (value instanceof Secret) return { secret: shown(value.reveal()) };
  if (typeof value !== "object" || value === null) return value;
  if (Array.isArray(value)) return value.map(shown);
  return Object.fromEntries(Object.entries(value).map(([key, member]) => [key, shown(member)]));
}
