// A manifest may be edited between the start of a create and the run that finishes it.

import { type JsonObject, sameJson } from "../../model/json.ts";
import type { Journal } from "./private-state.ts";
import type { ResourceClient } from "./resource-client.ts";
import { withoutSecrets } from "./secrets.ts";

/** The arguments that have been edited since the create began, with the values that they had then. */
export function formerValuesOf({ fields }: ResourceClient, journal: Journal, declared: JsonObject): JsonObject {
  const former = journal.arguments;
  if (!former) return {};
  const current = withoutSecrets(fields, declared);
  const edited = fields.filter(({ key }) => !sameJson(former[key] ?? null, current[key] ?? null));
  return Object.fromEntries(edited.map(({ key }) => [key, former[key] ?? null]));
}

/** Those of them that name the resource. It has its former name until an update renames it. */
export function formerNameOf(client: ResourceClient, journal: Journal, declared: JsonObject): JsonObject {
  const { keyOf } = client.rules;
  const former = Object.entries(formerValuesOf(client, journal, declared));
  return Object.fromEntries(former.filter(([key, value]) => keyOf({ ...declared, [key]: value }) !== keyOf(declared)));
}
