// From JSON Schema to TypeScript.

import type { SchemaNode } from "../../../src/manifests/json-schema.ts";
import { listOf, literalsOf, type Member, mapOf, objectOf, unionOf } from "../syntax.ts";
import { NEEDED_AT_ONCE } from "./fields.ts";

type Path = readonly string[];

interface Style {
  readonly freeForm: string;
  wrap(type: string, path: Path): string;
  object(node: SchemaNode, path: Path): string;
}

function typeOf(node: SchemaNode, path: Path, style: Style): string {
  const { type, items, properties, additionalProperties: others, enum: values } = node;
  const inner = (child: SchemaNode): string => typeOf(child, [...path, "*"], style);
  if (Array.isArray(values)) return style.wrap(literalsOf(values), path);
  if (type === undefined) return style.freeForm;
  if (items) return style.wrap(listOf(inner(items)), path);
  if (properties) return style.wrap(style.object(node, path), path);
  if (typeof others === "object") return style.wrap(mapOf(`${inner(others)} | undefined`), path);
  // A field that takes text or a number has a list of types.
  return style.wrap(unionOf([type].flat().map((name) => (name === "integer" ? "number" : name))), path);
}

function membersOf({ properties = {}, required = [] }: SchemaNode, path: Path, style: Style): Member[] {
  return Object.entries(properties).map(([name, child]) => {
    if (!child.description) throw new Error(`Add .describe("…") to the schema of ${[...path, name].join(".")}`);
    const type = typeOf(child, [...path, name], style);
    return { name, type, optional: !required.includes(name), doc: child.description };
  });
}

function isNeededAtOnce(path: Path): boolean {
  return NEEDED_AT_ONCE.includes(path.join(".")) || path.some((key) => /(Ref|Selector)$/.test(key));
}

interface FieldTypes {
  readonly members: readonly Member[];
  /** The interfaces that the members name, for the namespace of their class. */
  readonly nested: readonly string[];
}

export function fieldTypesOf(owner: string, fields: SchemaNode, takesOutputs: boolean): FieldTypes {
  const bodies = new Map<string, string>();
  const style: Style = {
    freeForm: "JsonInput",
    wrap: (type, path) => (takesOutputs && !isNeededAtOnce(path) ? `Input<${type}>` : type),
    // Named after its field, and after as many parents as it takes to tell it from another shape.
    object(node, path) {
      const body = objectOf(membersOf(node, path, style));
      const words = path.filter((key) => key !== "*").map((key) => key.charAt(0).toUpperCase() + key.slice(1));
      const names = words.map((_, at) => words.slice(-at - 1).join(""));
      const name = names.find((candidate) => (bodies.get(candidate) ?? body) === body);
      if (!name) throw new Error(`${owner} has two shapes called ${names.at(-1)}`);
      bodies.set(name, body);
      return `${owner}.${name}`;
    },
  };
  const members = membersOf(fields, [], style);
  return { members, nested: [...bodies].map(([name, body]) => `interface ${name} ${body}`) };
}

const OUTPUT: Style = {
  freeForm: "UntypedOutput",
  wrap: (type, path) => (path.length === 1 ? `Output<${type}>` : type),
  object: (node, path) => objectOf(allOf(node.properties ?? {}, path)),
};

function allOf(properties: Record<string, SchemaNode>, path: Path): Member[] {
  return membersOf({ properties, required: Object.keys(properties) }, path, OUTPUT);
}

export function outputTypesOf(outputs: Record<string, SchemaNode>): Member[] {
  return allOf(outputs, []);
}
