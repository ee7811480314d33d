// The part of OpenAPI that Kubernetes allows in a CustomResourceDefinition, ready for use.

import type { RE2JS } from "re2js";
import type { Value, ValueObject } from "../value.ts";

export const TYPES = ["string", "integer", "number", "boolean", "array", "object"] as const;

export interface Schema {
  readonly type?: (typeof TYPES)[number];
  readonly isIntOrString?: boolean;
  readonly nullable?: boolean;
  /** It has the defaults of its own fields, and has been validated. */
  readonly default?: Value;
  /** By their canonical JSON. */
  readonly enum?: ReadonlyMap<string, Value>;

  readonly minimum?: number;
  readonly maximum?: number;
  readonly exclusiveMinimum?: boolean;
  readonly exclusiveMaximum?: boolean;
  readonly multipleOf?: number;

  readonly minLength?: number;
  readonly maxLength?: number;
  readonly pattern?: RE2JS;
  readonly format?: string;

  readonly items?: Schema;
  readonly minItems?: number;
  readonly maxItems?: number;
  readonly listType?: "atomic" | "set" | "map";
  readonly listMapKeys?: readonly string[];

  readonly properties?: ReadonlyMap<string, Schema>;
  readonly additionalProperties?: Schema;
  readonly required?: readonly string[];
  readonly minProperties?: number;
  readonly maxProperties?: number;
  readonly preservesUnknownFields?: boolean;

  readonly allOf?: readonly Schema[];
  readonly anyOf?: readonly Schema[];
  readonly oneOf?: readonly Schema[];
  readonly not?: Schema;
}

export const TEXT: Schema = { type: "string" };
export const ANYTHING: Schema = { preservesUnknownFields: true, nullable: true };

export function mappingOf(properties: Readonly<Record<string, Schema>>, required?: readonly string[]): Schema {
  return { type: "object", properties: new Map(Object.entries(properties)), required };
}

export function fieldSchema(schema: Schema, key: string): Schema | undefined {
  return schema.properties?.get(key) ?? schema.additionalProperties;
}

export function fieldsOf(object: ValueObject): [string, Value][] {
  return Object.entries(object).filter((entry): entry is [string, Value] => entry[1] !== undefined);
}

export function without(object: ValueObject, keys: readonly string[]): ValueObject {
  return Object.fromEntries(fieldsOf(object).filter(([key]) => !keys.includes(key)));
}
