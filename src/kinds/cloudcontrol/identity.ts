import { canonicalJson, type JsonObject } from "../../model/json.ts";
import type { Identity } from "../../model/kind.ts";
import { holdsSecretPlaceholder } from "../../model/sensitive.ts";
import { isKnown } from "../../model/values.ts";
import type { TypeSchema } from "./schema/type-schema.ts";
import { isOwnName } from "./schema/unique-names.ts";
import { isScalar, valueAt } from "./schema/values.ts";
import { type ResourceSpec, wholeStateOf } from "./spec.ts";
import type { Found } from "./types/overrides.ts";
import { overridesOf } from "./types/registry.ts";

/** The claim for an identifier. It equals the native kind's claim, where there is one, so that both never manage one resource. */
export function claimForIdentifier(typeName: string, identifier: string): string {
  return overridesOf(typeName).claimForIdentifier?.(identifier) ?? `${typeName} ${identifier}`;
}

function nameOf(spec: ResourceSpec, schema: TypeSchema | undefined): string | undefined {
  const state = wholeStateOf(spec);
  const native = overridesOf(spec.typeName).identify?.(state);
  if (native !== undefined || !schema || schema.identifierIsGenerated) return native;
  const identifier = schema.identifierOf(state, { withPlaceholders: true }) ?? spec.identifier;
  return identifier === undefined ? undefined : claimForIdentifier(spec.typeName, identifier);
}

/** In words: `AWS::ECS::Service named "web" with Cluster "shop"`. Undefined if the state gives no unique name. */
export function uniqueNameIn({ typeName, uniqueName = [] }: TypeSchema, state: JsonObject): string | undefined {
  const [name, ...parents] = uniqueName.map((route) => ({ route, value: valueAt(state, route.split("/")) }));
  if (!isScalar(name?.value) || name.value === "") return undefined;
  const scope = parents.flatMap(({ route, value }) => (value === undefined ? [] : `${route} ${canonicalJson(value)}`));
  return `${typeName} named ${canonicalJson(String(name.value))}${scope.length > 0 ? ` with ${scope.join(", ")}` : ""}`;
}

function uniqueNameOf(spec: ResourceSpec, schema: TypeSchema | undefined): Identity["uniqueName"] {
  const text = schema && uniqueNameIn(schema, wholeStateOf(spec));
  if (!schema || text === undefined) return undefined;
  const names = schema.uniqueName?.[0]?.split("/") ?? [];
  const name = String(valueAt(wholeStateOf(spec), names));
  return { name, text, updatable: !names.reduce((shape, name) => shape.property(name), schema.root).is("createOnly") };
}

/** An identifier that AWS chose tells instances apart, unless AWS makes it from the name, as it does a queue's URL. */
export function fingerprintOf(schema: TypeSchema, { identifier, properties }: Found): string | undefined {
  if (!schema.identifierIsGenerated) return undefined;
  const route = schema.uniqueName?.[0];
  const name = route === undefined ? undefined : valueAt(properties, route.split("/"));
  const endsWithName = (part: string): boolean => part.endsWith(`/${name}`) || part.endsWith(`:${name}`);
  return isScalar(name) && identifier.split("|").some(endsWithName) ? undefined : identifier;
}

export function identityOf(spec: ResourceSpec, schema: TypeSchema | undefined): Identity {
  const { typeName } = spec;
  // A name that the user chose proves nothing, even as the external name.
  const id = schema?.identifierIsGenerated ? spec.identifier : undefined;
  const sensitiveParts = schema?.identifierPartsOf(wholeStateOf(spec)).filter(holdsSecretPlaceholder);
  const [name, uniqueName] = [nameOf(spec, schema), uniqueNameOf(spec, schema)];
  const isFindable = (name ?? id ?? uniqueName ?? overridesOf(typeName).find) !== undefined;
  return {
    type: typeName,
    name,
    id,
    idClaim: id === undefined ? undefined : claimForIdentifier(typeName, id),
    uniqueName,
    needsIdToAdopt: !isFindable && !spec.unfinished,
    sensitiveParts,
    mayConflict: true,
    description: `the ${typeName}`,
  };
}

/** Whether a resource and its replacement can exist at once. They usually can, unless they have the same name. */
export function canCoexist(schema: TypeSchema, old: ResourceSpec, successor: ResourceSpec): boolean {
  if (old.typeName !== successor.typeName) return true;
  const [before, after] = [wholeStateOf(old), wholeStateOf(successor)];
  const identifier = schema.identifierOf(after) ?? (schema.identifierIsGenerated ? undefined : successor.identifier);
  if (
    schema.isDeletedFirst ||
    (identifier !== undefined && identifier === (schema.identifierOf(before) ?? old.identifier))
  )
    return false;
  const uniqueName = uniqueNameIn(schema, after);
  if (uniqueName !== undefined && uniqueName === uniqueNameIn(schema, before)) return false;
  const keepsName = Object.keys(after).some(
    (name) => isOwnName(old.typeName, name) && isKnown(after[name]) && after[name] === before[name],
  );
  return overridesOf(old.typeName).coexists?.(before, after) ?? (identifier !== undefined || !keepsName);
}
