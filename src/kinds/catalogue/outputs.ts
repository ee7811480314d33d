import type { Dialect } from "../../manifests/dialect.ts";
import { mapSchema, type SchemaNode, specSchemaOf } from "../../manifests/json-schema.ts";
import { once } from "../../model/once.ts";
import { ANY_OUTPUT, mappingShape, type OutputShape } from "../../model/outputs.ts";
import type { Definition, Outputs } from "../definition.ts";

/** The schema of `forProvider` in evenkeel's own group. Outputs have these shapes whichever dialect a manifest uses. */
export function fieldSchemaOf({ dialects: [own] }: Definition): SchemaNode {
  return (own && specSchemaOf(own).properties?.forProvider) ?? {};
}

function withoutReferences({ properties, ...node }: SchemaNode): SchemaNode {
  if (!properties) return node;
  const values = Object.entries(properties).filter(([name]) => !/(Ref|Selector)$/.test(name));
  return { ...node, properties: Object.fromEntries(values) };
}

/** What the kind puts in `status.atProvider`. A test compares this with what each kind does put there. */
export function outputsOf(definition: Definition, fields = fieldSchemaOf(definition)): Outputs {
  const copyOf = (name: string): SchemaNode => {
    const field = fields.properties?.[name];
    if (!field) throw new Error(`${definition.name} has no field ${name} for an output to copy`);
    return mapSchema(field, withoutReferences);
  };
  return definition.outputs?.((...names) => Object.fromEntries(names.map((name) => [name, copyOf(name)]))) ?? {};
}

const SINGLE_VALUE: OutputShape = { member: () => undefined };

function shapesOf(properties: Outputs): Map<string, OutputShape> {
  return new Map(Object.entries(properties).map(([name, node]) => [name, shapeOf(node)]));
}

function shapeOf({ type, properties, items, additionalProperties }: SchemaNode): OutputShape {
  if (additionalProperties === true) return ANY_OUTPUT;
  if (properties) return mappingShape(shapesOf(properties));
  if (items) return { isList: true, member: (key) => (typeof key === "number" ? shapeOf(items) : undefined) };
  // Text may hold JSON, which a path can look into.
  return type === "boolean" || type === "number" || type === "integer" ? SINGLE_VALUE : ANY_OUTPUT;
}

export const shapeOfOutputs = (outputs: Outputs): OutputShape => mappingShape(shapesOf(outputs));

/** What `validate` checks a `${ref:…}` against. */
export function outputShapeOf(definition: Definition): Dialect["outputs"] {
  if (!definition.outputs) return undefined;
  const shapes = once(() => shapesOf(outputsOf(definition)));
  const general = once(() => mappingShape(shapes()));
  return (declared) => {
    const exact = definition.outputShapesOf?.(declared);
    return exact ? mappingShape(new Map([...shapes(), ...Object.entries(exact)])) : general();
  };
}
