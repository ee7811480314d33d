import { isObject, type Json } from "../../../model/json.ts";
import type { Correction } from "./corrections.ts";
import { namesIn, type SchemaDocument, type SchemaNode } from "./document.ts";
import { compilePattern } from "./patterns.ts";
import { entriesOf, isList, isMap } from "./values.ts";

const TRAITS = {
  readOnly: "readOnlyProperties",
  writeOnly: "writeOnlyProperties",
  createOnly: "createOnlyProperties",
  conditional: "conditionalCreateOnlyProperties",
  deprecated: "deprecatedProperties",
} as const;

export type Trait = keyof typeof TRAITS;

/** What all shapes of one type share. Routes are property names joined with `/`. */
interface Source {
  readonly document: SchemaDocument;
  readonly traits: ReadonlyMap<string, readonly Trait[]>;
  readonly transforms: ReadonlyMap<string, string>;
  readonly corrections: ReadonlyMap<string, Correction>;
  readonly tagRoute: string;
}

/** What a schema says about one property or list member, with references followed and alternatives merged. */
export class Shape {
  /** The property that holds this value, or the list that it is in. Empty for an entry of a free-form map. */
  readonly name: string;
  readonly route: string;
  readonly types: ReadonlySet<string>;
  readonly propertyNames: readonly string[];
  readonly required: readonly string[];
  readonly transform: string | undefined;
  readonly correction: Correction;
  readonly holdsTags: boolean;
  /** True if removing it is known to delete data. Of a list, that is said of the members. */
  readonly holdsData: boolean;
  /** True for a property that its object, which has named ones, does not have. */
  readonly isUnknownProperty: boolean;

  readonly #source: Source;
  readonly #nodes: readonly SchemaNode[];
  readonly #traits: ReadonlySet<Trait>;
  // Children are made on demand because schemas are recursive.
  readonly #children = new Map<string, Shape>();
  #items: Shape | undefined;

  static of(document: SchemaDocument, corrections: Readonly<Record<string, Correction>>): Shape {
    const routeOf = (pointer: string): string => namesIn(pointer).join("/");
    const traits = new Map<string, Trait[]>();
    for (const trait of Object.keys(TRAITS) as Trait[]) {
      for (const route of (document[TRAITS[trait]] ?? []).map(routeOf)) {
        traits.set(route, [...(traits.get(route) ?? []), trait]);
      }
    }
    const source = {
      document,
      traits,
      transforms: new Map(Object.entries(document.propertyTransform ?? {}).map(([at, text]) => [routeOf(at), text])),
      corrections: new Map(Object.entries(corrections)),
      tagRoute: routeOf(document.tagging?.tagProperty ?? "Tags"),
    };
    return new Shape(source, [document], "", "", undefined);
  }

  private constructor(source: Source, nodes: SchemaNode[], name: string, route: string, parent: Shape | undefined) {
    this.#source = source;
    this.#nodes = alternativesOf(source.document, nodes);
    this.#traits = new Set([...(parent ? parent.#traits : []), ...(source.traits.get(route) ?? [])]);
    this.name = name;
    this.route = route;
    this.types = new Set(this.#nodes.flatMap((node) => node.type ?? []));
    this.propertyNames = [...new Set(this.#nodes.flatMap((node) => Object.keys(node.properties ?? {})))];
    this.required = this.keyword("required") ?? [];

    // A member shares its list's route, and must not take what is said of the list as a whole.
    const isMember = parent?.route === route;
    this.correction = (isMember ? undefined : source.corrections.get(route)) ?? {};
    this.holdsData = source.corrections.get(route)?.holdsData === true && !this.types.has("array");
    this.transform = isMember ? undefined : source.transforms.get(route);
    this.isUnknownProperty = !isMember && nodes.length === 0 && (parent?.propertyNames.length ?? 0) > 0;
    this.holdsTags = !isMember && (route === source.tagRoute || (name === "Items" && parent?.holdsTags === true));
  }

  /** Traits pass down to everything inside. */
  is(trait: Trait): boolean {
    return this.#traits.has(trait);
  }

  keyword<Name extends keyof SchemaNode>(name: Name): SchemaNode[Name] | undefined {
    return this.#nodes.find((node) => node[name] !== undefined)?.[name];
  }

  /** The type's whole schema. */
  get document(): SchemaDocument {
    return this.#source.document;
  }

  /** The values of a map, whatever their keys. Undefined unless the schema gives them one form. */
  get entries(): Shape | undefined {
    const nodes = this.#nodes.flatMap(({ patternProperties = {}, additionalProperties }) =>
      typeof additionalProperties === "object" ? [additionalProperties] : Object.values(patternProperties),
    );
    return nodes.length === 1 ? new Shape(this.#source, nodes, "", this.route, this) : undefined;
  }

  /** Whether the schema says anything here. Inside a JSON document it does not. */
  get isDescribed(): boolean {
    return this.#nodes.length > 0;
  }

  get items(): Shape {
    const nodes = (): SchemaNode[] => this.#nodes.flatMap((node) => node.items ?? []);
    this.#items ??= new Shape(this.#source, nodes(), this.name, this.route, this);
    return this.#items;
  }

  property(name: string): Shape {
    const child = this.#children.get(name) ?? this.#makeProperty(name);
    this.#children.set(name, child);
    return child;
  }

  /** Whether the value, or any part of it, has a shape that passes the test. */
  holds(value: Json | undefined, test: (shape: Shape) => boolean): boolean {
    if (value === undefined) return false;
    if (test(this)) return true;
    if (isList(value)) return value.some((member) => this.items.holds(member, test));
    return isMap(value) && entriesOf(value).some(([name, inner]) => this.property(name).holds(inner, test));
  }

  #makeProperty(name: string): Shape {
    const route = this.route === "" ? name : `${this.route}/${name}`;
    if (this.propertyNames.includes(name)) {
      const nodes = this.#nodes.flatMap((node) => node.properties?.[name] ?? []);
      return new Shape(this.#source, nodes, name, route, this);
    }
    const entries = this.#nodes.flatMap(({ patternProperties = {}, additionalProperties }) => [
      ...Object.entries(patternProperties).flatMap(([text, node]) => (compilePattern(text).test(name) ? node : [])),
      ...(typeof additionalProperties === "object" ? [additionalProperties] : []),
    ]);
    return new Shape(this.#source, entries, "", entries.length > 0 ? this.route : route, this);
  }
}

function alternativesOf(document: SchemaDocument, nodes: readonly SchemaNode[]): SchemaNode[] {
  const found = new Set(nodes);
  // A set's iterator visits what is added on the way, and each node once, so cycles end.
  for (const node of found) {
    const target = node.$ref
      ?.split("/")
      .slice(1)
      .reduce<unknown>((at, name) => (isObject(at) ? at[name] : undefined), document);
    if (isObject(target)) found.add(target);
    for (const branch of [...(node.allOf ?? []), ...(node.anyOf ?? []), ...(node.oneOf ?? [])]) found.add(branch);
  }
  return [...found];
}
