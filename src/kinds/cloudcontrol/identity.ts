import { isKnown } from "../../model/values.ts";
import type { TypeSchema } from "./schema/type-schema.ts";
import { type ResourceSpec, wholeStateOf } from "./spec.ts";
import { profileOf } from "./types/registry.ts";

/** What an identifier stands for, in the words of the native kind where there is one, so that the two never both hold it. */
export function claimOf(typeName: string, identifier: string): string {
  return profileOf(typeName).claimOf?.(identifier) ?? `${typeName} ${identifier}`;
}

export function identityOf(spec: ResourceSpec, schema: TypeSchema | undefined): string | undefined {
  const state = wholeStateOf(spec);
  const native = profileOf(spec.typeName).identify?.(state);
  if (native !== undefined || !schema || schema.identifierIsGenerated) return native;
  const identifier = schema.identifierOf(state, { withStandIns: true }) ?? spec.identifier;
  return identifier === undefined ? undefined : claimOf(spec.typeName, identifier);
}

/** Whether the two can stand side by side. Two of a kind usually can, unless they are to have the same name. */
export function canCoexist(schema: TypeSchema, old: ResourceSpec, successor: ResourceSpec): boolean {
  if (old.typeName !== successor.typeName) return true;
  const [before, after] = [wholeStateOf(old), wholeStateOf(successor)];
  const identifier = schema.identifierOf(after) ?? (schema.identifierIsGenerated ? undefined : successor.identifier);
  if (
    schema.isDeletedFirst ||
    (identifier !== undefined && identifier === (schema.identifierOf(before) ?? old.identifier))
  )
    return false;
  const noun = old.typeName.split("::").at(-1) ?? "";
  const isOwnName = (property: string): boolean => property.endsWith("Name") && noun.endsWith(property.slice(0, -4));
  const keepsName = Object.keys(after).some(
    (name) => isOwnName(name) && isKnown(after[name]) && after[name] === before[name],
  );
  return profileOf(old.typeName).coexists?.(before, after) ?? (identifier !== undefined || !keepsName);
}
