// From Pulumi's values to the JSON that the Cloud Control kind takes.

import type { TypeSchema } from "../../kinds/cloudcontrol/schema/type-schema.ts";
import { type Json, type JsonObject, leavesOf } from "../../model/json.ts";
import { secretPlaceholder } from "../../model/sensitive.ts";
import { knownLater } from "../../model/values.ts";
import { toCloudFormation, withoutNulls } from "../names/index.ts";
import { entriesOf } from "../names/plain.ts";
import { isPropertyList, isPropertyMap, type PropertyMap, type PropertyValue, Secret, UNKNOWN } from "../values.ts";

export const SECRET_PLACEHOLDER = secretPlaceholder("pulumi");

function jsonOf(value: PropertyValue, conceals: boolean): Json {
  if (value === UNKNOWN) return knownLater();
  if (value instanceof Secret) return conceals ? SECRET_PLACEHOLDER : jsonOf(value.reveal(), false);
  if (isPropertyList(value)) return value.map((member) => jsonOf(member, conceals));
  if (!isPropertyMap(value)) return value;
  return Object.fromEntries(entriesOf(value).map(([key, member]) => [key, jsonOf(member, conceals)]));
}

/** In CloudFormation's names, with the secrets in clear and a placeholder for each unknown. */
export function stateOf(schema: TypeSchema, properties: PropertyMap): JsonObject {
  return jsonOf(toCloudFormation(schema, withoutNulls(properties)), false) as JsonObject;
}

/** The same with a placeholder for each secret. */
export function concealedStateOf(schema: TypeSchema, properties: PropertyMap): JsonObject {
  return jsonOf(toCloudFormation(schema, withoutNulls(properties)), true) as JsonObject;
}

/** The texts and numbers inside its secrets. */
export function secretsIn(value: PropertyValue | undefined): string[] {
  if (value instanceof Secret) return leavesOf(jsonOf(value, false));
  return typeof value === "object" && value !== null ? Object.values(value).flatMap(secretsIn) : [];
}
