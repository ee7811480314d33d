import { isRecord } from "../../shape.ts";
import type { Model } from "../state.ts";
import { namesIn } from "./pointers.ts";
import type { PropertySchema, ResourceSchema } from "./schema.ts";

function targetOf(schema: ResourceSchema, reference: string | undefined): PropertySchema[] {
  if (!reference?.startsWith("#/")) return [];
  const names = reference.split("/").slice(1);
  const target = names.reduce<unknown>((node, name) => (isRecord(node) ? node[name] : undefined), schema);
  return isRecord(target) ? [target] : [];
}

/** The nodes with all that they refer to: what must hold of a value and, with `alternatives`, what may. */
export function expand(
  schema: ResourceSchema,
  nodes: readonly PropertySchema[],
  alternatives = true,
): PropertySchema[] {
  const found = new Set(nodes);
  for (const { $ref, allOf = [], anyOf = [], oneOf = [] } of found) {
    for (const node of [...targetOf(schema, $ref), ...allOf, ...(alternatives ? [...anyOf, ...oneOf] : [])]) {
      found.add(node);
    }
  }
  return [...found];
}

function memberNodes(nodes: readonly PropertySchema[], name: string): PropertySchema[] {
  return nodes.flatMap<PropertySchema>(({ properties = {}, patternProperties = {}, additionalProperties }) => {
    if (Object.hasOwn(properties, name)) return properties[name] ?? [];
    return [...Object.values(patternProperties), ...(isRecord(additionalProperties) ? [additionalProperties] : [])];
  });
}

function itemNodes(nodes: readonly PropertySchema[]): PropertySchema[] {
  return nodes.flatMap<PropertySchema>(({ items }) => items ?? []);
}

/** What the schema says of one property. */
export function nodesAt(schema: ResourceSchema, pointer: string): PropertySchema[] {
  let nodes: PropertySchema[] = [schema];
  for (const name of namesIn(pointer)) {
    nodes = expand(schema, memberNodes([...nodes, ...expand(schema, itemNodes(nodes))], name));
  }
  return nodes;
}

function defaultsOf(schema: ResourceSchema, nodes: readonly PropertySchema[]): Model {
  const members = expand(schema, nodes, false).flatMap(({ properties = {} }) => Object.entries(properties));
  return Object.fromEntries(
    members.flatMap(([name, member]) => {
      const source = expand(schema, [member], false).find((node) => node.default !== undefined);
      return source ? [[name, source.default]] : [];
    }),
  );
}

/** C13: a copy with the schema's defaults added, and with its unordered lists rearranged. */
export function normalised(schema: ResourceSchema, model: Model, rearrange: (items: unknown[]) => unknown[]): Model {
  const visit = (value: unknown, direct: readonly PropertySchema[]): unknown => {
    const nodes = expand(schema, direct);
    if (Array.isArray(value)) {
      const items = value.map((item) => visit(item, itemNodes(nodes)));
      return nodes.some(({ insertionOrder }) => insertionOrder === false) ? rearrange(items) : items;
    }
    if (!isRecord(value)) return value;
    const given = Object.entries(value).map(([name, member]) => [name, visit(member, memberNodes(nodes, name))]);
    return { ...structuredClone(defaultsOf(schema, direct)), ...Object.fromEntries(given) };
  };
  return visit(model, [schema]) as Model;
}
