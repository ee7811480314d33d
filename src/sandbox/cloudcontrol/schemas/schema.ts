import { isRecord } from "../../shape.ts";

/** The JSON Schema keywords that the sandbox itself looks at. The validator knows the rest. */
export interface PropertySchema {
  $ref?: string;
  type?: string | string[];
  properties?: Record<string, PropertySchema>;
  patternProperties?: Record<string, PropertySchema>;
  additionalProperties?: boolean | PropertySchema;
  items?: PropertySchema;
  required?: string[];
  enum?: unknown[];
  default?: unknown;
  insertionOrder?: boolean;
  allOf?: PropertySchema[];
  anyOf?: PropertySchema[];
  oneOf?: PropertySchema[];
  [keyword: string]: unknown;
}

export type Action = "create" | "read" | "update" | "delete" | "list";

/** A document of the CloudFormation registry. */
export interface ResourceSchema extends PropertySchema {
  typeName: string;
  properties: Record<string, PropertySchema>;
  definitions?: Record<string, PropertySchema>;
  primaryIdentifier: string[];
  readOnlyProperties?: string[];
  writeOnlyProperties?: string[];
  createOnlyProperties?: string[];
  conditionalCreateOnlyProperties?: string[];
  handlers?: Partial<Record<Action, { handlerSchema?: PropertySchema; timeoutInMinutes?: number }>>;
}

export const ALL_HANDLERS = { create: {}, read: {}, update: {}, delete: {}, list: {} } as const;

export function asSchema(document: unknown): ResourceSchema {
  if (!isRecord(document) || typeof document.typeName !== "string" || !isRecord(document.properties)) {
    throw new Error("A resource schema must be a JSON object with a typeName and properties");
  }
  if (!Array.isArray(document.primaryIdentifier) || document.primaryIdentifier.length === 0) {
    throw new Error(`The schema of ${document.typeName} has no primaryIdentifier`);
  }
  return document as ResourceSchema;
}

/** C15, C16. */
export function provisioningType({ handlers }: ResourceSchema): "FULLY_MUTABLE" | "IMMUTABLE" | "NON_PROVISIONABLE" {
  if (!handlers?.create || !handlers.read || !handlers.delete) return "NON_PROVISIONABLE";
  return handlers.update ? "FULLY_MUTABLE" : "IMMUTABLE";
}

/** An object that takes only the members named. */
export function closedObject(
  required: Record<string, PropertySchema>,
  optional: Record<string, PropertySchema> = {},
): PropertySchema & Pick<ResourceSchema, "properties"> {
  const names = Object.keys(required);
  return {
    type: "object",
    properties: { ...required, ...optional },
    ...(names.length > 0 && { required: names }),
    additionalProperties: false,
  };
}

export function pointersTo(...paths: string[]): string[] {
  return paths.map((path) => `/properties/${path}`);
}
