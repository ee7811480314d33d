// The client, and not the provider, builds the proposed new state that a plan starts from.

import { isObject, type Json, type JsonObject, sameJson } from "../model/json.ts";
import type { ObjectType, Type } from "./schema.ts";

/** Whether a member of the prior state has every value that a member of the configuration sets. */
function agrees(type: Type, config: Json | undefined, prior: Json | undefined): boolean {
  if (config === undefined || config === null) return true;
  if (type.kind === "object" && isObject(config) && isObject(prior))
    return Object.entries(type.attributes).every(([name, attribute]) =>
      agrees(attribute.type, (config as JsonObject)[name], (prior as JsonObject)[name]),
    );
  if (!("element" in type) || !Array.isArray(config) || !Array.isArray(prior)) return sameJson(config, prior);
  const hasPartner = (member: Json, at: number): boolean =>
    (type.kind === "set" ? prior : [prior[at]]).some((other) => agrees(type.element, member, other));
  return config.length === prior.length && config.every(hasPartner);
}

function proposedValue(type: Type, prior: Json | undefined, config: Json): Json {
  if (type.kind === "object" && isObject(config))
    return proposedState(type, isObject(prior) ? (prior as JsonObject) : null, config as JsonObject);
  if (!("element" in type) || type.element.kind !== "object" || !Array.isArray(config)) return config;
  const unpaired: Json[] = Array.isArray(prior) ? [...prior] : [];
  return config.map((member: Json, position) => {
    if (type.kind === "list") return proposedValue(type.element, unpaired[position], member);
    const at = unpaired.findIndex((other) => agrees(type.element, member, other));
    return proposedValue(type.element, at < 0 ? null : unpaired.splice(at, 1)[0], member);
  });
}

/** The configuration, with the prior value for each computed attribute that it leaves unset. */
export function proposedState(type: ObjectType, prior: JsonObject | null, config: JsonObject): JsonObject {
  return Object.fromEntries(
    Object.entries(type.attributes).map(([name, attribute]) => {
      const given = attribute.writeOnly ? null : (config[name] ?? null);
      if (given === null) return [name, attribute.computed ? (prior?.[name] ?? null) : null];
      return [name, proposedValue(attribute.type, prior?.[name], given)];
    }),
  );
}
