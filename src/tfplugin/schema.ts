// The types of a provider's values. Attributes and nested blocks are one tree here, since values treat them alike.

export type Type = PrimitiveType | CollectionType | ObjectType;

export interface PrimitiveType {
  readonly kind: "string" | "number" | "bool";
}

export interface CollectionType {
  readonly kind: "list" | "set" | "map";
  readonly element: Type;
  readonly maxItems?: number;
}

export interface ObjectType {
  readonly kind: "object";
  readonly attributes: Readonly<Record<string, Attribute>>;
}

export interface Attribute {
  readonly type: Type;
  readonly required?: boolean;
  /** The provider may choose its value. */
  readonly computed?: boolean;
  /** Only the provider sets it. */
  readonly readOnly?: boolean;
  readonly sensitive?: boolean;
  /** It is sent in the configuration, and is never in a plan or a state. */
  readonly writeOnly?: boolean;
  /** A collection of blocks is empty, and not null, when it is left out. */
  readonly isBlock?: boolean;
}

export interface Schema {
  readonly version: number;
  readonly type: ObjectType;
}

export interface ProviderSchemas {
  readonly provider: Schema;
  readonly providerMeta: Schema;
  readonly resources: ReadonlyMap<string, Schema>;
}

interface BlockMessage {
  readonly attributes?: readonly {
    readonly name: string;
    readonly type: Uint8Array;
    readonly required?: boolean;
    readonly optional?: boolean;
    readonly computed?: boolean;
    readonly sensitive?: boolean;
    readonly writeOnly?: boolean;
  }[];
  readonly blockTypes?: readonly {
    readonly typeName: string;
    readonly block?: BlockMessage;
    readonly nesting: number;
    readonly minItems?: number;
    readonly maxItems?: number;
  }[];
}

export interface SchemaMessage {
  readonly version?: number;
  readonly block?: BlockMessage;
}

type TypeJson = string | readonly [string, unknown];

/** By the number of the nesting mode. The other modes hold one object. */
const NESTINGS: Readonly<Record<number, CollectionType["kind"]>> = { 2: "list", 3: "set", 4: "map" };

class UnsupportedType extends Error {}

function typeOf(json: TypeJson): Type {
  if (json === "string" || json === "number" || json === "bool") return { kind: json };
  const [kind, inner] = json;
  if (kind === "list" || kind === "set" || kind === "map") return { kind, element: typeOf(inner as TypeJson) };
  if (kind !== "object") throw new UnsupportedType(JSON.stringify(json));
  const members = Object.entries(inner as Record<string, TypeJson>);
  return { kind, attributes: Object.fromEntries(members.map(([name, type]) => [name, { type: typeOf(type) }])) };
}

function objectOf({ attributes = [], blockTypes = [] }: BlockMessage = {}): ObjectType {
  const all: Record<string, Attribute> = {};
  for (const { name, type, required, optional, computed, sensitive, writeOnly } of attributes) {
    const readOnly = (computed && !optional) || undefined;
    all[name] = {
      type: typeOf(JSON.parse(Buffer.from(type).toString())),
      required,
      computed,
      readOnly,
      sensitive,
      writeOnly,
    };
  }
  for (const { typeName, block, nesting, minItems, maxItems } of blockTypes) {
    const [kind, element] = [NESTINGS[nesting], objectOf(block)];
    const type = kind ? { kind, element, maxItems } : element;
    all[typeName] = { type, required: Boolean(minItems) || undefined, isBlock: true };
  }
  return { kind: "object", attributes: all };
}

/** Undefined for a schema that has a tuple or a dynamic type. */
export function schemaOf({ version = 0, block }: SchemaMessage): Schema | undefined {
  try {
    return { version, type: objectOf(block) };
  } catch (error) {
    if (error instanceof UnsupportedType) return undefined;
    throw error;
  }
}
