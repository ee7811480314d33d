import { createRequire } from "node:module";
import type * as ServiceSpec from "@aws-cdk/aws-service-spec";
import type { Property, PropertyType, Resource, SpecDatabase } from "@aws-cdk/service-spec-types";
import { parseJson } from "../requests.ts";
import { ALL_HANDLERS, closedObject, type PropertySchema, pointersTo, type ResourceSchema } from "./schema.ts";

/** C15. The package does not say which types have handlers, so every other type is given all five. */
const NON_PROVISIONABLE = ["AWS::AppMesh::Mesh"];

let loaded: SpecDatabase | undefined;

/** It takes most of a second to load, so that waits until a type needs it. */
function database(): SpecDatabase {
  loaded ??= (
    createRequire(import.meta.url)("@aws-cdk/aws-service-spec") as typeof ServiceSpec
  ).loadAwsServiceSpecSync();
  return loaded;
}

type Definitions = Record<string, PropertySchema>;

function convertType(type: PropertyType, definitions: Definitions): PropertySchema {
  switch (type.type) {
    case "string":
    case "integer":
      return { type: type.type, ...(type.allowedValues && { enum: type.allowedValues }) };
    case "date-time":
      return { type: "string", format: "date-time" };
    case "json":
      return { type: ["object", "string"] };
    case "tag":
      return closedObject({ Key: { type: "string" } }, { Value: { type: "string" } });
    case "array":
      return { type: "array", items: convertType(type.element, definitions) };
    case "map":
      return { type: "object", additionalProperties: convertType(type.element, definitions) };
    case "union":
      return { anyOf: type.types.map((member) => convertType(member, definitions)) };
    case "ref": {
      const { name, properties } = database().get("typeDefinition", type.reference);
      if (!Object.hasOwn(definitions, name)) {
        // A definition may refer to itself, so it takes its name before it is converted.
        definitions[name] = {};
        definitions[name] = convertMembers(properties, definitions);
      }
      return { $ref: `#/definitions/${name}` };
    }
    default:
      return { type: type.type };
  }
}

function convertMembers(members: Record<string, Property>, definitions: Definitions): ReturnType<typeof closedObject> {
  const required: Definitions = {};
  const optional: Definitions = {};
  for (const [name, member] of Object.entries(members)) {
    const fallback = member.defaultValue === undefined ? undefined : parseJson(member.defaultValue);
    (member.required ? required : optional)[name] = {
      ...convertType(member.type, definitions),
      ...(fallback !== undefined && { default: fallback }),
    };
  }
  return closedObject(required, optional);
}

/** Adds the attributes that are not also properties, and returns their paths. `Endpoint.Port` names a nested one. */
function addAttributes(
  { attributes, properties: writable }: Resource,
  properties: Definitions,
  definitions: Definitions,
): string[] {
  const paths = new Set<string>();
  for (const [path, { type }] of Object.entries(attributes)) {
    const [name = "", ...nested] = path.split(".");
    if (Object.hasOwn(writable, name)) continue;
    paths.add(name);
    let members = properties;
    let member = name;
    for (const next of nested) {
      const parent = members[member] ?? { type: "object" };
      members[member] = parent;
      parent.properties ??= {};
      members = parent.properties;
      member = next;
    }
    members[member] ??= convertType(type, definitions);
  }
  return [...paths];
}

function convertResource(resource: Resource): ResourceSchema {
  const { cloudFormationType: typeName, primaryIdentifier = [], tagInformation } = resource;
  const definitions: Definitions = {};
  const body = convertMembers(resource.properties, definitions);
  const readOnly = addAttributes(resource, body.properties, definitions);
  const replacing = (answer: Property["causesReplacement"]): string[] =>
    Object.keys(resource.properties).filter((name) => resource.properties[name]?.causesReplacement === answer);
  const nestedReplacing = (resource.additionalReplacementProperties ?? []).map((path) => path.join("/"));
  const tags = tagInformation && body.properties[tagInformation.tagPropertyName];
  if (tags?.type === "array") tags.insertionOrder = false;
  const provisionable = primaryIdentifier.length > 0 && !NON_PROVISIONABLE.includes(typeName);
  return {
    typeName,
    ...body,
    definitions,
    primaryIdentifier: pointersTo(...primaryIdentifier),
    readOnlyProperties: pointersTo(...readOnly),
    createOnlyProperties: pointersTo(...replacing("yes"), ...nestedReplacing),
    conditionalCreateOnlyProperties: pointersTo(...replacing("maybe")),
    tagging: tagInformation
      ? { taggable: true, tagProperty: `/properties/${tagInformation.tagPropertyName}` }
      : { taggable: false },
    ...(provisionable && { handlers: ALL_HANDLERS }),
  };
}

export function schemaFromServiceSpec(typeName: string): ResourceSchema | undefined {
  const [resource] = database().lookup("resource", "cloudFormationType", "equals", typeName);
  // The lookup ignores case, and the registry does not.
  return resource?.cloudFormationType === typeName ? convertResource(resource) : undefined;
}
