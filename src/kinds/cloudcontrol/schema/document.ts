import type { Json } from "../../../model/json.ts";

/** The part of JSON Schema that comparison reads. */
export interface SchemaNode {
  readonly $ref?: string;
  readonly type?: string | readonly string[];
  readonly description?: string;
  readonly properties?: Readonly<Record<string, SchemaNode>>;
  readonly patternProperties?: Readonly<Record<string, SchemaNode>>;
  readonly additionalProperties?: boolean | SchemaNode;
  readonly required?: readonly string[];
  readonly items?: SchemaNode;
  readonly insertionOrder?: boolean;
  readonly uniqueItems?: boolean;
  readonly minLength?: number;
  readonly maxLength?: number;
  readonly enum?: readonly Json[];
  readonly default?: Json;
  readonly allOf?: readonly SchemaNode[];
  readonly anyOf?: readonly SchemaNode[];
  readonly oneOf?: readonly SchemaNode[];
}

/** A resource type's schema, as CloudFormation's DescribeType returns it. */
export interface SchemaDocument extends SchemaNode {
  readonly typeName: string;
  readonly definitions?: Readonly<Record<string, SchemaNode>>;
  readonly primaryIdentifier?: readonly string[];
  readonly additionalIdentifiers?: readonly (readonly string[])[];
  readonly readOnlyProperties?: readonly string[];
  readonly writeOnlyProperties?: readonly string[];
  readonly createOnlyProperties?: readonly string[];
  readonly conditionalCreateOnlyProperties?: readonly string[];
  readonly deprecatedProperties?: readonly string[];
  readonly propertyTransform?: Readonly<Record<string, string>>;
  readonly handlers?: Readonly<Record<string, { readonly permissions?: readonly string[] }>>;
  readonly replacementStrategy?: string;
  /** The older form of `tagging.taggable`. */
  readonly taggable?: boolean;
  readonly tagging?: {
    readonly taggable?: boolean;
    readonly tagOnCreate?: boolean;
    readonly tagUpdatable?: boolean;
    readonly tagProperty?: string;
    readonly permissions?: readonly string[];
  };
}

/** The property names in a schema pointer. Schemas differ on whether a list takes a `*`, so none is kept. */
export function namesIn(pointer: string): string[] {
  return pointer
    .replace(/^#?\/?properties\//, "")
    .split("/")
    .filter((name) => name !== "*" && name !== "");
}
